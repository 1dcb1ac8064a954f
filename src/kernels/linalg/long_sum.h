#pragma once

#include <optional>

#include "kernels/parallel.h"

namespace nd::kernels {

/// Guards a float32 matrix to which many terms are added in turn. A large sum drops the low bits of
/// each term, so what has gathered is set aside in float64 now and then. A float64 matrix is left
/// alone.
class LongSum {
 public:
  /// Up to this many terms need no guard, and no working space.
  static constexpr size_t kRun = 256;

  LongSum(float* sums, size_t rows, size_t columns, size_t stride)
      : sums_(sums), rows_(rows), columns_(columns), stride_(stride) {}
  LongSum(double*, size_t, size_t, size_t) {}

  /// Before the last term, the matrix holds the whole sum again, and a new count begins.
  void before_term(bool is_last) {
    if (sums_ && (is_last ? totals_.has_value() : terms_ > 0 && terms_ % kRun == 0)) carry(is_last);
    terms_ = is_last ? 0 : terms_ + 1;
  }

 private:
  void carry(bool is_last);

  float* sums_ = nullptr;
  size_t rows_ = 0;
  size_t columns_ = 0;
  size_t stride_ = 0;
  size_t terms_ = 0;
  std::optional<Workspace> totals_;
};

}  // namespace nd::kernels
