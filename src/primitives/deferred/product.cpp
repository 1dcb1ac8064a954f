#include "primitives/deferred/product.h"

#include "array/elements.h"
#include "kernels/elementwise/arithmetic.h"
#include "kernels/nn/pointwise.h"
#include "primitives/convert.h"

namespace nd {
namespace {

bool is(const Step& step, const kernels::Loops& loops) {
  return step.loop.loop == loops[step.dtype];
}

void apply_in_place(const kernels::Loops& loops, const NDArray& row, const void* second = nullptr) {
  const void* const sources[] = {row.data(), second};
  loops[row.dtype()](sources, row.data(), row.size());
}

}  // namespace

NDArray defer_product(std::unique_ptr<Product> product, ArraySpan inputs) {
  for (const NDArray& x : inputs) x.data();
  return defer(std::move(product), inputs);
}

Epilogue::Epilogue(DType dtype, int64_t channels, const NDArray& bias)
    : channels_(channels), rows_(NDArray::empty(dtype, {kRows, static_cast<int64_t>(stride())})) {
  // Adding -0 changes nothing, not even -0.
  write_elements(scalar(-0.0, dtype), rows_);
  write_elements(scalar(1, dtype), row(kScale));
  if (bias) set_row(kBias, bias);
}

NDArray Epilogue::row(int64_t index) const {
  return rows_.view({static_cast<int64_t>(channels_)}, {1}, index * rows_.dim(1));
}

void Epilogue::set_row(int64_t index, const NDArray& values) {
  const NDArray target = row(index);
  write_elements(values.view(target.shape(), {values.size() == 1 ? 0 : values.strides().back()}),
                 target);
  used_rows_ = static_cast<int>(index) + 1;
}

bool Epilogue::absorb(const Step& step, const Buffer* source) {
  if (step.dtype != rows_.dtype() || !step.loop.loop) return false;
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
  // The steps rank -0 below 0, where the kernel leaves a tie alone.
  if (std::isnan(low) || std::isnan(high) || high == 0 || (low == 0 && std::signbit(low)))
    return false;
  if (low == 0) {
    const NDArray zeros = filled({static_cast<int64_t>(channels_)}, 0, step.dtype);
    for (const Row last : {kBias, kShift}) apply_in_place(kernels::kAdd, row(last), zeros.data());
  }
  for (double* old : {&low_, &high_}) *old = std::min(std::max(*old, low), high);
  return true;
}

bool Epilogue::combine(const Step& step, size_t main) {
  const bool has_offset = main == 0 && is(step, kernels::kScaleAndOffset);
  const bool subtracts = main == 0 && is(step, kernels::kSubtract);
  if (has_offset || is(step, kernels::kMultiply)) {
    if (used_rows_ > kScale) return false;
    set_row(kScale, step.inputs[1 - main]);
    if (has_offset) set_row(kShift, step.inputs[2]);
    return true;
  }
  if ((!subtracts && !is(step, kernels::kAdd)) || used_rows_ == kRows) return false;
  const int index = used_rows_ == kScale ? kShift : used_rows_;
  set_row(index, step.inputs[1 - main]);
  if (subtracts) apply_in_place(kernels::kNegative, row(index));
  return true;
}

}  // namespace nd
