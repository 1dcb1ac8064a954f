#include "program/fuse_epilogues.h"

#include <algorithm>

#include "array/elements.h"
#include "kernels/elementwise/arithmetic.h"
#include "kernels/nn/pointwise.h"
#include "program/epilogue.h"
#include "program/strides.h"

namespace nd {
namespace {

using Node = Dataflow::Node;
using Operand = Dataflow::Operand;

/// The inputs are the product's two, then one for each of `rows`.
struct WithEpilogue {
  struct Row {
    Epilogue::Row row;
    bool negates;
  };

  const Traits& traits;
  Primitive product;
  std::vector<Row> rows;
  double low = -INFINITY;
  double high = INFINITY;
  bool drops_negative_zero = false;

  Type infer(ArraySpan inputs) const { return product.infer_one({inputs.data(), 2}); }
  void eval(ArraySpan inputs, const NDArray& out) const {
    const Shape shape = infer(inputs).shape;
    Epilogue epilogue(out.dtype(), shape.back());
    for (size_t i = 0; i < rows.size(); ++i)
      epilogue.set_row(rows[i].row, inputs[2 + i], rows[i].negates);
    epilogue.set_bounds(low, high, drops_negative_zero);
    product.eval({inputs.data(), 2}, out.view(shape, contiguous_strides(shape)), epilogue);
  }
};

class Fuser {
 public:
  Fuser(const Dataflow& flow, const Node& product)
      : flow_(flow),
        node_(product),
        fused_{product.primitive.traits(), product.primitive},
        channels_(flow.output_of(product).dim(-1)) {
    if (product.inputs.size() > 2) fused_.rows.push_back({Epilogue::kBias, false});
  }

  /// Takes on the only reader of the result so far, or returns false unchanged.
  bool absorb(const Node& step) {
    const NDArray& so_far = flow_.output_of(node_);
    const NDArray& result = flow_.output_of(step);
    if (step.form.kind != Form::Kind::kMap || step.epoch != node_.epoch ||
        result.dtype() != so_far.dtype() || result.size() != so_far.size()) {
      return false;
    }
    size_t main = 0;
    for (size_t i = 0; i < step.inputs.size(); ++i) {
      const Operand& x = step.inputs[i];
      if (x.value == node_.outputs[0]) main = i;
      const bool fits =
          x.value == node_.outputs[0]
              ? x.size() == so_far.size() && coalesced(x.layout).strides == Dims{1}
              : x.dtype == result.dtype() && (x.size() == 1 || is_by_channel(x, result));
      if (!fits) return false;
    }
    const bool is_bounded = fused_.low != -INFINITY || fused_.high != INFINITY;
    if (!bound(step, main) && (is_bounded || !combine(step, main))) return false;
    node_.outputs = step.outputs;
    node_.origins.push_back(step.origins[0]);
    return true;
  }

  uint32_t output() const { return node_.outputs[0]; }

  Node node() const {
    Node result = node_;
    result.primitive = Primitive(fused_).owned();
    result.form = {};
    return result;
  }

 private:
  bool is_by_channel(const Operand& x, const NDArray& result) const {
    return x.size() == channels_ && x.layout.shape.back() == channels_ &&
           result.dim(-1) == channels_;
  }

  bool is(const Node& step, const kernels::Loops& loops) const {
    return step.form.loop.loop == loops[flow_.output_of(step).dtype()];
  }

  bool bound(const Node& step, size_t main) {
    const auto limit = [&](size_t i) {
      const Operand& x = step.inputs[i];
      const bool is_known =
          x.size() == 1 && flow_.values[x.value].kind == Dataflow::Value::kConstant;
      return is_known ? to_doubles(flow_.elements_of(x))[0] : NAN;
    };
    const bool clips = main == 0 && is(step, kernels::kClip);
    const bool raises = is(step, kernels::kMaximum);
    const bool lowers = is(step, kernels::kMinimum);
    if (!clips && !raises && !lowers && !is(step, kernels::kRelu)) return false;
    const double low = clips || raises ? limit(1 - main) : lowers ? -INFINITY : 0;
    const double high = clips ? limit(2) : lowers ? limit(1 - main) : INFINITY;
    // The steps rank -0 below 0, where the kernel leaves a tie alone.
    if (std::isnan(low) || std::isnan(high) || high == 0 || (low == 0 && std::signbit(low))) {
      return false;
    }
    fused_.drops_negative_zero = fused_.drops_negative_zero || low == 0;
    for (double* old : {&fused_.low, &fused_.high}) *old = std::min(std::max(*old, low), high);
    return true;
  }

  bool combine(const Node& step, size_t main) {
    const int used = fused_.rows.empty() ? 0 : fused_.rows.back().row + 1;
    const auto add_row = [&](int row, size_t input, bool negates = false) {
      fused_.rows.push_back({static_cast<Epilogue::Row>(row), negates});
      node_.inputs.push_back(step.inputs[input]);
    };
    const bool has_offset = main == 0 && is(step, kernels::kScaleAndOffset);
    const bool subtracts = main == 0 && is(step, kernels::kSubtract);
    if (has_offset || is(step, kernels::kMultiply)) {
      if (used > Epilogue::kScale) return false;
      add_row(Epilogue::kScale, 1 - main);
      if (has_offset) add_row(Epilogue::kShift, 2);
      return true;
    }
    if ((!subtracts && !is(step, kernels::kAdd)) || used == Epilogue::kRows) return false;
    add_row(used == Epilogue::kScale ? Epilogue::kShift : used, 1 - main, subtracts);
    return true;
  }

  const Dataflow& flow_;
  Node node_;
  WithEpilogue fused_;
  int64_t channels_;
};

}  // namespace

void fuse_epilogues(Dataflow& flow) {
  bool has_fused = false;
  for (uint32_t n = 0; n < flow.nodes.size(); ++n) {
    const Node& product = flow.nodes[n];
    if (!product.form.takes_epilogue ||
        flow.output_of(product).size() <= Dataflow::kMaxTinyElements) {
      continue;
    }
    Fuser fuser(flow, product);
    uint32_t last = n;
    for (;;) {
      const Dataflow::Value& value = flow.values[fuser.output()];
      if (value.is_result || value.users.size() != 1 || !fuser.absorb(flow.nodes[value.users[0]]))
        break;
      last = value.users[0];
    }
    // It takes the place of the last step, by which all its inputs are ready.
    if (last != n) flow.nodes[last] = fuser.node();
    has_fused = has_fused || last != n;
  }
  if (has_fused) flow.prune();
}

}  // namespace nd
