#include "kernels/linalg/long_sum.h"

#include <algorithm>

namespace nd::kernels {

void LongSum::carry(bool is_last) {
  if (!totals_) {
    totals_.emplace(uint64_t{sizeof(double)} * rows_ * columns_);
    std::fill_n(totals_->as<double>(), rows_ * columns_, 0.0);
  }
  for (size_t i = 0; i < rows_; ++i) {
    double* const totals = totals_->as<double>() + i * columns_;
    float* const sums = sums_ + i * stride_;
    for (size_t j = 0; j < columns_; ++j) {
      totals[j] += sums[j];
      sums[j] = is_last ? static_cast<float>(totals[j]) : 0;
    }
  }
  if (is_last) totals_.reset();
}

}  // namespace nd::kernels
