#include "program/fuse_quantized.h"

#include <algorithm>
#include <cmath>

#include "array/copy.h"
#include "array/elements.h"
#include "kernels/elementwise/arithmetic.h"
#include "kernels/elementwise/rounding.h"
#include "kernels/nn/pointwise.h"
#include "program/integer_layers.h"
#include "program/strides.h"

namespace nd {
namespace {

using Node = Dataflow::Node;
using Operand = Dataflow::Operand;
using Value = Dataflow::Value;
using Numbers = std::vector<double>;

constexpr DType kFloat = DType::kFloat32;
/// So many products of two differences of bytes fit in int32, beside a bias of up to kMaxBias.
constexpr int64_t kMaxDepth = 32'000;
constexpr double kMaxBias = 1 << 24;

bool is_byte(DType dtype) { return is_integer(dtype) && size_of(dtype) == 1; }
/// Within this range no step on levels overflows or underflows.
bool is_scale(double x) { return x > 1e-18 && x < 1e18; }
bool is_level(double x, DType dtype) {
  const double level = x + level_format(dtype, 0).flip;
  return level >= 0 && level <= 255 && level == std::floor(level);
}

/// (levels − zeros) · scales, with a zero point and a scale for each channel.
struct Dequantized {
  Operand levels;
  Numbers zeros;
  Numbers scales;

  kernels::ScaledLevels side() const {
    return {nullptr, static_cast<float>(scales[0]), level_format(levels.dtype, zeros[0])};
  }
};

/// The steps from a float result to its levels.
struct Quantizer {
  uint32_t last;
  DType dtype;
  kernels::ScaledLevels side;
  /// The last step's result, as a view of the float result.
  Layout view;
};

class Fuser {
 public:
  Fuser(Dataflow& flow, uint32_t index, bool runs_once)
      : flow_(flow), node_(flow.nodes[index]), runs_once_(runs_once) {}

  void run() {
    if (node_.outputs.size() != 1 || flow_.output_of(node_).dtype() != kFloat) return;
    if (node_.form.layer == Form::Layer::kProduct) return fuse_product();
    if (node_.form.layer == Form::Layer::kMaximum) return fuse_maximum();
    if (is(&node_, kernels::kAdd)) fuse_sum();
  }

 private:
  bool is(const Node* step, const kernels::Loops& loops) const {
    return step && step->form.kind == Form::Kind::kMap && step->form.loop.loop == loops[kFloat];
  }

  const Node* producer_of(const Operand& x) const {
    if (x.value == Dataflow::kNone) return nullptr;
    const Value& value = flow_.values[x.value];
    if (value.kind != Value::kComputed) return nullptr;
    const Node& step = flow_.nodes[value.producer];
    return step.epoch == node_.epoch && x.dtype == value.array.dtype() ? &step : nullptr;
  }

  const Node* only_reader_of(const Node& step) const {
    const Value& value = flow_.values[step.outputs[0]];
    if (value.is_result || value.users.size() != 1) return nullptr;
    const Node& reader = flow_.nodes[value.users[0]];
    return reader.epoch == node_.epoch ? &reader : nullptr;
  }

  /// A view of an elementwise step's result, as the same view of one of its inputs. Absent if
  /// strides cannot say it.
  Operand through(const Layout& view, const Node& step, size_t input) const {
    const Shape& shape = flow_.output_of(step).shape();
    const auto& [value, dtype, own, _] = step.inputs[input];
    const std::optional<Layout> layout =
        view_of_source(view, {shape, strides_in(shape, own.shape, own.strides), own.offset});
    return layout ? Operand{value, dtype, *layout} : Operand{};
  }

  /// That many values along x's last axis, if x is a constant that varies along no other; or none.
  Numbers constants(Operand x, int64_t count = 1) const {
    // A trace leaves the conversion of many zero points to the program.
    const Node* const step = producer_of(x);
    if (step && step->form.kind == Form::Kind::kConvert && x.dtype == kFloat &&
        is_byte(step->inputs[0].dtype)) {
      x = through(x.layout, *step, 0);
    }
    if (x.value == Dataflow::kNone) return {};
    const Value& value = flow_.values[x.value];
    const bool is_settled = runs_once_ && value.kind == Value::kCapture;
    if ((value.kind != Value::kConstant && !is_settled) || value.is_written) return {};
    Dims strides = Dims{0} + strides_in(x.layout.shape, x.layout.shape, x.layout.strides);
    const int64_t stride = count > 1 ? std::exchange(strides.back(), 0) : 0;
    if (std::ranges::any_of(strides, [](int64_t each) { return each != 0; })) return {};
    if (stride != 0 && x.layout.shape.back() != count) return {};
    x.layout = {{count}, {stride}, x.layout.offset};
    return to_doubles(flow_.elements_of(x));
  }

  /// NaN unless x is one constant.
  double constant(const Operand& x) const {
    const Numbers values = constants(x);
    return values.empty() ? NAN : values[0];
  }

