#include "graph/narrow_constants.h"

#include <bit>

#include "array/elements.h"
#include "graph/executor.h"
#include "graph/weight_uses.h"
#include "kernels/narrow/block_coding.h"
#include "ops/block_weights.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

constexpr DType kFloat = DType::kFloat32;
/// Smaller weights take little room as floats, and are quicker so.
constexpr int64_t kMinWeights = 16384;

/// Levels of a byte each, put into blocks. Null if their scales vary within a row, but not by
/// blocks that the kernels take.
NDArray from_levels(const Arguments& arguments, int64_t bits, bool transposed) {
  const auto as_rows = [&](const NDArray& x) { return transposed ? swap_axes(x, 0, 1) : x; };
  const NDArray given = as_rows(arguments.array(0));
  const NDArray scale = arguments.array(1);
  const NDArray zero = arguments.array(2);
  if (size_of(given.dtype()) != 1 || !is_integer(given.dtype()) || scale.dtype() != kFloat)
    return {};
  const int64_t n = given.dim(0);
  const int64_t k = given.dim(1);
  // The block size follows the axis, in both ops.
  const size_t axis = arguments.schema().index_of("axis");
  const bool is_uniform = scale.size() == 1 && (!zero || zero.size() == 1);
  const int64_t own_block = is_uniform ? 0 : arguments.integer(axis + 1);
  const bool varies_along_rows = (arguments.integer(axis) % 2 == 0) == transposed;
  const bool has_blocks = own_block >= 16 && std::has_single_bit(static_cast<uint64_t>(own_block));
  if (!is_uniform && (varies_along_rows ? !has_blocks || own_block > k : own_block != 0)) return {};

  const int64_t block = has_blocks ? own_block : block_for(k, 256);
  const int64_t blocks = (k + block - 1) / block;
  const auto by_block = [&](const NDArray& x) {
    const NDArray each = has_blocks && x.size() != 1 ? as_rows(x) : reshape(x, {x.size(), 1});
    NDArray all = filled({n, blocks}, each, kFloat);
    all.buffer()->stop_counting();
    return all;
  };
  const int offset = given.dtype() == DType::kInt8 ? 1 << (bits - 1) : 0;
  const NDArray zeros = zero ? astype(zero, kFloat) : scalar(0, kFloat);
  const BlockRows rows{filled({n, blocks, block / 8 * bits}, 0.0, DType::kUInt8),
                       by_block(scale),
                       zero || offset == 0 ? by_block(zeros + offset) : NDArray(),
                       {bits, block},
                       k};
  rows.levels.buffer()->stop_counting();
  const NDArray levels = packed(given);
  for (int64_t j = 0; j < n; ++j) {
    kernels::pack_levels(k, levels.data<uint8_t>() + j * k, offset, bits,
                         rows.levels.data<uint8_t>() + j * rows.levels.strides()[0]);
  }
  return as_rows(narrow_weights(rows, kFloat));
}

}  // namespace

NDArray NarrowConstants::fold(uint32_t n) {
  const Node& node = graph_.nodes()[n];
  if (node.kind != Node::Kind::kOp || node.outputs.size() != 1) return {};
  const NDArray& type = node.outputs[0];
  if (!type || !type.has_rank() || type.size() < int64_t{Buffer::kLargeBytes}) return {};
  const bool has_blocks = node.op->name() == kBlockWeightsOp;
  const bool is_cast = runs_one_of(node, " astype onnx.Cast tf.Cast ");
  if (!has_blocks) {
    if (!is_cast && !runs_one_of(node, " dequantize onnx.DequantizeLinear ")) return {};
    if (type.dtype() != kFloat || type.ndim() != 2 || type.size() < kMinWeights) return {};
    if (uses_.empty()) uses_ = weight_uses(graph_);
    if (uses_[n] == 0 || (uses_[n] & (kFilter | kOtherUse)) != 0) return {};
  }
  if (node.arguments[0].edges.empty()) return {};

  const std::vector<Value> values = resolve_arguments(node, [&](Edge edge) {
    const NDArray& known = graph_.value_at(edge);
    return known && known.has_data() ? known : execute(graph_, Plan(graph_, {}, {edge}), {})[0];
  });
  const Arguments arguments(node.op->schema(), values);
  if (has_blocks) {
    const BlockWeights weights(arguments);
    return weights.shaped(narrow_weights(weights.rows, weights.dtype));
  }
  if (is_cast) {
    const NDArray x = arguments.array(0);
    return is_half(x.dtype()) && x.is_whole_buffer() ? narrow_weights(x) : NDArray();
  }
  const Node& levels = graph_.nodes()[graph_.source_of(node.arguments[0].edges[0]).node];
  return from_levels(arguments, runs_one_of(levels, " onnx._Int4 ") ? 4 : 8,
                     (uses_[n] & kSummedAlongColumns) != 0);
}

}  // namespace nd
