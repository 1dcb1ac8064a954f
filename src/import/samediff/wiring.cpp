#include "import/samediff/wiring.h"

#include <utility>

#include "core/error.h"
#include "import/samediff/schema.h"

namespace nd::samediff {
namespace {

using Role = Entry::Role;

Edge pair_of(const FlatTable& pair) {
  return {static_cast<uint32_t>(pair.integer(IntPair::kFirst, 4)),
          static_cast<uint32_t>(pair.integer(IntPair::kSecond, 4))};
}

Role role_of(std::string_view op) {
  if (op == "switch") return Role::kSwitch;
  if (op == "merge") return Role::kMerge;
  if (op == "exit") return Role::kExit;
  return op == "enter" || op == "next_iteration" || op == "loop_cond" ? Role::kAlias : Role::kOp;
}

[[noreturn]] void refuse(const Entry& entry, std::string_view fault) {
  fail(ErrorCode::kFormat, in_node(entry.names[0]), " ", fault);
}

}  // namespace

void Wiring::read_entries(const FlatTable& root) {
  std::unordered_map<uint64_t, uint32_t> source_with, node_with;
  const auto add = [&](auto& places, uint64_t id, Entry entry) {
    budget_.spend(sizeof(Entry));
    if (!places.emplace(id, entries.size()).second) refuse(entry, "has another's id");
    entries.push_back(std::move(entry));
  };
  for (const FlatTable& variable : root.tables(FlatGraph::kVariables)) {
    if (variable.integer(FlatVariable::kType, 1) == FlatVariable::kResult) continue;
    add(source_with, pair_of(variable.table(FlatVariable::kId)).key(),
        {variable, Role::kSource, "variable", {variable.text(FlatVariable::kName)}});
  }
  for (const FlatTable& node : root.tables(FlatGraph::kNodes)) {
    const std::string_view op = node.text(FlatNode::kOpName);
    Entry entry{node, role_of(op), op, node.texts(FlatNode::kOutputNames)};
    if (entry.names.empty()) entry.names.push_back(node.text(FlatNode::kName));
    add(node_with, static_cast<uint32_t>(node.integer(FlatNode::kId, 4)), std::move(entry));
  }
  for (uint32_t n = 0; n < entries.size(); ++n) {
    Entry& entry = entries[n];
    for (const std::string_view name : entry.names) {
      if (name.empty()) fail(ErrorCode::kFormat, "a variable has no name");
    }
    if (entry.role == Role::kSource) continue;
    for (const FlatTable& pair : entry.table.tables(FlatNode::kInputs)) {
      Edge input = pair_of(pair);
      if (const auto source = source_with.find(input.key()); source != source_with.end()) {
        input = {source->second};
      } else {
        const auto node = node_with.find(input.node);
        if (node == node_with.end() || input.output >= entries[node->second].names.size()) {
          refuse(entry, "reads a value that is not in the file");
        }
        input.node = node->second;
      }
      entry.inputs.push_back(input);
      entries[input.node].readers.push_back(n);
    }
    const size_t count = entry.inputs.size();
    const bool suits =
        entry.role == Role::kMerge ? count > 0 : count == (entry.role == Role::kSwitch ? 2 : 1);
    if (entry.role != Role::kOp && !suits) refuse(entry, text("has ", count, " inputs"));
  }
}

void Wiring::find_variables() {
  std::unordered_map<std::string_view, uint32_t> frame_named;
  for (uint32_t n = 0; n < entries.size(); ++n) {
    if (entries[n].op != "enter") continue;
    const std::vector<std::string_view> strings = entries[n].table.texts(FlatNode::kStrings);
    // Earlier releases only number their frames.
    const std::string_view name =
        strings.empty() ? entries[n].table.bytes(FlatNode::kIArgs, 8) : strings[0];
    const uint32_t loop = frame_named.emplace(name, frames.size()).first->second;
    if (loop == frames.size()) frames.push_back({strings.empty() ? "while" : name});
    frames[loop].enters.push_back(n);
    for (const uint32_t reader : entries[n].readers) {
      Entry& merge = entries[reader];
      if (merge.role != Role::kMerge || merge.inputs.size() != 2) continue;
      const bool is_first = merge.inputs[0].node == n;
      if (entries[merge.inputs[is_first].node].op != "next_iteration") continue;
      if (!is_first) std::swap(merge.inputs[0], merge.inputs[1]);
      merge.role = Role::kLoopMerge;
      merge.loop = loop;
      merge.variable = frames[loop].merges.size();
      frames[loop].merges.push_back(reader);
    }
  }
}

void Wiring::find_exits() {
  for (uint32_t n = 0; n < entries.size(); ++n) {
    Entry& exit = entries[n];
    if (exit.role != Role::kExit) continue;
    const Entry& before = entries[exit.inputs[0].node];
    const Entry& merge = before.role == Role::kSwitch ? entries[before.inputs[0].node] : exit;
    if (merge.role != Role::kLoopMerge || exit.inputs[0].output != 0)
      refuse(exit, "leaves no loop");
    exit.loop = merge.loop;
    exit.variable = merge.variable;
    Frame& frame = frames[exit.loop];
    if (frame.exits.empty()) frame.condition = before.inputs[1];
    if (frame.condition != before.inputs[1]) refuse(exit, "has another condition than its loop");
    frame.exits.push_back(n);
  }
  for (uint32_t n = 0; n < entries.size(); ++n) {
    Entry& entry = entries[n];
    if (entry.role != Role::kSwitch) continue;
    const Entry& merge = entries[entry.inputs[0].node];
    if (merge.role != Role::kLoopMerge || entry.inputs[1] != frames[merge.loop].condition) continue;
    entry.role = Role::kLoopSwitch;
    entry.variable = merge.variable;
    frames[merge.loop].switches.push_back(n);
  }
}

std::vector<uint32_t> Wiring::reach(const std::vector<uint32_t>& seeds, const Frame* frame) {
  ++search_;
  std::vector<uint32_t> found;
  const auto visit = [&](const std::vector<uint32_t>& nodes) {
    budget_.spend(uint64_t{nodes.size()} * sizeof(uint32_t));
    for (const uint32_t n : nodes) {
      const bool ends = entries[n].role == Role::kExit && &frames[entries[n].loop] == frame;
      if (!ends && std::exchange(reached_in_[n], search_) != search_) found.push_back(n);
    }
  };
  visit(seeds);
  for (size_t i = 0; i < found.size(); ++i) {
    const Entry& entry = entries[found[i]];
    visit(entry.readers);
    // A loop within is one whole: each of its nodes leads to a merge or an exit.
    if (entry.role != Role::kLoopMerge && entry.role != Role::kExit) continue;
    Frame& inner = frames[entry.loop];
    if (std::exchange(inner.reached_in, search_) != search_) visit(inner.merges);
  }
  return found;
}

Wiring::Wiring(const FlatTable& root, Budget& budget) : budget_(budget) {
  read_entries(root);
  find_variables();
  find_exits();
  reached_in_.resize(entries.size());
  for (Frame& frame : frames) {
    for (const uint32_t n : reach(frame.enters, &frame)) {
      entries[n].is_in_loop = true;
      budget_.spend(uint64_t{entries[n].inputs.size()} * sizeof(Edge));
      for (const Edge input : entries[n].inputs) {
        if (reached_in_[input.node] != search_) frame.captures.push_back(input);
      }
    }
  }
  std::vector<uint32_t> counters;
  for (uint32_t n = 0; n < entries.size(); ++n) {
    const Edges& inputs = entries[n].inputs;
    if (entries[n].role != Role::kMerge || inputs.back().node != n) continue;
    const Entry& start = entries[inputs[0].node];
    counters.push_back(start.role == Role::kSource && start.readers.size() == 1 ? inputs[0].node
                                                                                : n);
  }
  for (const uint32_t n : reach(counters, nullptr)) entries[n].is_dead = true;
}

}  // namespace nd::samediff
