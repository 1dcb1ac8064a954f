#include "primitives/reinterpret.h"

#include <cstring>

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"

namespace nd {
namespace {

struct Reinterpret {
  static constexpr Traits traits{
      .name = "bitcast", .batching = Batching::kLeading, .is_flat = true};
  DType dtype;

  Type infer(ArraySpan inputs) const {
    const auto from = static_cast<int64_t>(size_of(inputs[0].dtype()));
    const auto to = static_cast<int64_t>(size_of(dtype));
    Shape shape = inputs[0].shape();
    if (from > to) shape.push_back(from / to);
    if (from < to) {
      if (shape.empty() || !sizes_agree(shape.back(), to / from)) {
        fail(ErrorCode::kShape, "expected a last axis of ", to / from, " to read as ", dtype,
             ", got ", describe(inputs[0]));
      }
      shape.erase(shape.size() - 1);
    }
    return {dtype, shape};
  }
  void eval(ArraySpan inputs, const NDArray& out) const {
    std::memcpy(out.data(), packed(inputs[0]).data(), bytes_of(out));
  }
};

}  // namespace

NDArray reinterpret(const NDArray& x, DType dtype) {
  if (dtype == DType::kBool) fail(ErrorCode::kDType, "cannot read bytes as bool");
  return apply(Reinterpret{dtype}, {x});
}

}  // namespace nd
