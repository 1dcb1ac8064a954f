#pragma once

#include "import/onnx/source_node.h"

namespace nd::onnx {

/// Empty for an optional value that is left out.
using OptionalEdges = std::vector<std::optional<Edge>>;

/// One translation of a body: the model's graph, a subgraph, or a call of a function.
class Scope {
 public:
  /// The model's own graph, whose values keep their names.
  explicit Scope(Importer& importer);
  /// The subgraph in an attribute of a node that `around` is translating.
  Scope(const Scope& around, const OnnxNode& node, std::string_view attribute);
  /// A call of a function by such a node.
  Scope(const Scope& around, const OnnxNode& call, const Function& function);

  Importer& importer() const { return importer_; }
  const Body& body() const { return body_; }

  /// Adds the body's nodes and gives its outputs. Only the model's own graph takes no arguments:
  /// its inputs become placeholders.
  OptionalEdges translate(const OptionalEdges& arguments);
  /// The same, for a body that must give every output.
  Edges translate_all(const Edges& arguments);

 private:
  bool is_root() const { return depth_ == 0; }
  std::string name_for(std::string_view value) const;
  std::optional<Edge>& slot(std::string_view name) { return values_[body_.slots.at(name)]; }
  /// `reader` is for the message, if there is no such value.
  std::optional<Edge> find(std::string_view name, const NodeProto* reader) const;
  std::optional<BoundAttribute> bound(const Attribute& attribute) const;

  /// Adds a constant or placeholder for what `read` gives, or else an unsupported node.
  Edge add_source(const std::string& name, std::string_view kind, FunctionRef<NDArray()> read);
  /// The declared type of the input that has this default, if it leaves sizes open; or else null.
  NDArray open_input_type(std::string_view name) const;
  /// Empty unless the tensor holds int4 or uint4.
  std::optional<Edge> add_int4(const std::string& name, std::string_view kind,
                               const Tensor& tensor);
  Edge add_initializer(const Tensor& tensor);
  void add_node(const NodeProto& proto);
  OptionalEdges results_of(OnnxNode& node);
  OptionalEdges inline_call(const OnnxNode& node, Function& function);

  Importer& importer_;
  const Body& body_;
  /// The scope whose values it may read.
  const Scope* outer_ = nullptr;
  /// The call that it stands in, if any, and that one's function.
  const OnnxNode* call_ = nullptr;
  const Function* function_ = nullptr;
  int64_t opset_;
  int depth_ = 0;
  std::string prefix_;
  OptionalEdges values_;
};

}  // namespace nd::onnx
