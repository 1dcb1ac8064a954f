#include "primitives/shape/append.h"

#include "array/apply.h"
#include "array/elements.h"
#include "array/tape.h"
#include "primitives/shape/views.h"
#include "program/task.h"
#include "program/trace.h"

namespace nd {
namespace {

/// Joins two arrays along their first axis.
struct Append {
  static constexpr Traits traits{"append"};

  Types infer(ArraySpan inputs) const {
    Type type = type_of(inputs[0]);
    type.shape[0] += inputs[1].dim(0);
    return {type};
  }

  Arrays run(ArraySpan inputs) const {
    constexpr int64_t kMinSpareRows = 32;
    const NDArray& past = inputs[0];
    const Shape shape = infer(inputs)[0].shape;
    const uint64_t row_bytes = bytes_of(past) / past.dim(0);
    const uint64_t size = row_bytes * shape[0];
    Ref<Buffer> buffer = past.is_whole_buffer() ? past.buffer()->extended(size) : Ref<Buffer>();
    const bool is_in_place = static_cast<bool>(buffer);
    if (!is_in_place) {
      const int64_t spare = std::min(shape[0], std::max(shape[0] / 4, kMinSpareRows));
      buffer = Buffer::with_room(size, size + row_bytes * spare);
    }
    NDArray all =
        NDArray::over(std::move(buffer), 0, past.dtype(), shape, contiguous_strides(shape));
    if (!is_in_place) write_elements(past, all.view(past.shape(), all.strides()));
    write_elements(inputs[1], all.view(inputs[1].shape(), all.strides(), past.size()));
    return {std::move(all)};
  }
};

}  // namespace

bool lengthens_cache(ArraySpan parts, size_t axis) {
  const Trace* const trace = Trace::innermost();
  if (inferring() || !trace || trace != context.interpreter || trace->kind() != Trace::Kind::kRun ||
      Tape::open_tapes() != 0 || parts.size() != 2) {
    return false;
  }
  const NDArray& past = parts[0];
  const NDArray& added = parts[1];
  return past.ndim() >= 3 && axis + 2 == past.ndim() && past.dtype() == added.dtype() &&
         !is_complex(past.dtype()) &&
         (past.buffer()->is_fed || past.buffer()->has_shared_bytes()) &&
         bytes_of(past) > Slot::kMaxKeptBytes && added.size() > 0 &&
         past.size() >= 4 * added.size();
}

NDArray append_to_cache(const NDArray& past, const NDArray& added) {
  return move_axis(apply(Append{}, {move_axis(past, -2, 0), move_axis(added, -2, 0)}), 0, -2);
}

bool is_whole_cache(const NDArray& x) {
  return x.buffer()->has_shared_bytes() && !x.is_read_only() && x.buffer()->size() == bytes_of(x);
}

}  // namespace nd
