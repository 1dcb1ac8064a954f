#pragma once

#include "graph/graph.h"
#include "graph/needs.h"

namespace nd {

/// The steps that give some values from some feeds. Values live in numbered slots: first the
/// feeds, in order, then the outputs of the steps.
struct Plan {
  static constexpr uint32_t kNoSlot = UINT32_MAX;

  /// Fails if a needed placeholder is not fed, or a needed node is unsupported. A feed or fetch
  /// may stand in a region only if it follows from constants.
  Plan(const Graph& graph, std::vector<Edge> feeds, std::vector<Edge> fetches);
  /// The plan of a branch or loop. It fetches only the results that are needed.
  Plan(const Graph& graph, const Needs& needs, uint32_t region, const Dims& results);

  struct Step {
    uint32_t node;
    /// For each edge of the node's arguments; kNoSlot if not needed. A block's captures are
    /// followed by the feeds within it.
    std::vector<uint32_t> inputs;
    std::vector<uint32_t> outputs;  // kNoSlot for one that is fed or that nothing reads
    std::vector<uint32_t> last_uses;
    /// Of a branch or loop. Each is fed its parameters, its captures, and the feeds within it.
    std::vector<Plan> blocks;
    bool joins_next = false;     // a run may not pause between them
    bool computes_wide = false;  // see wide_halves.h
    bool stays_wide = false;
  };

  std::vector<Edge> feeds;
  std::vector<Edge> fetches;
  std::vector<Step> steps;
  std::vector<uint32_t> fetched_slots;
  uint32_t slot_count = 0;

 private:
  void lay_out(const Graph& graph, const Needs& needs, uint32_t region, const Dims& wanted);
};

}  // namespace nd
