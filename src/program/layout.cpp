#include "program/layout.h"

#include <algorithm>
#include <cstdlib>

#include "array/copy.h"
#include "program/strides.h"

namespace nd {
namespace {

using Node = Dataflow::Node;
using Operand = Dataflow::Operand;

class LayoutPass {
 public:
  explicit LayoutPass(Dataflow& flow) : flow_(flow) {}

  void run() {
    std::vector<Node> given = std::exchange(flow_.nodes, {});
    flow_.nodes.reserve(given.size());
    for (Node& node : given) {
      read_through_copies(node);
      if (node.form.kind == Form::Kind::kMap && follow_memory(node)) continue;
      add(std::move(node), false);
    }
    return_sources(flow_.nodes.empty() ? 0 : flow_.nodes.back().epoch);
  }

 private:
  struct Copy {
    Operand source;  // broadcast to the copy's shape
    uint32_t epoch;
    bool is_own;  // whether this pass made it
  };

  void add(Node node, bool is_own) {
    if (node.form.kind == Form::Kind::kConvert) {
      const Dataflow::Value& copy = flow_.values[node.outputs[0]];
      Operand source = node.inputs[0];
      const Shape& shape = copy.array.shape();
      source.layout = {shape, strides_in(shape, source.layout.shape, source.layout.strides),
                       source.layout.offset};
      source.is_weak = false;
      if (source.dtype == copy.array.dtype() && !copy.is_written) {
        copies_[node.outputs[0]] = {source, node.epoch, is_own};
      }
    }
    flow_.nodes.push_back(std::move(node));
  }

  const Copy* copy_behind(const Operand& operand, uint32_t epoch) const {
    const auto found = copies_.find(operand.value);
    return found != copies_.end() && found->second.epoch == epoch ? &found->second : nullptr;
  }

  /// Whether it has the same bytes as a value of the program's own.
  bool is_plain(const Copy& copy) const {
    const Dataflow::Value& source = flow_.values[copy.source.value];
    const Dims strides = coalesced(copy.source.layout).strides;
    return source.kind == Dataflow::Value::kComputed && source.array.size() == copy.source.size() &&
           source.array.dtype() == copy.source.dtype && (strides.empty() || strides == Dims{1});
  }

  void read_through_copies(Node& node) {
    for (Operand& input : node.inputs) {
      const auto found = copies_.find(input.value);
      if (found == copies_.end() || !is_plain(found->second)) continue;
      const uint32_t source = found->second.source.value;
      if (!flow_.values[source].is_written) input.value = source;
    }
    if (node.form.kind == Form::Kind::kOpaque) return;
    bool has_changed = false;
    for (Operand& input : node.inputs) {
      const Copy* const copy = copy_behind(input, node.epoch);
      if (!copy) continue;
      const std::optional<Layout> direct = view_of_source(input.layout, copy->source.layout);
      if (!direct) continue;
      // A copy transposes in tiles, which is quicker than its readers would.
      const Dims strides = coalesced(*direct).strides;
      const bool is_scattered = !strides.empty() && std::abs(strides.back()) > 1;
      if (is_scattered && !copy->is_own) continue;
      input = {copy->source.value, input.dtype, *direct};
      has_changed = true;
    }
    if (has_changed) node.form = node.primitive.form(node.input_headers());
  }

  /// Replaces a map by one in another order, and a copy of that into the order asked for.
  bool follow_memory(Node& node) {
    const uint32_t output = node.outputs[0];
    const Type type = type_of(flow_.values[output].array);
    if (element_count(type.shape) <= Dataflow::kMaxTinyElements) return false;
    const Operand* lead = nullptr;
    const auto is_computed = [&](const Operand& x) {
      return flow_.values[x.value].kind == Dataflow::Value::kComputed;
    };
    for (const Operand& x : node.inputs) {
      if (x.layout.shape != type.shape) continue;
      if (!lead || (is_computed(x) && (!is_computed(*lead) || x.value > lead->value))) lead = &x;
    }
    const std::optional<Dims> order = lead ? memory_order(lead->layout) : std::nullopt;
    if (!order) return false;

    for (Operand& x : node.inputs) {
      const Shape own = Shape::filled(order->size() - x.layout.shape.size(), 1) + x.layout.shape;
      x.layout.strides = pick(strides_in(type.shape, x.layout.shape, x.layout.strides), *order);
      x.layout.shape = pick(own, *order);
    }
    node.outputs[0] = flow_.add_computed({type.dtype, pick(type.shape, *order)});
    Operand reordered = flow_.whole(node.outputs[0]);
    const Dims strides = reordered.layout.strides;
    for (size_t i = 0; i < order->size(); ++i) reordered.layout.strides[(*order)[i]] = strides[i];
    reordered.layout.shape = type.shape;
    Node copy{Primitive(Convert{type.dtype}).owned(),
              {Form::Kind::kConvert},
              {reordered},
              {output},
              node.origins,
              node.epoch};
    flow_.nodes.push_back(std::move(node));
    add(std::move(copy), true);
    return true;
  }

  /// A result that is a plain copy of a value that no other result shows can be that value.
  void return_sources(uint32_t epoch) {
    std::unordered_map<uint32_t, uint32_t> standing_for;
    for (const Operand& result : flow_.results) standing_for[result.value] = result.value;
    for (Operand& result : flow_.results) {
      const Copy* const copy = copy_behind(result, epoch);
      if (!copy || !is_plain(*copy)) continue;
      if (standing_for.try_emplace(copy->source.value, result.value).first->second ==
          result.value) {
        result.value = copy->source.value;
      }
    }
  }

  Dataflow& flow_;
  std::unordered_map<uint32_t, Copy> copies_;
};

}  // namespace

void choose_layouts(Dataflow& flow) { LayoutPass(flow).run(); }

}  // namespace nd