  std::optional<Dequantized> dequantized(Operand x, int64_t channels = 1) const {
    const Node* step = producer_of(x);
    if (!is(step, kernels::kMultiply)) return {};
    Dequantized found{.scales = constants(through(x.layout, *step, 1), channels)};
    found.zeros.resize(found.scales.size());
    x = through(x.layout, *step, 0);
    step = producer_of(x);
    if (is(step, kernels::kSubtract)) {
      found.zeros = constants(through(x.layout, *step, 1), channels);
      x = through(x.layout, *step, 0);
      step = producer_of(x);
    }
    if (!step || !step->primitive.traits().dequantizes) return {};
    x = through(x.layout, *step, 0);
    if (x.value == Dataflow::kNone || found.scales.empty() || found.zeros.empty()) return {};
    for (size_t i = 0; i < found.scales.size(); ++i) {
      if (!is_scale(found.scales[i]) || !is_level(found.zeros[i], x.dtype)) return {};
    }
    // The layer before may have its result in another order, which a copy restores.
    step = producer_of(x);
    const bool is_copy = step && step->form.kind == Form::Kind::kConvert;
    found.levels = is_copy && step->inputs[0].dtype == x.dtype ? through(x.layout, *step, 0) : x;
    if (found.levels.value == Dataflow::kNone) found.levels = x;
    return found;
  }

  /// Follows a step's result through clips, a division, rounding and a zero point, to bytes.
  std::optional<Quantizer> quantizer_after(const Node& first) const {
    const Node* step = &first;
    Layout view = layout_of(flow_.output_of(first));
    const auto advance = [&] {
      const Node* const next = only_reader_of(*step);
      std::optional<Layout> direct;
      if (next && next->outputs.size() == 1 && next->inputs[0].value == step->outputs[0] &&
          next->inputs[0].layout.shape == flow_.output_of(*next).shape()) {
        direct = view_of_source(next->inputs[0].layout, view);
      }
      step = direct ? next : nullptr;
      if (direct) view = *direct;
    };
    double bounds[] = {-INFINITY, INFINITY};
    for (advance();; advance()) {
      const bool clips = is(step, kernels::kClip);
      const bool raises = is(step, kernels::kMaximum);
      const bool lowers = is(step, kernels::kMinimum);
      if (!clips && !raises && !lowers && !is(step, kernels::kRelu)) break;
      const double low = clips || raises ? constant(step->inputs[1]) : lowers ? -INFINITY : 0;
      const double high = clips || lowers ? constant(step->inputs.back()) : INFINITY;
      if (std::isnan(low) || std::isnan(high)) return {};
      for (double& bound : bounds) bound = std::min(std::max(bound, low), high);
    }
    if (!is(step, kernels::kDivide)) return {};
    const auto scale = static_cast<float>(constant(step->inputs[1]));
    advance();
    if (!is_scale(scale) || !is(step, kernels::kRint)) return {};
    advance();
    double zero = 0;
    if (is(step, kernels::kAdd)) {
      zero = constant(step->inputs[1]);
      advance();
    }
    if (!step || step->form.kind != Form::Kind::kConvert) return {};
    const DType dtype = flow_.output_of(*step).dtype();
    if (!is_byte(dtype) || !is_level(zero, dtype)) return {};
    kernels::LevelFormat format = level_format(dtype, zero);
    const auto level_of = [&](double bound) {
      const float level = std::rint(static_cast<float>(bound) / scale) + format.zero;
      return static_cast<uint8_t>(std::clamp(level, 0.0F, 255.0F));
    };
    format.low = level_of(bounds[0]);
    format.high = level_of(bounds[1]);
    return Quantizer{
        static_cast<uint32_t>(step - flow_.nodes.data()), dtype, {nullptr, scale, format}, view};
  }

  Operand add_constant(const Numbers& values, DType dtype) {
    const NDArray wide = NDArray::empty(DType::kFloat64, {std::ssize(values)});
    std::ranges::copy(values, wide.data<double>());
    const NDArray x = copy_elements(wide, dtype);
    x.buffer()->stop_counting();
    flow_.values.push_back({Value::kConstant, x});
    return flow_.whole(flow_.values.size() - 1);
  }

  /// The node now gives levels, of which the quantiser's last step is only a copy.
  void replace(const Primitive& primitive, std::vector<Operand> inputs, const Quantizer* end) {
    node_.primitive = primitive.owned();
    node_.form = {Form::Kind::kStrided};
    node_.inputs = std::move(inputs);
    if (!end) return;
    node_.outputs = {flow_.add_computed(primitive.infer_one(node_.input_headers()))};
    flow_.values.back().producer = &node_ - flow_.nodes.data();
    Node& copy = flow_.nodes[end->last];
    copy.primitive = Primitive(Convert{end->dtype}).owned();
    copy.inputs = {{node_.outputs[0], end->dtype, end->view}};
    node_.origins.push_back(copy.origins[0]);
  }

  kernels::Window window() const {
    kernels::Window window;
    std::ranges::copy(node_.form.window, window.axes);
    return window;
  }

