#include "graph/quantize.h"

#include <algorithm>

#include "array/elements.h"
#include "graph/weight_uses.h"
#include "kernels/narrow/block_coding.h"
#include "kernels/value_range.h"
#include "ops/block_weights.h"
#include "primitives/convert.h"

namespace nd {
namespace {

constexpr int64_t kMinWeights = 1024;
constexpr uint8_t kLayerUses = kSummedAlongRows | kSummedAlongColumns | kLookedUp | kFilter;

/// Whether it has no NaN, and its largest magnitude is within those bounds, or zero.
bool has_range_within(const NDArray& x, double least, double most) {
  const kernels::ValueRange range = kernels::value_range(x.strided());
  const double largest = std::max(-range.lowest, range.highest);
  return !range.has_nan && largest <= most && (largest >= least || largest == 0);
}

class Quantizer {
 public:
  Quantizer(const Graph& source, Graph& target)
      : source_(source), target_(target), uses_(weight_uses(source)) {
    for (uint32_t n = 0; n < uses_.size(); ++n) {
      if (is_weight(n)) total_ += source.value_at({n}).size();
    }
  }

  /// Nothing if the node stays as it is.
  std::optional<uint32_t> stand_in(uint32_t n, int64_t bits) {
    if (!is_weight(n)) return std::nullopt;
    const Node& node = source_.nodes()[n];
    const NDArray& x = node.outputs[0];
    if (bits != 16) return add_blocks(node, uses_[n], is_sensitive(x, uses_[n]) ? 8 : bits);
    if (is_half(x.dtype()) || !has_range_within(x, 0x1p-12, 65504)) return std::nullopt;
    std::vector<NodeArgument> arguments(3);
    add_part(node, "/float16", copy_elements(x, DType::kFloat16), arguments[0]);
    arguments[1].literal = x.dtype();
    arguments[2].literal = true;
    return add_widening(node, "astype", arguments);
  }

 private:
  bool is_weight(uint32_t n) const {
    const Node& node = source_.nodes()[n];
    if (!source_.can_be_variable(n) || uses_[n] == 0) return false;
    // Adapters stay floats, so that they can still be trained and merged.
    if (node.name.find(".lora_") != std::string::npos) return false;
    const NDArray& x = node.outputs[0];
    if (x.ndim() < 2 || x.size() < kMinWeights) return false;
    const bool is_in_layer = (uses_[n] & kLayerUses) != 0;
    if (is_in_layer && (uses_[n] & kLeftFactor) == 0) return true;
    // A bias may have several axes too, but only one that is long.
    const auto long_axes =
        std::ranges::count_if(x.shape(), [](int64_t size) { return size >= 32; });
    return (node.is_weight || node.kind == Node::Kind::kVariable) && (is_in_layer || long_axes > 1);
  }

  /// Recurrent weights and others of unknown use; a product onto a vocabulary, whose errors go
  /// straight into the logits; and where they are little of the whole, short tables, such as those
  /// of positions, and small filters, such as a network's first.
  bool is_sensitive(const NDArray& x, uint8_t uses) const {
    if ((uses & kLayerUses) == 0) return true;
    const int64_t outputs = x.dim((uses & kSummedAlongColumns) != 0 ? -1 : 0);
    const bool is_summed = (uses & (kSummedAlongRows | kSummedAlongColumns)) != 0;
    if (is_summed && outputs >= std::max<int64_t>(16384, 16 * (x.size() / outputs))) return true;
    const bool is_short = (uses & kLookedUp) != 0 && x.dim(0) <= 4096;
    return (is_short || ((uses & kFilter) != 0 && x.size() < 16384)) && x.size() < total_ / 16;
  }

  std::optional<uint32_t> add_blocks(const Node& node, uint8_t uses, int64_t bits) {
    const NDArray x = packed(node.outputs[0]);
    // A filter's outputs are at the end that is not its window.
    const bool transposed = (uses & kFilter) != 0
                                ? x.dim(0) < x.dim(-1)
                                : (uses & (kSummedAlongColumns | kLookedUp)) == kSummedAlongColumns;
    const int64_t n = x.dim(transposed ? -1 : 0);
    const int64_t k = x.size() / n;
    if (k < ((uses & kFilter) != 0 ? 32 : 16) || !has_range_within(x, 1e-30, 1e30))
      return std::nullopt;
    const int64_t block = block_for(k, bits == 8 ? kernels::kMaxEncodedBlock : 128 / bits);
    const int64_t blocks = (k + block - 1) / block;
    const NDArray levels = filled({n, blocks, block / 8 * bits}, 0.0, DType::kUInt8);
    const NDArray scales = NDArray::empty(DType::kFloat32, {n, blocks});
    const NDArray zeros = filled({n, (blocks * bits + 7) / 8}, 0.0, DType::kUInt8);
    if (bytes_of(levels) + bytes_of(scales) + bytes_of(zeros) >= bytes_of(x)) return std::nullopt;

    constexpr int64_t kRowsAtOnce = 64;
    NDArray rows;
    for (int64_t j = 0; j < n; ++j) {
      if (j % kRowsAtOnce == 0) {
        const Shape shape{std::min(kRowsAtOnce, n - j), k};
        rows = packed(x.view(shape, transposed ? Dims{1, n} : Dims{k, 1}, transposed ? j : j * k),
                      DType::kFloat32);
      }
      kernels::encode_column(k, rows.data<float>() + j % kRowsAtOnce * k, bits, block,
                             levels.data<uint8_t>() + j * levels.strides()[0],
                             scales.data<float>() + j * blocks,
                             zeros.data<uint8_t>() + j * zeros.dim(1));
    }
    std::vector<NodeArgument> arguments(8);
    add_part(node, "/levels", levels, arguments[0]);
    add_part(node, "/scales", scales, arguments[1]);
    add_part(node, "/zeros", zeros, arguments[2]);
    arguments[3].literal = bits;
    arguments[4].literal = block;
    arguments[5].literal = x.shape();
    arguments[6].literal = transposed;
    arguments[7].literal = x.dtype();
    return add_widening(node, kBlockWeightsOp, arguments);
  }

  void add_part(const Node& node, const char* suffix, const NDArray& value,
                NodeArgument& argument) {
    std::string name = node.name + suffix;
    while (source_.has_name(name) || target_.has_name(name)) name += '_';
    argument.edges.push_back(target_.add_constant(name, value));
  }

  uint32_t add_widening(const Node& node, std::string_view op,
                        std::vector<NodeArgument>& arguments) {
    return target_.add_op(node.name, find_op(op), std::move(arguments)).node;
  }

  const Graph& source_;
  Graph& target_;
  std::vector<uint8_t> uses_;
  int64_t total_ = 0;  // of the weights' elements
};

}  // namespace

void quantize_weights(const Graph& source, int64_t bits, Graph& target) {
  Quantizer quantizer(source, target);
  std::vector<std::optional<uint32_t>> stand_ins(source.nodes().size());
  for (uint32_t n = 0; n < stand_ins.size(); ++n) stand_ins[n] = quantizer.stand_in(n, bits);
  target.append(source, stand_ins);
}

}  // namespace nd
