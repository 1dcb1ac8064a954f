#pragma once

#include <optional>

#include "program/dataflow.h"
#include "program/strides.h"

namespace nd {

/// How a region's loop runs. Each of its arrays has a few elements for each point, or for each row.
struct Space {
  int64_t points = 1;
  int64_t columns = 0;  // if it has no rows

  int64_t rows() const { return columns == 0 ? 0 : points / columns; }
  friend bool operator==(const Space&, const Space&) = default;
};

/// What a node is in a space.
struct Role {
  enum Kind : uint8_t {
    kPointwise,  // its results for a point or row follow from its inputs for the same
    kRowFold,
    kTotal,
  };

  Kind kind;
  /// The points or rows that its inputs have.
  int64_t count;
  /// Its inputs, broadcast, have this shape, and so `width` elements for each of those.
  Shape domain;
  int64_t width;
};

std::optional<Role> role_of(const Dataflow& flow, const Dataflow::Node& node, const Space& space);

/// The elements of an input that a node reads in its role.
std::optional<Unrolled> unrolled_input(const Dataflow::Operand& input, const Role& role);

/// Nodes that run as one fused loop, or a node that runs alone.
struct FusedRegion {
  std::vector<uint32_t> nodes;
  std::optional<Space> space;
};

struct FusedRegions {
  /// In an order in which they can run.
  std::vector<FusedRegion> list;
  /// For each node, its place in the list; or kNone for pieces, which the loops that read them take
  /// from where they lie.
  std::vector<uint32_t> region_of;
};

FusedRegions find_regions(const Dataflow& flow);

}  // namespace nd
