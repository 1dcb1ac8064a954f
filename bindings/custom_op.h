#pragma once

#include <array>

#include "members.h"

namespace nd::bindings {

/// One of ND4J's ops with its lists of arguments. It runs at once, or becomes a node of a graph.
class DynamicCustomOp {
 public:
  enum List : uint8_t { kInputs, kIArgs, kTArgs, kBArgs, kDArgs, kOutputs };
  /// A literal, or for an input of a node one edge.
  using Items = std::vector<NodeArgument>;
  static constexpr const char* kListNames[] = {"inputs", "iArgs", "tArgs",
                                               "bArgs",  "dArgs", "outputs"};

  /// By ND4J's name.
  explicit DynamicCustomOp(std::string_view name);
  DynamicCustomOp(const DynamicCustomOp&) = delete;
  DynamicCustomOp& operator=(const DynamicCustomOp&) = delete;
  virtual ~DynamicCustomOp() = default;

  /// Reads a constructor's arguments, other than the op's name.
  virtual void construct(std::span<const JsValue> arguments);

  std::string_view name() const;
  virtual std::span<const char* const> tensorflow_names() const { return {}; }
  /// Whether ND4J gives the first input a gradient of zeros. Otherwise it has no rule.
  virtual bool has_zero_gradient() const { return false; }
  /// Fails for an op that needs inputs and was made empty.
  virtual void require_inputs() const {}

  void set_graph(const JsValue& graph);
  bool is_in_graph() const { return graph_.is_given(); }
  Graph& graph() const { return samediff().graph(); }

  /// Adds all the values, or none.
  void add(List list, std::span<const JsValue> values);
  void set_input(size_t index, const JsValue& value);
  void clear_arrays();
  /// Where no outputs were given, those of the last run stand for them.
  const Items& items(List list) const;

  Arrays exec();
  /// The results without their data: for the op's own inputs, or as far as these dtypes tell.
  Arrays infer() const;
  virtual Arrays infer_from(const std::vector<DType>& input_dtypes) const;

  /// Adds the node, unless that has been done. Gives its index.
  uint32_t node(const std::string& name = "");
  Edge do_diff();

 protected:
  explicit DynamicCustomOp(const RegisteredOp& op) : op_(op) {}

  /// Reads the arguments that follow any SameDiff. False if they fit no form.
  virtual bool read_form(std::span<const JsValue> arguments);
  /// An argument for each parameter of the registry's op. The inputs are all arrays, or all edges.
  virtual Items arguments(const Items& inputs) const;

  const Schema& schema() const { return op_.schema(); }
  /// That of the first output that was given.
  std::optional<DType> output_dtype() const;
  /// An input's array, or the type of its edge.
  const NDArray& array_of(const NodeArgument& input) const;
  void add(List list, const JsValue& value) { add(list, {&value, 1}); }
  void add_literal(List list, Value value) { lists_[list].push_back({std::move(value)}); }

 private:
  SameDiff& samediff() const;
  void check_open() const;
  NodeArgument read(List list, const JsValue& value) const;
  /// Those arguments, for a call with these arrays or types.
  std::vector<Value> values(const Arrays& inputs) const;
  Arrays input_arrays() const;
  /// Adds a node, and a constant for each input that is an array; or else nothing.
  uint32_t add_node(const std::string& given_name) const;

  const RegisteredOp& op_;
  std::array<Items, kOutputs + 1> lists_;
  Items results_;
  /// The JavaScript object, which can tell whether it has been deleted.
  JsValue graph_{emscripten::val::undefined()};
  std::optional<uint32_t> node_;
};

}  // namespace nd::bindings
