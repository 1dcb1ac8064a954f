#include "primitives/deferred/product.h"

#include "array/elements.h"
#include "kernels/elementwise/arithmetic.h"
#include "kernels/nn/pointwise.h"
#include "kernels/value_range.h"

namespace nd {
namespace {

bool is(const Step& step, const kernels::Loops& loops) {
  return step.loop.loop == loops[step.dtype];
}

NDArray row_of(const NDArray& rows, int64_t row, size_t length) {
  return rows.view({static_cast<int64_t>(length)}, {1}, row * rows.dim(1));
}

}  // namespace

NDArray defer_product(std::unique_ptr<Product> product, ArraySpan inputs) {
  for (const NDArray& x : inputs) x.data();
  return defer(std::move(product), inputs);
}

Epilogue::Epilogue(DType dtype, int64_t channels, const NDArray& bias)
    : channels_(channels), typed_(NDArray::empty(dtype, {2, static_cast<int64_t>(stride())})) {
  write_elements(scalar(1, dtype), row_of(typed_, 0, stride()));
  // Adding -0 changes nothing, not even -0.
  write_elements(scalar(-0.0, dtype), row_of(typed_, 1, stride()));
  if (bias) write_elements(bias, row_of(typed_, 1, channels_));
}

bool Epilogue::absorb(const Step& step, const Buffer* source) {
  if (step.dtype != typed_.dtype() || !step.loop.loop) return false;
  size_t main = 0;
  for (size_t i = 0; i < step.inputs.size(); ++i) {
    const NDArray& x = step.inputs[i];
    const bool by_channel =
        x.size() == static_cast<int64_t>(channels_) && x.ndim() > 0 && x.dim(-1) == x.size();
    if (x.buffer() == source) {
      main = i;
    } else if (x.dtype() != step.dtype || (x.size() != 1 && !by_channel)) {
      return false;
    }
  }
  return bound(step, main) || (low_ == -INFINITY && high_ == INFINITY && combine(step, main));
}

bool Epilogue::bound(const Step& step, size_t main) {
  const auto limit = [&](size_t i) {
    return step.inputs[i].size() == 1 ? to_doubles(step.inputs[i])[0] : NAN;
  };
  const bool clips = main == 0 && is(step, kernels::kClip);
  const bool raises = is(step, kernels::kMaximum);
  const bool lowers = is(step, kernels::kMinimum);
  if (!clips && !raises && !lowers && !is(step, kernels::kRelu)) return false;
  const double low = clips || raises ? limit(1 - main) : lowers ? -INFINITY : 0;
  const double high = clips ? limit(2) : lowers ? limit(1 - main) : INFINITY;
  if (std::isnan(low) || std::isnan(high)) return false;
  for (double* old : {&low_, &high_}) *old = std::min(std::max(*old, low), high);
  return true;
}

/// The step is linear, so it acts on the shifts as it would on the sums, and its slope on the
/// scales.
bool Epilogue::combine(const Step& step, size_t main) {
  const bool has_offset = is(step, kernels::kScaleAndOffset);
  const bool divides = is(step, kernels::kDivide);
  const bool scales = has_offset || divides || is(step, kernels::kMultiply);
  const bool shifts = is(step, kernels::kAdd) || is(step, kernels::kSubtract);
  const bool commutes = is(step, kernels::kAdd) || is(step, kernels::kMultiply);
  if ((!scales && !shifts) || (main != 0 && !commutes)) return false;

  const NDArray next = copy_elements(typed_);
  const auto update = [&](kernels::Loop loop, const NDArray& row, size_t arity) {
    NDArray operands[kernels::kMaxLoopInputs];
    const void* sources[kernels::kMaxLoopInputs];
    for (size_t i = 0; i < arity; ++i) {
      const NDArray& x = step.inputs[i];
      operands[i] =
          i == main ? row : packed(x.view(row.shape(), {x.size() == 1 ? 0 : x.strides().back()}));
      sources[i] = operands[i].data();
    }
    loop(sources, row.data(), channels_);
  };
  if (scales) {
    update((divides ? kernels::kDivide : kernels::kMultiply)[step.dtype],
           row_of(next, 0, channels_), 2);
  }
  update(step.loop.loop, row_of(next, 1, channels_), step.inputs.size());
  // Infinities would meet in another order than the steps have them.
  const kernels::ValueRange range = kernels::value_range(next.strided());
  if (range.has_nan || std::isinf(range.lowest) || std::isinf(range.highest)) return false;
  typed_ = next;
  return true;
}

}  // namespace nd
