#include "ops/nn/ctc.h"

#include <cmath>

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/nn/operands.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/exponential.h"
#include "primitives/elementwise/selection.h"
#include "primitives/index/gather.h"
#include "primitives/index/sequence.h"
#include "primitives/shape/join.h"
#include "primitives/shape/pad.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

/// Stands for log 0. It is finite, so that no gradient meets infinity minus infinity.
constexpr double kNever = -1e30;

/// Each column of x moved one place on, with the value in the first.
NDArray shifted(const NDArray& x, double first) {
  return narrow(pad(x, {0, 0, 1, 0}, PadMode::kConstant, scalar(first, x.dtype())), 1, 0, x.dim(1));
}

/// A column of counts from 0 to `most`.
NDArray counts_of(const char* role, const NDArray& counts, int64_t batch, int64_t most) {
  require_shape_of(role, counts, {batch});
  return expand_dims(astype(as_indices_below(add_sizes(most, 1), counts, role), DType::kInt64),
                     {1});
}

}  // namespace

NDArray ctc_loss(const NDArray& log_probabilities, const NDArray& frame_counts,
                 const NDArray& labels, const NDArray& label_counts, int64_t blank) {
  require_axes_of("log-probabilities", log_probabilities, 3, "[batch, frames, classes]");
  const int64_t batch = log_probabilities.dim(0);
  const int64_t classes = log_probabilities.dim(2);
  require_shape_of("labels", labels, {batch, kUnknown});
  const NDArray frames = counts_of("frame counts", frame_counts, batch, log_probabilities.dim(1));
  const NDArray lengths = counts_of("label counts", label_counts, batch, labels.dim(1));
  const Precision precision({log_probabilities});
  if (inferring() || batch == 0) return precision.finish(filled({batch}, 0, precision.working()));
  if (blank == -1) blank += classes;
  if (blank < 0 || blank >= classes) {
    fail(ErrorCode::kArgument, "expected a blank among the ", classes, " classes, got ", blank);
  }

  // State i has emitted i labels, and then a blank, or else label i + 1 as well.
  const int64_t states = labels.dim(1) + 1;
  const NDArray places = iota(states, DType::kInt64);
  const NDArray padded = pad(astype(as_integers(labels, "labels"), DType::kInt64), {0, 0, 0, 1},
                             PadMode::kConstant, scalar(0, DType::kInt64));
  const NDArray wanted =
      as_indices_below(classes, only_where(less(places, lengths), padded), "labels");
  const NDArray repeats = equal(wanted, shifted(wanted, -1));
  const NDArray never = scalar(kNever, precision.working());
  NDArray at_label = broadcast_to(never, {batch, states});
  NDArray at_blank = where(places, at_label, number(0));
  int64_t time = 0;
  for (const NDArray& given : unstack(precision.widen(log_probabilities), 1)) {
    const NDArray is_active = greater(frames, integer_number(time++));
    const NDArray frame = clip(only_where(is_active, given), never, {});
    const NDArray previous = shifted(at_label, kNever);
    const NDArray arriving = logaddexp(at_blank, where(repeats, never, previous));
    at_label = where(is_active, logaddexp(at_label, arriving) + take_along_axis(frame, wanted, 1),
                     at_label);
    at_blank =
        where(is_active, logaddexp(at_blank, previous) + narrow(frame, 1, blank, 1), at_blank);
  }
  const NDArray total =
      ravel(take_along_axis(logaddexp(at_blank, shifted(at_label, kNever)), lengths, 1));
  return precision.finish(where(less(total, number(kNever / 2)), number(INFINITY), -total));
}

}  // namespace nd