  void fuse_product() {
    const Shape shape = flow_.output_of(node_).shape();
    const int64_t channels = shape.back();
    const std::optional<Dequantized> x = dequantized(node_.inputs[0]);
    const std::optional<Dequantized> w = x ? dequantized(node_.inputs[1], channels) : x;
    if (!x || !w || w->levels.size() / channels > kMaxDepth) return;

    Numbers bias(channels);
    std::optional<Quantizer> end = quantizer_after(node_);
    const Node* const next = only_reader_of(node_);
    if (node_.inputs.size() > 2) {
      bias = constants(node_.inputs[2], channels);
    } else if (is(next, kernels::kAdd) && flow_.output_of(*next).shape() == shape &&
               next->inputs[0].value == node_.outputs[0] &&
               next->inputs[0].layout.strides == contiguous_strides(shape)) {
      const Numbers added = constants(next->inputs[1], channels);
      if (!added.empty()) end = quantizer_after(*next);
      if (end) bias = added;
    }
    if (bias.empty()) return;

    const float unit = end ? end->side.scale : 1;
    Numbers factors(channels);
    Numbers shifts(channels);
    for (int64_t i = 0; i < channels; ++i) {
      const auto step = static_cast<float>(x->scales[0] * w->scales[i]);
      factors[i] = step / unit;
      if (!std::isfinite(bias[i] / unit + factors[i])) return;
      // A bias that was dequantised from int32 is added as that integer, and so exactly.
      const double steps = bias[i] / step;
      const double whole = std::rint(steps);
      const bool is_whole =
          std::abs(whole) < kMaxBias && std::abs(steps - whole) <= std::abs(whole) * 0x1p-22;
      shifts[i] = is_whole ? 0 : bias[i] / unit;
      bias[i] = is_whole ? whole : 0;
    }
    IntegerConvolve product{window(), {end ? end->dtype : kFloat, shape}};
    if (node_.form.window.empty()) product.window = window_of_rows(element_count(shape) / channels);
    std::vector<Operand> inputs(IntegerConvolve::kCount);
    inputs[IntegerConvolve::kX] = x->levels;
    inputs[IntegerConvolve::kXZero] = add_constant(x->zeros, DType::kInt32);
    inputs[IntegerConvolve::kWeights] = w->levels;
    inputs[IntegerConvolve::kWeightZero] = add_constant(w->zeros, DType::kInt32);
    inputs[IntegerConvolve::kBias] = add_constant(bias, DType::kInt32);
    inputs[IntegerConvolve::kFactor] = add_constant(factors, kFloat);
    inputs[IntegerConvolve::kShift] = add_constant(shifts, kFloat);
    if (end) {
      const auto [flip, zero, low, high] = end->side.format;
      inputs[IntegerConvolve::kYZero] = add_constant({1.0 * zero - flip}, DType::kInt32);
      product.low = low;
      product.high = high;
    }
    replace(product, std::move(inputs), end ? &*end : nullptr);
  }

  void fuse_maximum() {
    const std::optional<Dequantized> x = dequantized(node_.inputs[0]);
    const std::optional<Quantizer> end = x ? quantizer_after(node_) : std::nullopt;
    if (!x || !end) return;
    const kernels::ScaledLevels given = x->side();
    if (given.scale != end->side.scale || given.format != end->side.format) return;
    replace(IntegerMaxPool{window(), {end->dtype, flow_.output_of(node_).shape()}}, {x->levels},
            &*end);
  }

  void fuse_sum() {
    const Layout whole = layout_of(flow_.output_of(node_));
    std::optional<Dequantized> a = dequantized(through(whole, node_, 0));
    std::optional<Dequantized> b = a ? dequantized(through(whole, node_, 1)) : a;
    std::optional<Quantizer> end = b ? quantizer_after(node_) : std::nullopt;
    if (!a || !b || !end) return;
    // The sum keeps the order that its first term has in memory.
    const Dims order = memory_order(a->levels.layout).value_or(Dims::iota(whole.shape.size()));
    for (Layout* layout : {&a->levels.layout, &b->levels.layout}) {
      *layout = {pick(layout->shape, order), pick(layout->strides, order), layout->offset};
    }
    Layout sum = whole;
    const Dims strides = contiguous_strides(a->levels.layout.shape);
    for (size_t i = 0; i < order.size(); ++i) sum.strides[order[i]] = strides[i];
    const std::optional<Layout> view = view_of_source(end->view, sum);
    if (!view) return;
    end->view = *view;
    replace(IntegerAdd{{a->side(), b->side(), end->side}, end->dtype}, {a->levels, b->levels},
            &*end);
  }

  Dataflow& flow_;
  Node& node_;
  bool runs_once_;
};

}  // namespace

void fuse_quantized(Dataflow& flow, bool runs_once) {
  const auto dequantizes = [](const Node& node) { return node.primitive.traits().dequantizes; };
  if (std::ranges::none_of(flow.nodes, dequantizes)) return;
  flow.prune();
  for (uint32_t n = 0; n < flow.nodes.size(); ++n) Fuser(flow, n, runs_once).run();
  flow.prune();
}

}  // namespace nd
