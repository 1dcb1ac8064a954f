#pragma once

#include "import/tensorflow/gradient_overrides.h"
#include "import/tensorflow/importer.h"
#include "import/tensorflow/source_node.h"

namespace nd::tensorflow {

/// What a TensorFlow tensor has become. A resource variable is just its value.
struct Symbol {
  /// A constant string has no edge, since only Assert can use it.
  std::optional<Edge> edge;
  const NodeDef* string_constant = nullptr;
  /// Nor has a variable that is assigned but feeds no output, or a value computed from one.
  bool is_left_out = false;
  /// A control input counts only if it has one of these; mere order changes no result.
  bool may_be_dead = false;
  bool has_effect = false;

  bool matters() const { return edge && (may_be_dead || has_effect); }
  void inherit(const Symbol& other) {
    may_be_dead |= other.may_be_dead;
    has_effect |= other.has_effect;
  }
};

using Symbols = std::vector<Symbol>;

/// What a node has become.
struct Outputs {
  Symbols values;
  /// What a control input on it waits for.
  Symbol done;
  Body::State state = Body::State::kNew;
  /// Whether a function finds its outputs by the names of an op's results.
  bool is_op = false;
  /// Or by those of a function's results, if the node has that one's name as its op type.
  const Function* function = nullptr;
};

/// One pass over a body: the graph itself, an inlined call, or a loop's condition or step. It
/// translates only the nodes that are asked for, and those that they need.
class Scope {
 public:
  explicit Scope(Importer& importer);

  /// Gives a node its outputs, in place of translating it.
  void bind(uint32_t node, Symbols values);
  const Outputs& require(uint32_t node);
  Symbol value_of(const NodeInput& input);
  /// For a symbol without one, adds an unsupported node.
  Edge edge_of(const Symbol& symbol);

 private:
  /// A node being translated.
  struct Translation {
    const NodeDef& node;
    std::string name;
    Symbols inputs;
    /// The control inputs that matter.
    std::vector<Edge> after;
    /// The marks of all its inputs.
    Symbol marks;
  };

  Scope(const Scope& outer, const Body& body, std::string prefix, bool opens_region);

  void translate(uint32_t node);
  Outputs outputs_of(Translation& step);
  std::vector<Edge> edges_of(const Symbols& symbols);
  std::string name_for(const NodeDef& node);
  std::string helper_name(const Translation& step, std::string_view role);
  /// The outputs of a node that has just been added.
  Outputs added(Edge first, const Symbol& marks) const;
  Outputs unsupported(const Translation& step, std::string_view why);
  /// The first `count` inputs again, under the node's name and after its control inputs.
  Outputs forward(Translation& step, size_t count);
  Outputs placeholder(const Translation& step);
  Outputs constant(Translation& step);
  Outputs assertion(Translation& step);
  Outputs op(Translation& step);
  /// The node's outputs, with the gradient that the model gives them.
  Outputs overridden(Translation& step, GradientRule rule);

  // In state.cpp. Each gives nothing for a node that is still to be translated.
  std::optional<Outputs> leave_out(Translation& step);
  std::optional<Outputs> follow_variables(Translation& step);
  /// An assignment that lasts beyond the run.
  Outputs kept(Translation& step, const Symbol& handle, Edge value);
  /// Where the variable's value so far is kept, if the symbol is a variable.
  Edge* variable_value(const Symbol& symbol, bool through_branches);
  std::optional<Edge> assigned_value(const Translation& step, Edge before);

  // In control_flow.cpp.
  Function& function_named(std::string_view name);
  Function& function_of(const Translation& step, std::string_view key);
  /// The function's results, which wait for its effects.
  Outputs inline_call(Function& function, const std::string& name, const Symbols& arguments,
                      bool opens_region);
  Outputs call(Translation& step, Function& function);
  Edge to_bool(const Translation& step, const Symbol& value);
  Edge gated_first_input(Translation& step);
  uint32_t branch(Translation& step, std::string_view role, Function& function);
  Outputs two_branches(Translation& step);
  Edge select_case(Translation& step, Edge index, std::span<const std::string_view> branches,
                   size_t first, const std::string& name);
  Outputs many_branches(Translation& step);
  struct Loop;
  /// Adds the while node, and gives what each variable ends as.
  Symbols add_loop(const Loop& loop);
  Outputs functional_loop(Translation& step);
  void leave_frame(const Frame& frame);

  Importer& importer_;
  Graph& graph_;
  const Body& body_;
  std::string prefix_;
  int depth_ = 0;
  bool is_in_region_ = false;
  std::unordered_map<uint32_t, Outputs> outputs_;
};

}  // namespace nd::tensorflow
