#pragma once

#include <unordered_map>

#include "graph/graph.h"

namespace nd::onnx {

using Words = std::vector<std::string_view>;

/// What the numbers in a value stand for, or the columns of a ZipMap's scores.
struct Labels {
  Words words;
  /// In place of words, for a ZipMap.
  Dims integers;
};

/// No dtype holds text, so a tensor of text is one of int64 indices into a list of labels. A
/// constant, a classifier and an encoder each bring a list of their own. Inputs, and text that is
/// compared or looked up, use the shared list, which has each word once.
class LabelLists {
 public:
  static constexpr uint32_t kShared = 0;

  explicit LabelLists(const Graph& graph) : graph_(graph) {}

  const Labels& operator[](uint32_t list) const { return lists_[list]; }
  uint32_t add(Labels labels);
  /// The words' indices in the shared list, which takes in the new ones.
  NDArray share(const Words& words);

  /// Empty for a plain value.
  std::optional<uint32_t> list_of(Edge edge) const;
  /// Gives the edge back.
  Edge mark(Edge edge, uint32_t list);

 private:
  const Graph& graph_;
  std::vector<Labels> lists_{1};
  std::unordered_map<std::string_view, uint32_t> shared_places_;
  std::unordered_map<uint64_t, uint32_t> marks_;
};

}  // namespace nd::onnx
