#pragma once

#include <functional>

#include "core/function_ref.h"
#include "ops/registry/registry.h"

namespace nd {

/// A value for each of an op's parameters.
using Call = std::vector<Value>;

/// Integers at which arithmetic on sizes tends to go wrong.
inline constexpr int64_t kExtremes[] = {INT32_MAX, INT32_MIN,       1LL << 31,     UINT32_MAX,
                                        1LL << 32, (1LL << 32) + 1, 1LL << 53,     1LL << 62,
                                        INT64_MAX, INT64_MAX - 1,   INT64_MIN + 1, INT64_MIN};

/// Makes arguments for any op from a source of choices: a fuzzer's bytes, or a seeded generator.
/// Zeros choose the tamest arguments, and arrays that agree, so that calls get past their checks.
class ArgumentMaker {
 public:
  /// Gives a number below the limit, which is at most 256.
  using Choices = std::function<size_t(size_t limit)>;

  /// Huge numbers and sizes need a cap on memory, which only the fuzzer has.
  enum class Sizes : uint8_t { kSmall, kAny };

  ArgumentMaker(Choices choices, Sizes sizes) : choices_(std::move(choices)), sizes_(sizes) {}

  size_t below(size_t limit) { return choices_(limit); }

  Call arguments_for(const Schema& schema);
  /// Replaces one argument, with one that tends to suit the others.
  void vary(const Schema& schema, Call& call, size_t index);
  /// Contiguous, with values between 0 and 1, or with zeros and ones for integers and bools.
  static NDArray plain_array(DType dtype, const Shape& shape);

 private:
  /// Changes one item of one of ND4J's lists, whose items are arguments of their own.
  bool vary_item(Value& list);
  bool rarely() { return below(8) == 7; }
  bool goes_huge() { return sizes_ == Sizes::kAny && rarely(); }

  template <class T>
  T one_of(std::initializer_list<T> items) {
    return items.begin()[below(items.size())];
  }

  DType dtype();
  int64_t integer();
  double real();
  Dims integers();
  int64_t size();
  Shape shape();
  Shape related_shape();
  /// With Sizes::kSmall, it has at most `small_size` elements.
  NDArray array(bool whole, int64_t small_size = 400);
  std::string letters(std::string_view alphabet);
  Value value_for(const Parameter& parameter);

  Choices choices_;
  Sizes sizes_;
  Shape usual_shape_;
  DType usual_dtype_ = DType::kFloat32;
};

void for_each_array(Call& call, FunctionRef<void(NDArray&)> visit);

/// The arguments that are given, with the first elements of each array.
std::string describe_call(const RegisteredOp& op, const Call& call);

}  // namespace nd
