#include "program/epilogue.h"

#include "array/elements.h"
#include "kernels/elementwise/arithmetic.h"

namespace nd {
namespace {

void apply_in_place(const kernels::Loops& loops, const NDArray& row, const void* second = nullptr) {
  const void* const sources[] = {row.data(), second};
  loops[row.dtype()](sources, row.data(), row.size());
}

}  // namespace

Epilogue::Epilogue(DType dtype, int64_t channels)
    : channels_(channels), rows_(NDArray::empty(dtype, {kRows, static_cast<int64_t>(stride())})) {
  // Adding -0 changes nothing, not even -0.
  write_elements(scalar(-0.0, dtype), rows_);
  write_elements(scalar(1, dtype), row(kScale));
}

NDArray Epilogue::row(Row index) const {
  return rows_.view({static_cast<int64_t>(channels_)}, {1}, index * rows_.dim(1));
}

void Epilogue::set_row(Row index, const NDArray& values, bool negates) {
  const NDArray target = row(index);
  write_elements(values.view(target.shape(), {values.size() == 1 ? 0 : values.strides().back()}),
                 target);
  if (negates) apply_in_place(kernels::kNegative, target);
  has_only_bias_ = has_only_bias_ && index == kBias;
}

void Epilogue::set_bounds(double low, double high, bool drops_negative_zero) {
  low_ = low;
  high_ = high;
  if (!drops_negative_zero) return;
  const NDArray zeros = NDArray::empty(rows_.dtype(), {static_cast<int64_t>(channels_)});
  write_elements(scalar(0, zeros.dtype()), zeros);
  for (const Row last : {kBias, kShift}) apply_in_place(kernels::kAdd, row(last), zeros.data());
}

}  // namespace nd
