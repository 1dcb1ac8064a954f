#include "primitives/gradients/gradient_sum.h"

#include "primitives/complex.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/index/gather.h"
#include "primitives/reduce/reduce.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

/// So many terms are summed in float32 before they join the sum in float64.
constexpr int kMaxRecentTerms = 32;

/// a + b in at least the dtype. Either may be null.
NDArray sum_of(const NDArray& a, const NDArray& b, DType dtype) {
  if (!a || !b) return a ? a : b;
  return astype(a, is_complex(a.dtype()) ? complex_for(dtype) : dtype) + b;
}

}  // namespace

NDArray sum_to(const NDArray& gradient, const Shape& wanted) {
  if (gradient.shape() == wanted) return gradient;
  const Shape shape = broadcast_shapes(gradient.shape(), wanted);
  const size_t leading = shape.size() - wanted.size();
  Dims axes;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (axis < leading || shape[axis] != wanted[axis - leading]) axes.push_back(axis);
  }
  const NDArray terms = broadcast_to(gradient, shape);
  return axes.empty() ? terms : reshape(sum(terms, axes), wanted);
}

NDArray gradient_for(const NDArray& x, const NDArray& term) {
  const bool is_promoted = is_complex(term.dtype()) && !is_complex(x.dtype());
  return astype(sum_to(is_promoted ? real(term) : term, x.shape()), x.dtype());
}

void GradientSum::add(const NDArray& term) { add_dense(gradient_for(value_, term), 1); }

void GradientSum::add_dense(const NDArray& term, int count) {
  recent_ = sum_of(recent_, term, widen_half(value_.dtype()));
  recent_count_ += count;
  if (recent_count_ < kMaxRecentTerms) return;
  earlier_ = sum_of(earlier_, std::exchange(recent_, {}), DType::kFloat64);
  recent_count_ = 0;
}

void GradientSum::add_at(const Sources& sources, const NDArray& term) {
  sparse_.push_back(ravel(term));
  positions_.push_back(sources.locate({}));
  sparse_size_ += term.size();
  // By then the terms have paid for a pass over the whole value, and they should not outgrow it.
  if (sparse_size_ >= value_.size()) add_sparse_terms();
}

void GradientSum::take_sparse(GradientSum& other, const Sources& sources) {
  if (!sources.keeps_order()) {
    for (NDArray& positions : other.positions_) positions = sources.locate(positions);
  }
  // The shorter list joins the longer, so a list that passes down a long chain is never copied.
  if (other.sparse_.size() > sparse_.size()) {
    sparse_.swap(other.sparse_);
    positions_.swap(other.positions_);
  }
  sparse_.insert(sparse_.end(), other.sparse_.begin(), other.sparse_.end());
  positions_.insert(positions_.end(), other.positions_.begin(), other.positions_.end());
  other.sparse_.clear();
  other.positions_.clear();
  sparse_size_ += std::exchange(other.sparse_size_, 0);
  if (has_sparse() && sparse_size_ >= value_.size()) add_sparse_terms();
}

void GradientSum::take_all(GradientSum& other) {
  earlier_ = sum_of(earlier_, std::exchange(other.earlier_, {}), DType::kFloat64);
  add_dense(std::exchange(other.recent_, {}), std::exchange(other.recent_count_, 0));
  if (other.has_sparse()) take_sparse(other, {});
}

void GradientSum::add_sparse_terms() {
  const NDArray terms = astype(concat(sparse_, 0), widen_half(value_.dtype()));
  const Selection places{concat(positions_, 0), 0, value_.ndim()};
  sparse_.clear();
  positions_.clear();
  sparse_size_ = 0;
  add_dense(scatter_add(value_.shape(), places, terms), 1);
}

NDArray GradientSum::total() {
  if (has_sparse()) add_sparse_terms();
  if (!has_dense()) return {};
  return astype(sum_of(earlier_, recent_, DType::kFloat64), value_.dtype());
}

}  // namespace nd
