#include "array/assign.h"

#include "array/elements.h"
#include "array/promotion.h"
#include "array/tape.h"
#include "core/error.h"

namespace nd {

void assign(const NDArray& target, const NDArray& source) try {
  if (Tape::any_follows(target) || Tape::any_follows(source)) {
    fail(ErrorCode::kGradient,
         "it would lose a gradient that is being taken: use where or scatter");
  }
  if (target.is_read_only()) fail(ErrorCode::kArgument, "a broadcast view is read-only");
  if (broadcast_shapes(source.shape(), target.shape()) != target.shape()) {
    fail(ErrorCode::kShape, "cannot broadcast ", source.shape(), " to ", target.shape());
  }
  write_elements(storable_as(source, target.dtype()), target);
  target.buffer()->mark_written();
} catch (...) {
  rethrow_in("assign");
}

}  // namespace nd
