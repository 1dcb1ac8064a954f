#pragma once

#include "graph/graph.h"

namespace nd {

/// How a value is read, through any casts and transposes.
enum WeightUse : uint8_t {
  kSummedAlongRows = 1 << 0,     // by a product
  kSummedAlongColumns = 1 << 1,  // by a product, as the right factor of matmul is
  kLookedUp = 1 << 2,            // by rows
  kFilter = 1 << 3,
  kLeftFactor = 1 << 4,  // which may well be data
  kOtherUse = 1 << 5,
};

/// For each node, the uses of its outputs. They only choose a layout: no result depends on them.
std::vector<uint8_t> weight_uses(const Graph& graph);

/// Whether a node runs one of those ops, whose names each stand between spaces.
bool runs_one_of(const Node& node, std::string_view ops);

/// The longest block of up to that size which a row of k elements fills, or else a short one.
int64_t block_for(int64_t k, int64_t longest);

}  // namespace nd
