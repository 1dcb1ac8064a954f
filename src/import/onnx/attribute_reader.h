#pragma once

#include "import/onnx/source_node.h"

namespace nd::onnx {

/// Reads the attributes of a node that the importer translates itself. Each getter is empty for an
/// attribute that the node lacks.
class AttributeReader {
 public:
  explicit AttributeReader(const OnnxNode& node) : node(node), unread_(node.attribute_names) {}

  /// A number, a list of them or a tensor, as a vector.
  NDArray numbers(std::string_view key);
  /// The same, from that attribute or from `<key>_as_tensor`.
  NDArray reals(std::string_view key);
  Dims integers(std::string_view key);
  int64_t integer(std::string_view key, int64_t otherwise);
  /// A string, a list of them or a tensor of them.
  Words words(std::string_view key);
  /// The place of the attribute's word among the choices, which are apart by spaces.
  size_t choice(std::string_view key, std::string_view choices, size_t otherwise);

  /// Fails with code `unsupported` if any attribute has not been read.
  void finish() const;

  const OnnxNode& node;

 private:
  const Attribute* take(std::string_view key);

  Words unread_;
};

/// Fails with code `unsupported` if the word is none of the choices.
size_t place_among(const Words& choices, std::string_view key, std::string_view word);

}  // namespace nd::onnx
