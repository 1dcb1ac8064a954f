#include "import/tensorflow/saved_model/restore.h"

#include "core/error.h"
#include "import/tensorflow/op_types.h"
#include "import/tensorflow/tensor_proto.h"

namespace nd::tensorflow {
namespace {

constexpr int kMaxCallDepth = 16;

/// What a value of the restore op's graph is: a variable, a saved tensor, or neither.
struct Traced {
  SavedTensor* variable = nullptr;
  SavedTensor tensor;
};

std::vector<std::string_view> strings_at(const Body& body, const NodeInput& input) {
  const NodeDef& node = body.nodes()[body.origin_of(input).source];
  return parse_strings(node.message("value", NodeDef::kTensor).value_or(Message()));
}

class Tracer {
 public:
  Tracer(Importer& importer, const Body& body, int depth)
      : importer_(importer), body_(body), depth_(depth), values_(body.nodes().size()) {}

  void bind(uint32_t node, Traced value) { values_[node] = {value}; }

  void run(uint32_t root) {
    states_.resize(values_.size());
    for (uint32_t n : body_.reach(root, states_)) visit(n);
  }

 private:
  Traced at(const NodeInput& input) const {
    const std::vector<Traced>& values = values_[input.source];
    return !input.is_control && input.output < values.size() ? values[input.output] : Traced();
  }

  void visit(uint32_t n) {
    const NodeDef& node = body_.nodes()[n];
    const std::vector<NodeInput>& inputs = node.inputs;
    if (depth_ > 0) importer_.count_node(node);
    if (node.op == "RestoreV2" && inputs.size() >= 3) {
      const std::vector<std::string_view> keys = strings_at(body_, inputs[1]);
      const std::vector<std::string_view> parts = strings_at(body_, inputs[2]);
      importer_.budget.spend(Budget::kEdgeBytes * (keys.size() + parts.size()));
      for (size_t i = 0; i < keys.size(); ++i) {
        // A tensor leaves out a tail that repeats its last value.
        const std::string_view part = parts.empty() ? "" : parts[std::min(i, parts.size() - 1)];
        values_[n].push_back({nullptr, {keys[i], part}});
      }
    } else if ((node.op == "AssignVariableOp" || node.op == "Assign") && inputs.size() >= 2) {
      if (SavedTensor* variable = at(inputs[0]).variable) *variable = at(inputs[1]).tensor;
    } else if (role_of(node.op) == Role::kCall) {
      call(n);
    } else if (is_a(node, "Identity") || node.op == "IdentityN") {
      for (const NodeInput& input : inputs) values_[n].push_back(at(input));
    }
  }

  void call(uint32_t n) {
    const NodeDef& node = body_.nodes()[n];
    const Function* function = importer_.function_called_by(node);
    if (!function || function->argument_count > node.inputs.size() || depth_ == kMaxCallDepth) {
      fail(ErrorCode::kFormat, in_node(node.name), " is not a valid call");
    }
    importer_.budget.spend(
        Budget::kEdgeBytes *
        (function->body.nodes().size() + function->results.size() + function->effects.size()));
    Tracer inner(importer_, function->body, depth_ + 1);
    for (uint32_t i = 0; i < function->argument_count; ++i) inner.bind(i, at(node.inputs[i]));
    for (const NodeInput& effect : function->effects) inner.run(effect.source);
    for (const NodeInput& result : function->results) {
      inner.run(result.source);
      values_[n].push_back(inner.at(result));
    }
  }

  Importer& importer_;
  const Body& body_;
  int depth_;
  std::vector<std::vector<Traced>> values_;
  std::vector<Body::State> states_;
};

}  // namespace

std::vector<SavedTensor> trace_restore(Importer& importer, std::string_view restore_op) {
  const Body& body = importer.root;
  std::vector<SavedTensor> tensors(body.nodes().size());
  Tracer tracer(importer, body, 0);
  for (uint32_t n = 0; n < tensors.size(); ++n) {
    if (role_of(body.nodes()[n].op) == Role::kVariable) tracer.bind(n, {&tensors[n]});
  }
  NodeInput root(restore_op);
  body.resolve(root, "saver");
  tracer.run(root.source);
  return tensors;
}

}  // namespace nd::tensorflow
