#include "import/onnx/attribute_reader.h"

#include <algorithm>

#include "core/error.h"
#include "ops/registry/call.h"
#include "primitives/shape/views.h"

namespace nd::onnx {

const Attribute* AttributeReader::take(std::string_view key) {
  std::erase(unread_, key);
  const BoundAttribute* attribute = node.find(key);
  return attribute ? attribute->value : nullptr;
}

NDArray AttributeReader::numbers(std::string_view key) {
  const Attribute* attribute = take(key);
  if (!attribute) return {};
  const std::optional<Tensor> tensor = attribute->tensor();
  if (tensor && tensor->text()) return {};
  const NDArray x = tensor ? ravel(tensor->read(node.importer().files, node.importer().budget))
                           : attribute->numbers();
  return x.size() > 0 ? x : NDArray();
}

NDArray AttributeReader::reals(std::string_view key) {
  const NDArray listed = numbers(key);
  const NDArray tensor = numbers(text(key, "_as_tensor"));
  return tensor ? tensor : listed;
}

Dims AttributeReader::integers(std::string_view key) {
  const NDArray x = numbers(key);
  return x ? known_integers(x) : Dims();
}

int64_t AttributeReader::integer(std::string_view key, int64_t otherwise) {
  const Dims values = integers(key);
  return values.empty() ? otherwise : values[0];
}

Words AttributeReader::words(std::string_view key) {
  const Attribute* attribute = take(key);
  return attribute ? attribute->text().value_or(TextTensor()).words : Words();
}

size_t AttributeReader::choice(std::string_view key, std::string_view choices, size_t otherwise) {
  const Words given = words(key);
  return given.empty() ? otherwise
                       : place_among(split_outside_brackets(choices, ' '), key, given[0]);
}

void AttributeReader::finish() const {
  if (!unread_.empty()) fail(ErrorCode::kUnsupported, "attribute '", unread_[0], "'");
}

size_t place_among(const Words& choices, std::string_view key, std::string_view word) {
  const size_t place = std::ranges::find(choices, word) - choices.begin();
  if (place == choices.size()) fail(ErrorCode::kUnsupported, key, " '", word, "'");
  return place;
}

}  // namespace nd::onnx
