// Dense layers, normalisations, attention and dropout.
#include "ops/nn/layers.h"

#include <cmath>

#include "array/elements.h"
#include "ops/checks.h"
#include "ops/nd4j/choice.h"
#include "ops/nd4j/row.h"
#include "ops/nn/attention.h"
#include "ops/nn/normalization.h"
#include "ops/registry/call.h"
#include "ops/reshaping.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/index/gather.h"
#include "primitives/linalg/matmul.h"
#include "primitives/nn/pointwise.h"
#include "primitives/random/counts.h"
#include "primitives/shape/views.h"
#include "primitives/sort/sort.h"

namespace nd::nd4j {
namespace {

NDArray dense(OpCall& call, bool transposes) {
  const DType dtype = call.dtype_of(0);
  require_axes_of("x", call[0], 2, "[batch, in]");
  require_rank_of("weights", call[1], 2);
  const NDArray weights = astype(call[1], dtype);
  return linear(call[0], transposes ? swap_axes(weights, 0, 1) : weights, astype(call[2], dtype));
}

/// An iArg of 1 says that the weights are [out, in].
NDArray plain_dense(OpCall& call) {
  return dense(call, choice<bool>("a flag to transpose the weights", call.i(0, 0), 2));
}

NDArray rectified_dense(OpCall& call) {
  const NDArray y = dense(call, false);
  return call.t(0, 0) == 0 ? relu(y) : saturate(y, call.t(0), INFINITY);
}

/// Axis 1 if bArgs[0] is true, and otherwise the last.
Features channels_of(OpCall& call, bool first_by_default) {
  return {call[0], {call.b(0, first_by_default) ? 1 : -1}};
}

NDArray add_bias(OpCall& call) {
  call.gives({call.dtype_of(1)});
  return astype(call[0], call.dtype_of(1)) + channels_of(call, false).align("a bias", call[1]);
}

/// The inputs after x are the mean and the variance, then gamma and beta if iArgs 0 and 1 say so.
/// The other iArgs are the channels' axes.
NDArray batch_normalize(OpCall& call) {
  const NDArray& x = call[0];
  const Precision precision({x});
  const Features channels(x, call.i_count() > 2 ? call.ints(2) : Dims{-1});
  // Along several axes, a parameter has x's rank.
  Shape shape = Shape::filled(x.ndim(), 1);
  for (const int64_t axis : channels.split().reduced) shape[axis] = x.dim(axis);
  if (channels.sizes().size() == 1) shape = channels.sizes();
  size_t input = 1;
  const auto next = [&](const char* role, bool is_given = true) {
    if (!is_given) return NDArray();
    require_shape_of(role, call[input], shape);
    return reshape(precision.widen(call[input++]), channels.sizes());
  };
  const Moments moments{next("a mean"), next("a variance")};
  const NDArray gamma = next("gamma", call.i(0) != 0);
  const NDArray beta = next("beta", call.i(1) != 0);
  return precision.finish(
      normalize_channels(precision.widen(x), channels, gamma, beta, moments, call.t(0)).y);
}

/// It standardises over the axes in the iArgs, whichever axis the gain and the bias run along.
NDArray layer_normalize(OpCall& call) {
  // ND4J adds 1e-12 to the standard deviation, which matters only if that is about 0.
  constexpr double kEpsilon = 1e-24;
  call.i(0);
  const Precision precision({call[0]});
  const Features channels = channels_of(call, true);
  const NDArray y = nd::call("layer_norm", {precision.widen(call[0])},
                             {{"axis", call.ints()}, {"epsilon", kEpsilon}});
  return precision.finish(
      scale_and_offset(y, channels.align("a gain", precision.widen(call[1])),
                       channels.align("a bias", precision.widen(call.optional(2)))));
}

NDArray local_response(OpCall& call) {
  require_axes_of("the input", call[0], 4, "[batch, height, width, channels]");
  const int64_t radius = call.i(0);
  if (radius < 0) fail(ErrorCode::kArgument, "expected a depth of 0 or more, got ", radius);
  const Precision precision({call[0]});
  const auto setting = [&](size_t i) -> double { return static_cast<float>(call.t(i)); };
  const LocalResponse normalize{radius, radius, 1, setting(1), setting(2), setting(0)};
  return precision.finish(normalize(precision.widen(call[0]), 3));
}

/// Reads iArg 1, which asks for the weights as a second result.
bool gives_weights(OpCall& call) {
  const bool gives = call.i(1) != 0;
  call.gives(gives ? 2 : 1, call.dtype_of(0));
  return gives;
}

/// ND4J's arrays are [..., features, steps], and its weights [..., keys, queries]. The first result
/// is [..., queries, features], in the working dtype.
Arrays attend(OpCall& call, const Precision& precision, ArraySpan arrays, const NDArray& mask) {
  // A query that may attend nowhere attends everywhere alike, since this is finite.
  constexpr double kPenalty = 1e9;
  const Shape leading = arrays[0].shape().first(arrays[0].ndim() - 2);
  require_shape_of("keys", arrays[1], leading + Shape{arrays[0].dim(-2), kUnknown});
  require_shape_of("values", arrays[2], leading + Shape{kUnknown, arrays[1].dim(-1)});
  require_shape_of("a mask", mask, {leading[0], arrays[1].dim(-1)});
  Attention attention;
  if (call.i(0) == 0) attention.scale = 1;
  if (mask) {
    attention.mask =
        expand_dims((precision.widen(mask) - 1) * kPenalty, Dims::iota(leading.size() + 1).from(1));
  }
  if (gives_weights(call)) attention.kept = Attention::Stage::kWeights;
  const auto turned = [&](size_t i) { return swap_axes(arrays[i], -1, -2); };
  const Attention::Result result = attention(precision, turned(0), turned(1), turned(2));
  if (!result.scores) return {result.y};
  return {result.y, precision.finish(swap_axes(result.scores, -1, -2))};
}

Arrays dot_product_attention(OpCall& call) {
  gives_weights(call);
  if (call[0].ndim() != 4) require_axes_of("queries", call[0], 3, "[batch, features, steps]");
  const Precision precision({call[0]});
  Arrays results = attend(call, precision, {call[0], call[1], call[2]}, call.optional(3));
  results[0] = precision.finish(swap_axes(results[0], -1, -2));
  return results;
}

Arrays multi_head_attention(OpCall& call) {
  gives_weights(call);
  const Precision precision({call[0]});
  Arrays heads;
  for (size_t i = 0; i < 3; ++i) {
    const NDArray x = precision.widen(call[i]);
    const NDArray weights = precision.widen(call[3 + i]);
    require_axes_of("queries, keys and values", x, 3, "[batch, features, steps]");
    require_shape_of("a projection", weights, {kUnknown, kUnknown, x.dim(1)});
    heads.push_back(matmul(weights, expand_dims(x, {1})));
  }
  Arrays results = attend(call, precision, heads, call.optional(7));
  const NDArray joined = merged_from(swap_axes(results[0], 1, 2), 2);
  results[0] = precision.finish(swap_axes(linear(joined, precision.widen(call[6]), {}), 1, 2));
  return results;
}

/// tArgs[0] is the probability of keeping an element. It acts whether or not a graph is training.
NDArray drop(OpCall& call, bool rescales) {
  const double kept = call.t(0);
  require_fraction("a probability", kept);
  const NDArray keep = bernoulli(call[0].shape(), number(kept), DType::kBool, call.stream());
  return keep_scaled(call[0], keep, rescales && kept > 0 ? 1 / kept : 1);
}

/// libnd4j reads k from a second input or from iArgs[0], and passes over one further iArg. Unless
/// bArgs[0] is true, the elements stay in their order.
Arrays largest(OpCall& call) {
  call.gives({call.dtype_of(0), DType::kInt64});
  call.i(1, 0);
  const int64_t k = call.has(1) ? call.integer_in(1) : call.i(0);
  NDArray indices = call_many("top_k", {call[0], k})[1];
  if (!call.b(0, true)) indices = sort(indices, -1);
  return {take_along_axis(call[0], indices, -1), astype(indices, DType::kInt64)};
}

constexpr Row kRows[] = {
    {"xw_plus_b", plain_dense, kFloats},
    {"relu_layer", rectified_dense, kFloats},
    {"biasadd", add_bias},
    {"batchnorm", batch_normalize, kFloats},
    {"layer_norm", layer_normalize, kFloats},
    {"lrn", local_response, kFloats},
    {"dot_product_attention", dot_product_attention, kFloats},
    {"multi_head_dot_product_attention", multi_head_attention, kFloats},
    {"dropout", [](OpCall& call) { return drop(call, false); }, kFloats | kRandom},
    {"dropout_inverted", [](OpCall& call) { return drop(call, true); }, kFloats | kRandom},
    {"top_k", largest},
};

}  // namespace

Rows layer_rows() { return kRows; }

}  // namespace nd::nd4j
