#include "program/fuse_attention.h"

#include <algorithm>

#include "array/elements.h"
#include "kernels/elementwise/arithmetic.h"
#include "kernels/elementwise/bits.h"
#include "kernels/elementwise/comparison.h"
#include "program/fused_attention.h"
#include "program/strides.h"

namespace nd {
namespace {

using Kind = Form::Kind;
using Node = Dataflow::Node;
using Operand = Dataflow::Operand;
using Part = Form::Part;
using Value = Dataflow::Value;

constexpr DType kFloat = DType::kFloat32;

bool is(const Node& node, const kernels::Loops& loops) {
  return node.form.kind == Kind::kMap && node.form.loop.loop == loops[kFloat];
}

Operand transposed(Operand x) {
  for (Dims* dims : {&x.layout.shape, &x.layout.strides})
    std::swap((*dims)[dims->size() - 2], dims->back());
  return x;
}

/// One match, from its softmax outwards. The scores may be reshaped between steps, so each input is
/// first seen in the shape of its own step, and then in that of the first product.
class Match {
 public:
  Match(const Dataflow& flow, const Node& softmax) : flow_(flow), softmax_(softmax) {}

  /// The index of the last product, which `node()` replaces.
  std::optional<uint32_t> find() {
    fused_.rule.blind = softmax_.form.part == Part::kMaskedSoftmax ? kernels::BlindQuery::kZeros
                                                                   : kernels::BlindQuery::kNaN;
    const std::optional<uint32_t> last = find_last_product();
    if (!last || !find_steps(softmax_.inputs[0])) return std::nullopt;
    const Node& product = flow_.nodes[*last];
    const Shape& result = flow_.output_of(product).shape();
    const Shape leading = result.first(result.size() - 2);
    const Shape& weights = product.inputs[0].layout.shape;
    if (weights.back() != scores_.back() ||
        softmax_.inputs[0].layout.shape.back() != scores_.back() ||
        weights[weights.size() - 2] != scores_[scores_.size() - 2] ||
        element_count(leading) != element_count(leading_)) {
      return std::nullopt;
    }
    inputs_[2] = stretched(product.inputs[1], leading);
    if (!reshape(inputs_[2], leading_) ||
        !FusedAttention::suits(inputs_[1].layout.shape, inputs_[2].layout.shape)) {
      return std::nullopt;
    }
    read_through(1);
    read_through(2);
    origins_.push_back(product.origins[0]);
    const bool is_safe =
        inputs_.size() <= 3 + kernels::AttentionRule::kMaxOperands && first_epoch_ == product.epoch;
    return is_safe ? last : std::nullopt;
  }

  Node node(const Node& product) const {
    return {Primitive(fused_).owned(), {Kind::kStrided}, inputs_,
            product.outputs,           origins_,         product.epoch};
  }

 private:
  /// Whether it shows all of a float32 result in order, which nothing outside the program sees.
  bool is_private(const Operand& x) const {
    const Value& value = flow_.values[x.value];
    return value.kind == Value::kComputed && !value.is_result && x.dtype == kFloat &&
           x.size() == value.array.size() && coalesced(x.layout).strides == Dims{1};
  }

  const Node& producer(const Operand& x) const {
    return flow_.nodes[flow_.values[x.value].producer];
  }

  /// With its matrices broadcast over those leading axes.
  static Operand stretched(Operand x, const Shape& leading) {
    const Layout& own = x.layout;
    const Shape shape = leading + own.shape.from(own.shape.size() - 2);
    x.layout = {shape, strides_in(shape, own.shape, own.strides), own.offset};
    return x;
  }

  /// Shows x as that view shows a contiguous copy of it, if strides can.
  static bool view_as(Operand& x, const Layout& view) {
    const std::optional<Layout> direct = view_of_source(view, x.layout);
    if (direct) x.layout = *direct;
    return direct.has_value();
  }

  /// Gives it other leading axes, if strides can.
  static bool reshape(Operand& x, const Shape& leading) {
    const Shape shape = leading + x.layout.shape.from(x.layout.shape.size() - 2);
    return shape == x.layout.shape || view_as(x, {shape, contiguous_strides(shape)});
  }

  std::optional<uint32_t> find_last_product() {
    uint32_t weights = softmax_.outputs[0];
    // PyTorch's exporter gives zeros for a query that sees nothing, with where(isnan(p), 0, p).
    if (const std::vector<uint32_t>& users = flow_.values[weights].users; users.size() == 2) {
      const Node& test = flow_.nodes[users[0]];
      const Node& choice = flow_.nodes[users[1]];
      if (!is(test, kernels::kIsNaN) || !is(choice, kernels::kWhere) ||
          !is_private(test.inputs[0]) || !is_private(choice.inputs[2]) ||
          choice.inputs[2].value != weights || choice.inputs[0].value != test.outputs[0] ||
          coalesced(choice.inputs[0].layout).strides != Dims{1} || !is_zero(choice.inputs[1])) {
        return std::nullopt;
      }
      fused_.rule.blind = kernels::BlindQuery::kZerosForNaN;
      weights = choice.outputs[0];
    }
    const std::vector<uint32_t>& users = flow_.values[weights].users;
    if (users.size() != 1) return std::nullopt;
    const Node& product = flow_.nodes[users[0]];
    const bool fits = product.form.part == Part::kProduct && product.inputs[0].value == weights &&
                      is_private(product.inputs[0]) &&
                      product.inputs[0].size() == softmax_.inputs[0].size();
    return fits ? std::optional(users[0]) : std::nullopt;
  }

