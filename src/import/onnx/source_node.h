#pragma once

#include "import/onnx/importer.h"
#include "import/translate.h"

namespace nd::onnx {

class Scope;

/// An attribute, with any reference to that of a call followed.
struct BoundAttribute {
  std::string_view name;
  const Attribute* value;
  /// Where it is written, which is where a subgraph finds its outer values.
  const Scope* home;
};

/// A node that is being translated.
class OnnxNode : public SourceNode {
 public:
  OnnxNode(Importer& importer, const NodeProto& proto) : proto(proto), importer_(importer) {}

  NodeArgument attribute(std::string_view key, const Parameter& parameter) const override;

  Importer& importer() const { return importer_; }
  /// A name for a further node that its translation adds.
  std::string part_name(std::string_view key) const;
  /// A new constant under such a name, or nothing for a null array.
  NodeArgument part(std::string_view key, const NDArray& value) const;

  void add_attribute(const BoundAttribute& attribute);
  /// Null if it has none of that name.
  const BoundAttribute* find(std::string_view key) const;
  /// Empty if it has none of that name.
  Dims integers(std::string_view key) const;
  bool is_reference(std::string_view key) const;
  /// Fails if that input is left out.
  Edge input(size_t index) const;

  /// The tensor of a Constant node, if that is how it gives its value.
  std::optional<Tensor> constant_tensor() const;
  /// Its words, if it gives text.
  std::optional<TextTensor> constant_text() const;
  /// The value of a Constant node.
  NDArray constant() const;

  const NodeProto& proto;
  /// The name of the node that gives its first output.
  std::string name;
  /// The type of the first input, if that is given as the bytes of an int4 or uint4 tensor.
  std::optional<Int4Type> packed_input;

 private:
  int64_t output_count() const;
  Value stream() const;
  NodeArgument list_as_constant(std::string_view key, const Attribute& list) const;

  Importer& importer_;
  std::vector<BoundAttribute> attributes_;
};

}  // namespace nd::onnx
