#include "import/onnx/labels.h"

#include "array/elements.h"

namespace nd::onnx {

uint32_t LabelLists::add(Labels labels) {
  lists_.push_back(std::move(labels));
  return lists_.size() - 1;
}

NDArray LabelLists::share(const Words& words) {
  Words& shared = lists_[kShared].words;
  Dims places;
  for (std::string_view word : words) {
    const auto [entry, is_new] = shared_places_.emplace(word, static_cast<uint32_t>(shared.size()));
    if (is_new) shared.push_back(word);
    places.push_back(entry->second);
  }
  return int64_vector(places);
}

std::optional<uint32_t> LabelLists::list_of(Edge edge) const {
  if (marks_.empty()) return std::nullopt;
  const auto found = marks_.find(graph_.source_of(edge).key());
  return found == marks_.end() ? std::nullopt : std::optional(found->second);
}

Edge LabelLists::mark(Edge edge, uint32_t list) {
  marks_[edge.key()] = list;
  return edge;
}

}  // namespace nd::onnx
