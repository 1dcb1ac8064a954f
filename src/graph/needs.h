#pragma once

#include "graph/graph.h"

namespace nd {

/// What a run must compute, down to single results of branches and single variables of loops. An
/// imported loop often carries more than its outputs depend on.
class Needs {
 public:
  /// Fails if a needed placeholder is not fed, or a needed node is unsupported.
  Needs(const Graph& graph, const std::vector<Edge>& feeds, const std::vector<Edge>& fetches);

  /// Whether the value is fed or computed.
  bool has(Edge edge) const { return states_.contains(edge.key()); }
  /// Whether its node must give it. So it is for a loop variable that only the loop reads.
  bool computes(Edge edge) const;
  bool runs(uint32_t node) const { return runs_[node]; }
  /// The feeds that stand in a region, at any depth. Only folded constants do.
  std::vector<Edge> feeds_within(const Region& region) const;

 private:
  enum State : uint8_t { kFed, kComputed, kFedAndCarried };

  void need(Edge edge);
  void follow(Edge edge);
  void carry(uint32_t loop, uint32_t variable);
  void check_runnable() const;

  const Graph& graph_;
  std::unordered_map<uint64_t, uint32_t> states_;
  std::vector<bool> runs_;
  std::vector<Edge> pending_;
  std::vector<Edge> inner_feeds_;
};

}  // namespace nd
