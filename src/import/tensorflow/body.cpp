#include "import/tensorflow/body.h"

#include <algorithm>

#include "core/error.h"
#include "graph/graph.h"

namespace nd::tensorflow {

bool is_a(const NodeDef& node, std::string_view type) {
  return node.op.substr(node.op.starts_with("Ref") ? 3 : 0) == type;
}

Body::Body(std::vector<NodeDef> nodes)
    : nodes_(std::move(nodes)), is_read_(nodes_.size()), depths_(nodes_.size()) {
  for (const NodeDef& node : nodes_) {
    if (!places_.emplace(node.name, places_.size()).second) {
      fail(ErrorCode::kFormat, "two nodes are named '", node.name, "'");
    }
  }
  for (NodeDef& node : nodes_) {
    for (NodeInput& input : node.inputs) {
      resolve(input, node.name);
      is_read_[input.source] = true;
    }
  }
  measure_depths();
  find_frames();
}

std::optional<uint32_t> Body::find(std::string_view name) const {
  const auto found = places_.find(name);
  return found == places_.end() ? std::nullopt : std::optional(found->second);
}

void Body::resolve(NodeInput& input, std::string_view reader) const {
  const std::optional<uint32_t> source = find(input.node);
  if (!source) {
    fail(ErrorCode::kFormat, in_node(reader), " reads '", input.node,
         "', which is not in the graph");
  }
  input.source = *source;
}

const Frame* Body::frame_left_by(uint32_t node) const {
  const auto found = frame_of_exit_.find(node);
  return found == frame_of_exit_.end() ? nullptr : &frames_[found->second];
}

const NodeInput& Body::origin_of(const NodeInput& input) const {
  const NodeInput* origin = &input;
  while (is_a(nodes_[origin->source], "Identity") && !nodes_[origin->source].inputs.empty()) {
    origin = nodes_[origin->source].inputs.data();
  }
  return *origin;
}

void Body::walk(uint32_t root, FunctionRef<State&(uint32_t)> state_of,
                FunctionRef<void(uint32_t)> finish) const {
  std::vector<std::pair<uint32_t, uint32_t>> stack;  // a node, and its next input
  const auto open = [&](uint32_t node, uint32_t reader) {
    State& state = state_of(node);
    if (state == State::kOpen) {
      fail(ErrorCode::kFormat, in_node(nodes_[reader].name), " reads '", nodes_[node].name,
           "', which depends on it");
    }
    if (state == State::kDone) return;
    state = State::kOpen;
    stack.emplace_back(node, 0);
  };
  open(root, root);
  while (!stack.empty()) {
    const uint32_t node = stack.back().first;
    const uint32_t next = stack.back().second++;
    const Frame* frame = frame_left_by(node);
    if (next == (frame ? frame->enters.size() : nodes_[node].inputs.size())) {
      stack.pop_back();
      finish(node);
      state_of(node) = State::kDone;
      continue;
    }
    const uint32_t source = frame ? frame->enters[next] : nodes_[node].inputs[next].source;
    const bool closes_loop = is_a(nodes_[node], "Merge") && is_a(nodes_[source], "NextIteration");
    if (!closes_loop) open(source, node);
  }
}

std::vector<uint32_t> Body::reach(uint32_t root, std::vector<State>& states) const {
  std::vector<uint32_t> reached;
  walk(
      root, [&](uint32_t n) -> State& { return states[n]; },
      [&](uint32_t n) { reached.push_back(n); });
  return reached;
}

void Body::measure_depths() {
  std::vector<State> states(nodes_.size());
  const auto measure = [&](uint32_t n) {
    int depth = 0;
    for (const NodeInput& input : nodes_[n].inputs) depth = std::max(depth, depths_[input.source]);
    depths_[n] = depth + is_a(nodes_[n], "Enter") - is_a(nodes_[n], "Exit");
  };
  for (uint32_t n = 0; n < nodes_.size(); ++n) {
    walk(n, [&](uint32_t node) -> State& { return states[node]; }, measure);
  }
}

void Body::find_frames() {
  struct Place {
    uint32_t frame = UINT32_MAX;
    uint32_t variable = 0;
  };
  std::vector<Place> places(nodes_.size());
  // Visits the nodes of a type with that many inputs, if the first is of a type found earlier.
  const auto each = [&](std::string_view type, size_t inputs, std::string_view first_input,
                        FunctionRef<void(uint32_t, Frame&, Place)> visit) {
    for (uint32_t n = 0; n < nodes_.size(); ++n) {
      if (!is_a(nodes_[n], type) || nodes_[n].inputs.size() < inputs) continue;
      const uint32_t source = nodes_[n].inputs[0].source;
      const Place place = places[source];
      if (place.frame != UINT32_MAX && is_a(nodes_[source], first_input)) {
        visit(n, frames_[place.frame], place);
      }
    }
  };

  std::unordered_map<std::string_view, uint32_t> frame_named;
  for (uint32_t n = 0; n < nodes_.size(); ++n) {
    if (!is_a(nodes_[n], "Enter")) continue;
    const std::string_view name = nodes_[n].string("frame_name");
    places[n].frame = frame_named.emplace(name, frames_.size()).first->second;
    frames_.resize(frame_named.size());
    frames_[places[n].frame].enters.push_back(n);
  }
  each("Merge", 2, "Enter", [&](uint32_t n, Frame& frame, Place place) {
    const std::vector<NodeInput>& inputs = nodes_[n].inputs;
    if (!is_a(nodes_[inputs[1].source], "NextIteration")) return;
    places[n] = {place.frame, static_cast<uint32_t>(frame.variables.size())};
    frame.variables.push_back({inputs[0].source, n, inputs[1].source});
  });
  each("Switch", 2, "Merge", [&](uint32_t n, Frame& frame, Place place) {
    const uint32_t predicate = nodes_[n].inputs[1].source;
    if (nodes_[predicate].op != "LoopCond") return;
    places[n] = place;
    frame.condition = predicate;
    frame.switches.emplace_back(n, place.variable);
  });
  each("Exit", 1, "Switch", [&](uint32_t n, Frame& frame, Place place) {
    frame.exits.emplace_back(n, place.variable);
    frame_of_exit_.emplace(n, place.frame);
  });
}

}  // namespace nd::tensorflow
