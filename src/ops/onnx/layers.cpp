#include "ops/onnx/layers.h"

#include "array/apply.h"
#include "array/elements.h"
#include "array/mode.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/onnx/families.h"
#include "ops/registry/call.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/linalg/matmul.h"
#include "primitives/nn/pointwise.h"
#include "primitives/random/counts.h"
#include "primitives/shape/views.h"

namespace nd::onnx {

NDArray gemm(const NDArray& a, const NDArray& b, const NDArray& c, double alpha, double beta,
             bool transpose_a, bool transpose_b, bool /*broadcast*/) {
  require_axes_of("A", a, 2, "[rows, columns]");
  require_axes_of("B", b, 2, "[rows, columns]");
  const DType working = widen_half(a.dtype());
  NDArray y = matmul(astype(transpose_a ? swap_axes(a, 0, 1) : a, working),
                     transpose_b ? swap_axes(b, 0, 1) : b);
  require_broadcast_of("C", c, y.shape());
  if (alpha != 1) y = y * alpha;
  if (c && beta != 0) y = y + (beta == 1 ? c : astype(c, working) * beta);
  return astype(y, a.dtype());
}

namespace {

double only_value(const NDArray& x, const char* role, double absent) {
  if (!x) return absent;
  if (x.size() != 1) fail(ErrorCode::kShape, "expected one value for ", role, ", got ", x.shape());
  return known_reals(x)[0];
}

/// Opsets 7 to 11 leave the mode to the runtime, so there it follows the running graph.
bool drops(const NDArray& training_mode, bool is_test, int64_t opset) {
  if (opset < 7) return !is_test;
  if (opset < 12) return RunMode::training().value_or(false);
  return only_value(training_mode, "training_mode", 0) != 0;
}

Arrays dropout(const NDArray& x, const NDArray& ratio, const NDArray& training_mode, bool is_test,
               bool float_mask, int64_t opset, RandomStream& stream) {
  const DType mask_dtype = float_mask ? x.dtype() : DType::kBool;
  const bool is_on = !inferring() && drops(training_mode, is_test, opset);
  const double rate = is_on ? only_value(ratio, "ratio", 0.5) : 0;
  require_fraction("a ratio", rate);
  if (rate == 0) return {identity(x), broadcast_to(scalar(1, mask_dtype), x.shape())};
  const NDArray keep = bernoulli(x.shape(), number(1 - rate), DType::kBool, stream);
  return {keep_scaled(x, keep, 1 / (1 - rate)), astype(keep, mask_dtype)};
}

constexpr Op kOps[] = {
    {"onnx.Gemm(a: array, b: array, c: array?, *, alpha: float = 1, beta: float = 1, "
     "transA: bool = false, transB: bool = false, broadcast: bool = false) -> y: a",
     "", bind<gemm>, kAnySizes, "matmul"},
    {"onnx.Dropout(x: array, fixed ratio: array?, training_mode: array?, *, "
     "is_test: bool = false, float_mask: bool = false, opset: int, stream: stream) -> y: x, "
     "mask: float_mask=true? x|bool",
     "At opsets 7 to 11 it drops only while the graph runs in training.", bind<dropout>, kAnySizes,
     "dropout"},
};

}  // namespace

std::span<const Op> layer_ops() { return kOps; }

}  // namespace nd::onnx
