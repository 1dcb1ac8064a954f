#pragma once

#include <unordered_map>

#include "import/tensorflow/graph_def.h"

namespace nd::tensorflow {

/// A TensorFlow 1 loop, by the places of its nodes.
struct Frame {
  struct Variable {
    uint32_t enter;
    uint32_t merge;
    uint32_t next_iteration;
  };

  std::vector<uint32_t> enters;
  std::vector<Variable> variables;
  /// The Switch and Exit nodes, each with the variable that it passes on.
  std::vector<std::pair<uint32_t, uint32_t>> switches;
  std::vector<std::pair<uint32_t, uint32_t>> exits;
  std::optional<uint32_t> condition;
};

/// The nodes of a graph or function, with their inputs resolved and their loops found.
class Body {
 public:
  /// Fails if a name is repeated or an input is missing.
  explicit Body(std::vector<NodeDef> nodes);

  const std::vector<NodeDef>& nodes() const { return nodes_; }
  std::optional<uint32_t> find(std::string_view name) const;
  /// Sets the input's source.
  void resolve(NodeInput& input, std::string_view reader) const;

  bool is_read(uint32_t node) const { return is_read_[node]; }
  bool is_in_loop(uint32_t node) const { return depths_[node] > 0; }
  /// The loop that an Exit node leaves; null for any other node.
  const Frame* frame_left_by(uint32_t node) const;

  /// What an input reads, through any Identity nodes.
  const NodeInput& origin_of(const NodeInput& input) const;

  enum class State : uint8_t { kNew, kOpen, kDone };

  /// Calls `finish` for `root` and the new nodes that it needs, each after its inputs. An Exit
  /// needs all that enters its loop. Graphs may be deeper than the call stack, so nothing recurses.
  void walk(uint32_t root, FunctionRef<State&(uint32_t)> state_of,
            FunctionRef<void(uint32_t)> finish) const;
  /// The nodes that such a walk finishes, in that order.
  std::vector<uint32_t> reach(uint32_t root, std::vector<State>& states) const;

 private:
  void measure_depths();
  void find_frames();

  std::vector<NodeDef> nodes_;
  std::unordered_map<std::string_view, uint32_t> places_;
  std::vector<bool> is_read_;
  std::vector<int> depths_;
  std::vector<Frame> frames_;
  /// By node: for an Exit, its loop's place in frames_.
  std::unordered_map<uint64_t, uint32_t> frame_of_exit_;
};

/// Whether the node is of that type, or its form for references, such as RefSwitch.
bool is_a(const NodeDef& node, std::string_view type);

}  // namespace nd::tensorflow
