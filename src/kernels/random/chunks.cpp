#include "kernels/random/chunks.h"

#include <algorithm>

namespace nd::kernels {

void for_each_chunk(size_t start, size_t total, FunctionRef<void(size_t, size_t)> visit) {
  for (size_t done = 0; done < total;) {
    const size_t count = std::min(kDrawChunk, total - done);
    visit(start + done, count);
    done += count;
  }
}

ElementParameters::ElementParameters(ReadParameters read, const Draws& out)
    : read_(read), period_(out.parameters) {
  if (period_ > kDrawChunk) return;
  read_(0, period_, values_);
  const size_t end = period_ + padded(std::min(kDrawChunk, out.count()));
#pragma clang loop vectorize(disable) unroll(disable)
  for (size_t i = period_; i < end; ++i) values_[i] = values_[i - period_];
}

const double* ElementParameters::of_chunk(size_t first, size_t count) {
  const size_t start = first % period_;
  if (period_ <= kDrawChunk) return values_ + start;
  const size_t before_wrap = std::min(count, period_ - start);
  read_(start, before_wrap, values_);
  if (before_wrap < count) read_(0, count - before_wrap, values_ + before_wrap);
  std::fill_n(values_ + count, kDrawGroup, values_[0]);
  return values_;
}

}  // namespace nd::kernels
