#include "primitives/random/stateless.h"

#include <array>

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"

namespace nd {
namespace {

void require_words(const NDArray& x, const char* name, int64_t count) {
  if (!is_integer(x.dtype())) {
    fail(ErrorCode::kDType, "expected integers for ", name, ", got ", x.dtype());
  }
  if (!shapes_agree(x.shape(), {count})) {
    fail(ErrorCode::kShape, "expected ", name, " of shape [", count, "], got ", x.shape());
  }
}

/// The elements, sign-extended to 64 bits. While inferring, they are zeros.
std::array<uint64_t, 2> words_of(const NDArray& x, const char* name, int64_t count) {
  require_words(x, name, count);
  if (inferring()) return {};
  const NDArray words = packed(x, DType::kUInt64);
  return {words.data<uint64_t>()[0], words.data<uint64_t>()[count - 1]};
}

kernels::PhiloxState state_of(const NDArray& seed) {
  const auto [first, second] = words_of(seed, "seed", 2);
  return kernels::scramble_seeds(first, second);
}

struct KeyAndCounter {
  static constexpr Traits traits{"stateless_key_counter"};

  Types infer(ArraySpan inputs) const {
    require_words(inputs[0], "seed", 2);
    return {{DType::kUInt64, {1}}, {DType::kUInt64, {2}}};
  }
  void eval(ArraySpan inputs, ArraySpan outs) const {
    const kernels::PhiloxState state = state_of(inputs[0]);
    *outs[0].data<uint64_t>() = state.key;
    outs[1].data<uint64_t>()[0] = state.counter_low;
    outs[1].data<uint64_t>()[1] = state.counter_high;
  }
};

}  // namespace

Ref<RandomStream> stateless_stream(const NDArray& seed, const NDArray& key,
                                   const NDArray& counter) {
  if (seed ? key || counter : !key || !counter) {
    fail(ErrorCode::kArgument, "expected either seed, or key and counter");
  }
  if (seed) return RandomStream::at(state_of(seed));
  const auto [low, high] = words_of(counter, "counter", 2);
  return RandomStream::at(kernels::PhiloxState{words_of(key, "key", 1)[0], low, high});
}

Arrays key_and_counter(const NDArray& seed) { return apply_many(KeyAndCounter{}, {seed}); }

}  // namespace nd
