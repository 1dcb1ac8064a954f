#include "primitives/shape/pad.h"

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "kernels/copy.h"
#include "primitives/batch.h"
#include "primitives/convert.h"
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

/// Along one axis, `size` elements from `start` on are x's from `first` on, `step` apart.
struct Stretch {
  int64_t start;
  int64_t size;
  int64_t first;
  int64_t step;
};

/// Empty if a border is longer than one pass over x gives.
std::vector<Stretch> stretches_of(int64_t before, int64_t size, int64_t after, PadMode mode) {
  const int64_t skipped = mode == PadMode::kReflect;
  if (mode != PadMode::kEdge && std::max(before, after) > size - skipped) return {};
  const int64_t step = mode == PadMode::kEdge ? 0 : mode == PadMode::kWrap ? 1 : -1;
  std::vector<Stretch> stretches{{0, before,
                                  step == 0  ? 0
                                  : step > 0 ? size - before
                                             : before - 1 + skipped,
                                  step},
                                 {before, size, 0, 1},
                                 {before + size, after, step > 0 ? 0 : size - 1 - skipped, step}};
  std::erase_if(stretches, [](const Stretch& stretch) { return stretch.size == 0; });
  return stretches;
}

/// The inputs are x and, for a constant pad, the values [ndim, 2].
struct Pad {
  static constexpr Traits traits{.name = "pad", .takes_complex = true};
  PadMode mode;
  Dims widths;

  Type infer(ArraySpan inputs) const {
    Shape shape = inputs[0].shape();
    for (size_t side = 0; side < widths.size(); ++side)
      shape[side / 2] = add_sizes(shape[side / 2], widths[side]);
    return {inputs[0].dtype(), shape};
  }

  void eval(ArraySpan inputs, const NDArray& out) const {
    const Shape& original = inputs[0].shape();
    const NDArray& constants = inputs[1];
    write_elements(inputs[0], padded_so_far(out, original, widths, 0));
    for (size_t side = 0; side < widths.size(); ++side) {
      const size_t axis = side / 2;
      if (constants && widths[side] > 0) {
        const int64_t offset = constants.strides()[0] * axis + constants.strides()[1] * (side % 2);
        write_elements(constants.view({}, {}, offset), border(out, original, widths, side));
      } else if (!constants && side % 2 == 0 && out.shape()[axis] != original[axis]) {
        extend_both_ways(padded_so_far(out, original, widths, axis + 1), axis, widths[side],
                         original[axis], mode);
      }
    }
  }

  NDArray vjp(const Backward& b) const {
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

  NDArray batch(const Batch& batch) const {
    const NDArray& constants = batch.input(1);
    if (batch.varies(1) || widths.empty()) return {};
    return pad(batch.input(), Dims{0, 0} + widths, mode,
               constants ? concat({narrow(constants, 0, 0, 1), constants}, 0) : constants);
  }

  Form form(ArraySpan inputs) const {
    constexpr size_t kMaxPieces = 81;
    const NDArray& x = inputs[0];
    Form strided{Form::Kind::kStrided};
    if (widths.empty()) return strided;
    if (const NDArray& constants = inputs[1]) {
      if (constants.strides()[1] != 0 || (x.ndim() > 1 && constants.strides()[0] != 0))
        return strided;
      Dims starts;
      for (size_t side = 0; side < widths.size(); side += 2) starts.push_back(widths[side]);
      return bordered(x, starts, infer(inputs).shape, 1);
    }
    Form form{Form::Kind::kPieces};
    form.pieces = {{0}};
    for (size_t axis = 0; axis < x.ndim(); ++axis) {
      const int64_t stride = x.strides()[axis];
      const auto stretches =
          stretches_of(widths[2 * axis], x.shape()[axis], widths[2 * axis + 1], mode);
      for (const Piece& piece : std::exchange(form.pieces, {})) {
        for (const auto& [start, size, first, step] : stretches) {
          form.pieces.push_back({0, piece.start + Dims{start}, piece.shape + Shape{size},
                                 piece.strides + Dims{step * stride},
                                 piece.offset + first * stride});
        }
      }
      if (form.pieces.empty() || form.pieces.size() > kMaxPieces) return strided;
    }
    return form;
  }
  Dims attributes() const { return integers_of(mode) + widths; }
};

}  // namespace

NDArray pad(const NDArray& x, const Dims& widths, PadMode mode, const NDArray& values) {
  for (size_t side = 0; side < widths.size(); ++side) {
    if (mode != PadMode::kConstant && x.shape()[side / 2] == 0 && widths[side] > 0) {
      fail(ErrorCode::kShape, "only a constant can pad the empty axis ", side / 2, " of ",
           x.shape());
    }
  }
  // In x's dtype, so that a fused loop can read them as it does x.
  const NDArray constants =
      values ? broadcast_to(astype(values, x.dtype()), {static_cast<int64_t>(x.ndim()), 2})
             : NDArray();
  return apply(Pad{mode, widths}, {x, constants});
}

}  // namespace nd
