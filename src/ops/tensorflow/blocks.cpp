// The ops that move blocks between axes, or mirror parts of one.
#include "ops/image/blocks.h"

#include "array/apply.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/tensorflow/families.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/selection.h"
#include "primitives/index/gather.h"
#include "primitives/index/sequence.h"
#include "primitives/shape/pad.h"
#include "primitives/shape/views.h"

namespace nd::tensorflow {
namespace {

NDArray space_to_depth(const NDArray& x, int64_t block, ImageLayout layout) {
  return move_depth(x, block, layout, true);
}

NDArray depth_to_space(const NDArray& x, int64_t block, ImageLayout layout) {
  return move_depth(x, block, layout, false);
}

enum class Mirror : uint8_t { kReflect, kSymmetric };

NDArray mirror_pad(const NDArray& x, const NDArray& paddings, Mirror mirror) {
  const Dims widths = widths_of(paddings, x.ndim(), "paddings");
  const bool skips_edge = mirror == Mirror::kReflect;
  for (size_t side = 0; side < widths.size(); ++side) {
    const int64_t size = x.shape()[side / 2];
    if (size != kUnknown && widths[side] > std::max<int64_t>(size - skips_edge, 0)) {
      fail(ErrorCode::kArgument, "cannot mirror ", widths[side], " slices of axis ", side / 2,
           " of ", x.shape());
    }
  }
  return pad(x, widths, skips_edge ? PadMode::kReflect : PadMode::kSymmetric);
}

NDArray reverse_sequence(const NDArray& x, const NDArray& lengths, int64_t time, int64_t batch) {
  const NDArray sequences = move_axes(x, {batch, time}, {0, 1});
  const int64_t count = sequences.dim(0);
  const int64_t steps = sequences.dim(1);
  require_shape_of("seq_lengths", lengths, {count});
  as_indices_below(add_sizes(steps, 1), lengths, "seq_lengths");
  if (inferring() || x.size() == 0) return identity(x);
  const NDArray ends = expand_dims(astype(lengths, DType::kInt64), {1});
  const NDArray step = iota(steps, DType::kInt64);
  const NDArray source = where(less(step, ends), ends - step - 1, step);
  const Selection moved = select_tuples(sequences.shape(), expand_dims(source, {2}), 1);
  return move_axes(gather(sequences, moved), {0, 1}, {batch, time});
}

constexpr Op kOps[] = {
    {"tf.SpaceToBatchND(input: array, block_shape: ints, paddings: array) -> output: input", "",
     bind<space_to_batch>, kAnySizes},
    {"tf.BatchToSpaceND(input: array, block_shape: ints, crops: array) -> output: input", "",
     bind<batch_to_space>, kAnySizes},
    {"tf.SpaceToBatch(input: array, paddings: array, *, block_size: int) -> output: input", "",
     bind<image_to_batch>, kAnySizes},
    {"tf.BatchToSpace(input: array, crops: array, *, block_size: int) -> output: input", "",
     bind<batch_to_image>, kAnySizes},
    {"tf.SpaceToDepth(input: array, *, block_size: int, data_format: 'NHWC'|'NCHW' = 'NHWC') "
     "-> output: input",
     "", bind<space_to_depth>, kAnySizes},
    {"tf.DepthToSpace(input: array, *, block_size: int, data_format: 'NHWC'|'NCHW' = 'NHWC') "
     "-> output: input",
     "", bind<depth_to_space>, kAnySizes},
    {"tf.MirrorPad(input: array, paddings: array, *, mode: 'REFLECT'|'SYMMETRIC') -> output: input",
     "", bind<mirror_pad>, kAnySizes | kComplex, "pad"},
    {"tf.ReverseSequence(input: array, seq_lengths: array, *, seq_dim: int, batch_dim: int = 0) "
     "-> output: input",
     "", bind<reverse_sequence>, kAnySizes | kComplex},
};

}  // namespace

std::span<const Op> block_ops() { return kOps; }

}  // namespace nd::tensorflow