  bool is_zero(const Operand& x) const {
    return x.size() == 1 && flow_.values[x.value].kind == Value::kConstant &&
           to_doubles(flow_.elements_of(x))[0] == 0;
  }

  /// Goes back from the scores to the first product, and takes the steps between in their order.
  bool find_steps(const Operand& scores, size_t depth = 0) {
    constexpr size_t kMaxSteps = 6;
    if (depth > kMaxSteps || !is_private(scores) || flow_.values[scores.value].users.size() != 1)
      return false;
    const Node& step = producer(scores);
    const Shape& shape = flow_.output_of(step).shape();
    if (step.form.part == Part::kProduct) {
      scores_ = shape;
      leading_ = shape.first(shape.size() - 2);
      first_epoch_ = step.epoch;
      inputs_ = {stretched(step.inputs[0], leading_),
                 transposed(stretched(step.inputs[1], leading_)), Operand()};
      fused_.rule.steps.clear();
      origins_ = step.origins;
      return true;
    }
    if (step.form.kind != Kind::kMap || step.form.loop.output != kFloat) return false;
    for (size_t i = 0; i < step.inputs.size(); ++i) {
      const Operand& x = step.inputs[i];
      if (x.size() == scores.size() && find_steps(x, depth + 1)) return add_step(step, i, shape);
    }
    return false;
  }

  bool add_step(const Node& step, size_t main, const Shape& shape) {
    kernels::ScoreStep added{step.form.loop.loop};
    for (size_t i = 0; i < step.inputs.size(); ++i) {
      Operand x = step.inputs[i];
      if (x.dtype != step.form.loop.inputs[i] || size_of(x.dtype) > size_of(kFloat)) return false;
      if (i == main) continue;
      x.layout = {shape, strides_in(shape, x.layout.shape, x.layout.strides), x.layout.offset};
      const bool has_rows =
          shape.size() >= 2 && shape.from(shape.size() - 2) == scores_.from(scores_.size() - 2);
      if (!has_rows || !(reshape(x, leading_) || regroup(shape.first(shape.size() - 2))))
        return false;
      added.inputs[i] = inputs_.size() - 3;
      inputs_.push_back(x);
    }
    fused_.rule.steps.push_back(added);
    origins_.push_back(step.origins[0]);
    return true;
  }

  /// Gives all inputs those leading axes, or changes nothing.
  bool regroup(const Shape& leading) {
    std::vector<Operand> inputs = inputs_;
    for (Operand& input : inputs) {
      if (input.value != Dataflow::kNone && !reshape(input, leading)) return false;
    }
    inputs_ = std::move(inputs);
    leading_ = leading;
    return true;
  }

  /// Exporters scale the keys, and copy each head of keys and values for the queries that share it.
  /// Either would pass over a whole cache for each token.
  void read_through(size_t index) {
    const Operand x = inputs_[index];
    if (flow_.values[x.value].kind != Value::kComputed || producer(x).epoch != first_epoch_) return;
    const Node& step = producer(x);
    const bool scales = index == 1 && is(step, kernels::kMultiply) && step.inputs[1].size() == 1 &&
                        step.inputs[1].dtype == kFloat;
    if ((!scales && step.form.kind != Kind::kConvert) || step.inputs[0].dtype != kFloat) return;
    const Shape& shape = flow_.output_of(step).shape();
    Operand source = step.inputs[0];
    source.layout = {shape, strides_in(shape, source.layout.shape, source.layout.strides),
                     source.layout.offset};
    if (!view_of_source(x.layout, source.layout) && !split_heads(source.layout)) return;
    if (!view_as(source, inputs_[index].layout)) return;
    inputs_[index] = source;
    if (scales) {
      Operand factor = step.inputs[1];
      const Shape all = leading_ + scores_.from(scores_.size() - 2);
      factor.layout = {all, Dims::filled(all.size(), 0), factor.layout.offset};
      const auto place = static_cast<uint8_t>(inputs_.size() - 3);
      fused_.rule.steps.insert(fused_.rule.steps.begin(),
                               {step.form.loop.loop, {kernels::ScoreStep::kScores, place, place}});
      inputs_.push_back(factor);
    }
    read_through(index);
  }

  /// Splits the last leading axis into groups of as many heads as the source repeats.
  bool split_heads(const Layout& source) {
    const size_t repeated = source.shape.size() - 3;
    if (source.shape.size() < 4 || source.strides[repeated] != 0 || leading_.empty() ||
        leading_.back() % source.shape[repeated] != 0) {
      return false;
    }
    Shape leading = leading_;
    leading.back() /= source.shape[repeated];
    leading.push_back(source.shape[repeated]);
    return regroup(leading);
  }

  const Dataflow& flow_;
  const Node& softmax_;
  FusedAttention fused_;
  /// The shape of the first product, and the leading axes that all inputs have now.
  Shape scores_;
  Shape leading_;
  uint32_t first_epoch_ = 0;
  std::vector<Operand> inputs_;
  std::vector<Dataflow::Origin> origins_;
};

}  // namespace

void fuse_attention(Dataflow& flow) {
  const auto is_softmax = [](const Node& node) { return node.form.part >= Part::kSoftmax; };
  if (std::ranges::none_of(flow.nodes, is_softmax)) return;
  flow.prune();
  bool has_fused = false;
  for (size_t n = 0; n < flow.nodes.size(); ++n) {
    if (!is_softmax(flow.nodes[n])) continue;
    Match match(flow, flow.nodes[n]);
    const std::optional<uint32_t> last = match.find();
    if (last) flow.nodes[*last] = match.node(flow.nodes[*last]);
    has_fused = has_fused || last;
  }
  if (has_fused) flow.prune();
}

}  // namespace nd
