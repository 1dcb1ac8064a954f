#include "train/update.h"

#include "array/elements.h"
#include "array/tape.h"
#include "core/error.h"

namespace nd {
namespace {

void check_alike(const NDArray& weights, const NDArray& other, const char* role) {
  if (other.dtype() == weights.dtype() && other.shape() == weights.shape()) return;
  fail(other.dtype() == weights.dtype() ? ErrorCode::kShape : ErrorCode::kDType, "expected ", role,
       " to be ", describe(weights), ", got ", describe(other));
}

template <class T>
void update_as(const kernels::UpdateRule& rule, const NDArray& w, const NDArray& g,
               const NDArray& m, const NDArray& v, const NDArray& u) {
  kernels::update(rule, g.data<T>(), w.data<T>(), m ? m.data<T>() : nullptr,
                  v ? v.data<T>() : nullptr, u ? u.data<T>() : nullptr, w.size());
}

}  // namespace

double check_update(const NDArray& weights, const NDArray& gradient) {
  if (weights.dtype() != DType::kFloat32 && weights.dtype() != DType::kFloat64) {
    fail(ErrorCode::kDType, "expected float32 or float64 weights, got ", weights.dtype());
  }
  if (weights.is_read_only()) fail(ErrorCode::kArgument, "a broadcast view is read-only");
  if (Tape::any_recording()) fail(ErrorCode::kGradient, "weights cannot be updated under grad");
  check_alike(weights, gradient, "the gradient");
  const NDArray g = packed(gradient);
  return g.dtype() == DType::kFloat32 ? kernels::sum_of_squares(g.data<float>(), g.size())
                                      : kernels::sum_of_squares(g.data<double>(), g.size());
}

void apply_update(const kernels::UpdateRule& rule, const NDArray& weights, const NDArray& gradient,
                  const NDArray& m, const NDArray& v, const NDArray& u) {
  check_alike(weights, gradient, "the gradient");
  for (const NDArray& moment : {m, v, u}) {
    if (moment) check_alike(weights, moment, "the updater's state");
  }
  weights.buffer()->prepare_to_write();
  const NDArray w = packed(weights);
  const NDArray g = may_overlap(gradient, w) ? copy_elements(gradient) : packed(gradient);
  (w.dtype() == DType::kFloat32 ? update_as<float> : update_as<double>)(rule, w, g, m, v, u);
  if (!weights.is_contiguous()) write_elements(w, weights);
  weights.buffer()->mark_written();
}

}  // namespace nd
