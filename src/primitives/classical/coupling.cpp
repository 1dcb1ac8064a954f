#include "primitives/classical/coupling.h"

#include "array/apply.h"
#include "array/elements.h"
#include "kernels/classical/coupling.h"

namespace nd {
namespace {

struct CouplePairs {
  static constexpr Traits traits{.name = "couple_pairs"};
  int64_t classes;

  Type infer(ArraySpan inputs) const { return {DType::kFloat32, {inputs[0].dim(0), classes}}; }
  void eval(ArraySpan inputs, const NDArray& out) const {
    const NDArray pairs = packed(inputs[0], DType::kFloat32);
    kernels::couple_pairs(pairs.data<float>(), out.dim(0), classes, out.data<float>());
  }
};

}  // namespace

NDArray couple_pairs(const NDArray& pairs, int64_t classes) {
  return apply(CouplePairs{classes}, {pairs});
}

}  // namespace nd
