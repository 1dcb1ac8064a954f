#pragma once

#include "primitives/gradients/sources.h"

namespace nd {

/// Undoes a broadcast from that shape.
NDArray sum_to(const NDArray& gradient, const Shape& shape);

/// A term of the gradient for x, with the broadcasting and promotion of x undone.
NDArray gradient_for(const NDArray& x, const NDArray& term);

/// The terms of one value's gradient. Long sums keep their digits, and a term that covers only a
/// few elements costs no more than its own size. Only primitives touch the terms, so an outer tape
/// can differentiate the sum.
class GradientSum {
 public:
  explicit GradientSum(NDArray value) : value_(std::move(value)) {}

  /// Adds a term that broadcasts with the value, and undoes broadcasting and promotion.
  void add(const NDArray& term);
  /// Adds a term for a few elements: those that the sources pick.
  void add_at(const Sources& sources, const NDArray& term);

  /// Takes over the sparse terms of a value whose elements were picked from this one.
  void take_sparse(GradientSum& other, const Sources& sources);
  /// Takes over all terms of a value that equals this one.
  void take_all(GradientSum& other);

  bool has_sparse() const { return sparse_size_ > 0; }
  bool has_dense() const { return recent_ || earlier_; }

  /// The sum in the value's shape and dtype, or null if there is no term.
  NDArray total();

 private:
  void add_dense(const NDArray& term, int count);
  void add_sparse_terms();

  NDArray value_;
  NDArray recent_;  // the sum of the last few dense terms, in at least float32
  int recent_count_ = 0;
  NDArray earlier_;   // that of the dense terms before them, in float64
  Arrays sparse_;     // vectors
  Arrays positions_;  // of their elements in the value
  int64_t sparse_size_ = 0;
};

}  // namespace nd
