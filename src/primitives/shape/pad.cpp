#include "primitives/shape/pad.h"

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "kernels/copy.h"
#include "primitives/index/gather.h"
#include "primitives/index/sequence.h"
#include "primitives/reduce/reduce.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"

// As in NumPy, the axes are padded in order, so a later one's border covers the corners.
namespace nd {
namespace {

/// What of a padded array exists once `axes` axes have been padded.
NDArray padded_so_far(NDArray padded, const Shape& original, const Dims& widths, size_t axes) {
  for (size_t axis = axes; axis < original.size(); ++axis) {
    padded = narrow(padded, axis, widths[2 * axis], original[axis]);
  }
  return padded;
}

/// The slices that one of the widths adds.
NDArray border(const NDArray& padded, const Shape& original, const Dims& widths, size_t side) {
  const size_t axis = side / 2;
  return narrow(padded_so_far(padded, original, widths, axis + 1), axis,
                side % 2 == 0 ? 0 : widths[side - 1] + original[axis], widths[side]);
}

/// Fills the rest of an axis from its first `done` slices. Each round copies whole periods, so
/// what is filled doubles.
void extend(const NDArray& x, size_t axis, int64_t done, PadMode mode) {
  const int64_t total = x.shape()[axis];
  if (done == 1) mode = PadMode::kEdge;
  while (done < total) {
    const int64_t available = mode == PadMode::kReflect ? done - 1 : done;
    const int64_t count = mode == PadMode::kEdge ? total - done : std::min(available, total - done);
    const NDArray source =
        mode == PadMode::kEdge ? narrow(x, axis, done - 1, 1)
        : mode == PadMode::kWrap
            ? narrow(x, axis, 0, count)
            : flip(narrow(x, axis, available - count, count), {static_cast<int64_t>(axis)});
    // Not write_elements(), which takes views that interleave to overlap.
    kernels::copy(source.strided(), narrow(x, axis, done, count).strided());
    done += count;
  }
}

void extend_both_ways(const NDArray& x, size_t axis, int64_t before, int64_t size, PadMode mode) {
  extend(narrow(x, axis, before, x.shape()[axis] - before), axis, size, mode);
  extend(flip(narrow(x, axis, 0, before + size), {static_cast<int64_t>(axis)}), axis, size, mode);
}

// It saves the mode, then the widths.
NDArray pad_gradient(const Backward& b) {
  const auto mode = static_cast<PadMode>(b.saved()[0]);
  const Dims widths = b.saved().from(1);
  const Shape& original = b.input().shape();
  if (b.index() == 1) {
    if (widths.empty()) return {};
    Arrays sums;
    for (size_t side = 0; side < widths.size(); ++side) {
      sums.push_back(sum(border(b.grad(), original, widths, side)));
    }
    return reshape(stack(sums, 0), {-1, 2});
  }
  if (mode == PadMode::kConstant) return padded_so_far(b.grad(), original, widths, 0);
  NDArray gradient = b.grad();
  for (size_t axis = 0; axis < original.size(); ++axis) {
    Shape shape = gradient.shape();
    if (std::exchange(shape[axis], original[axis]) == original[axis]) continue;
    const NDArray sources =
        pad(iota(original[axis], DType::kUInt32), {widths[2 * axis], widths[2 * axis + 1]}, mode);
    gradient = scatter_add(shape, {sources, axis, axis + 1}, gradient);
  }
  return gradient;
}

constexpr Primitive kPad{"pad", pad_gradient};

}  // namespace

NDArray pad(const NDArray& x, const Dims& widths, PadMode mode, const NDArray& values) {
  const Shape& original = x.shape();
  Shape shape = original;
  for (size_t side = 0; side < widths.size(); ++side) {
    if (mode != PadMode::kConstant && original[side / 2] == 0 && widths[side] > 0) {
      fail(ErrorCode::kShape, "only a constant can pad the empty axis ", side / 2, " of ",
           original);
    }
    shape[side / 2] = add_sizes(shape[side / 2], widths[side]);
  }
  const NDArray constants =
      values ? broadcast_to(values, {static_cast<int64_t>(x.ndim()), 2}) : NDArray();

  const auto compute = [&](const NDArray& out) {
    write_elements(x, padded_so_far(out, original, widths, 0));
    for (size_t side = 0; side < widths.size(); ++side) {
      const size_t axis = side / 2;
      if (constants && widths[side] > 0) {
        const int64_t offset = constants.strides()[0] * axis + constants.strides()[1] * (side % 2);
        write_elements(constants.view({}, {}, offset), border(out, original, widths, side));
      } else if (!constants && side % 2 == 0 && shape[axis] != original[axis]) {
        extend_both_ways(padded_so_far(out, original, widths, axis + 1), axis, widths[side],
                         original[axis], mode);
      }
    }
  };
  return apply(kPad, {x, constants}, x.dtype(), shape, compute,
               Dims{static_cast<int64_t>(mode)} + widths);
}

}  // namespace nd
