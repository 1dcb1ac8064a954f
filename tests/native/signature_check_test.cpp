// Every row is checked as it is compiled. These show that the check refuses what it should.
#include "ops/registry/binding.h"

namespace nd {
namespace {

enum class Side : uint8_t { kLeft, kRight };

template <class... Parameters>
consteval bool gives(Mismatch mismatch, std::string_view signature, size_t unbound = 0) {
  return check_signature(signature, binding::kParameters<Parameters...>, unbound).mismatch ==
         mismatch;
}

using enum Mismatch;

static_assert(gives<>(kNone, "f() -> y: bool"));
static_assert(gives<const NDArray&, Dims, Side, std::optional<double>>(
    kNone,
    "f(x: array?, *, axes: ints = [-2, -1], side: 'l'|'r' = 'l', p: float?) -> y: float(x)"));
static_assert(gives<NDArray, const Arguments&>(kNone, "f(x: array, a: int, b: bool) -> y: x"));
static_assert(gives<NDArray>(kNone, "f(x: array, *, overflow) -> y: x", 1));
static_assert(gives<NDArray>(kNone, "f(x: array, a: int, b: int) -> y: x", kAnyCount));

static_assert(gives<double, int64_t>(kWrongType, "f(axis: int, p: float) -> y: bool"));
static_assert(gives<int64_t>(kWrongType, "f(axes: ints) -> y: bool"));
static_assert(gives<Side>(kWrongType, "f(flag: bool) -> y: bool"));
static_assert(gives<int64_t>(kNeedsOptional, "f(axis: int?) -> y: bool"));
static_assert(gives<NDArray>(kTooFewParameters, "f(x: array, axis: int) -> y: x"));
static_assert(gives<NDArray, bool>(kTooManyParameters, "f(x: array) -> y: x"));
static_assert(gives<NDArray, bool>(kTooManyParameters, "f(x: array) -> y: x", kAnyCount));
static_assert(gives<NDArray>(kTooManyParameters, "f(x: array) -> y: x", 1));

}  // namespace
}  // namespace nd
