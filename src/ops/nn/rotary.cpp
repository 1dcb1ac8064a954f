#include "ops/nn/rotary.h"

#include "array/promotion.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/families.h"
#include "ops/nn/operands.h"
#include "ops/reshaping.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/index/gather.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"

namespace nd {

NDArray rotate_pairs(const NDArray& x, const NDArray& cos, const NDArray& sin, bool interleaved) {
  require_min_rank_of("x", x, 1);
  require_min_rank_of("cos", cos, 1);
  require_min_rank_of("sin", sin, 1);
  const size_t last = x.ndim() - 1;
  const int64_t depth = x.dim(-1);
  const int64_t pairs = merge_sizes(cos.dim(-1), sin.dim(-1));
  if (!sizes_agree(cos.dim(-1), sin.dim(-1)) || (depth != kUnknown && pairs > depth / 2)) {
    fail(ErrorCode::kShape, "expected cos and sin with one angle for each pair of features that ",
         "turns, so at most half of the last size of ", x.shape(), ", got ", cos.shape(), " and ",
         sin.shape());
  }
  const Shape angles = x.shape().first(last) + Shape{pairs};
  require_broadcast_of("cos", cos, angles);
  require_broadcast_of("sin", sin, angles);
  if (depth == kUnknown || pairs == kUnknown) {
    return NDArray::without_data(result_dtype({x, cos, sin}), x.shape());
  }
  const Arrays parts = split_into(x, last, {2 * pairs, depth - 2 * pairs});
  const Shape paired = x.shape().first(last) + (interleaved ? Shape{pairs, 2} : Shape{2, pairs});
  const int64_t axis = interleaved ? -1 : -2;
  const Arrays pair = unstack(reshape(parts[0], paired), axis);
  const NDArray turned = merged_from(
      stack({pair[0] * cos - pair[1] * sin, pair[0] * sin + pair[1] * cos}, axis), last);
  return 2 * pairs == depth ? turned : concat({turned, parts[1]}, -1);
}

NDArray at_positions(const NDArray& table, const NDArray& positions) {
  if (!positions) return table;
  require_axes_of("a table of angles", table, 2, "[positions, pairs]");
  return take(table, as_indices_below(table.dim(0), positions, "positions"), 0);
}

namespace {

NDArray rotary_embedding(const NDArray& x, const NDArray& cos, const NDArray& sin,
                         const NDArray& positions, bool interleaved) {
  const Precision precision({x, cos, sin});
  return precision.finish(rotate_pairs(precision.widen(x),
                                       precision.widen(at_positions(cos, positions)),
                                       precision.widen(at_positions(sin, positions)), interleaved));
}

constexpr Op kOps[] = {
    {"nn.rotaryEmbedding(x: array, cos: array, sin: array, *, positions: indices?, "
     "interleaved: bool = false) -> y: quotient(x, cos, sin)",
     "Turns pairs of the first 2n features of x [..., depth] by angles whose cos and sin broadcast "
     "to [..., n], or are tables whose rows positions picks. Feature i pairs with i + n; if "
     "interleaved, 2i with 2i + 1.",
     bind<rotary_embedding>},
};

}  // namespace

std::span<const Op> rotary_ops() { return kOps; }

}  // namespace nd
