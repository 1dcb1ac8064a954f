#pragma once

#include "primitives/classical/forest.h"

namespace nd::onnx {

/// Trees as both forms of ONNX's attributes describe them.
struct Trees {
  /// In the order of TreeEnsemble's numbers for them.
  enum Mode : uint8_t { kLessEqual, kLess, kGreaterEqual, kGreater, kEqual, kNotEqual, kMember };

  // For each node. A link is the index of a node, or the complement of a leaf's.
  Dims modes;
  Dims features;
  /// It may be empty.
  Dims missing_is_true;
  Dims if_true;
  Dims if_false;
  /// Then come the sets of the nodes of mode kMember, each ended by NaN.
  NDArray thresholds;

  Dims roots;
  int64_t leaf_count = 0;

  // For each weight.
  Dims leaves;
  Dims targets;
  std::vector<double> weights;

  int64_t target_count = 0;
  Aggregate aggregate = Aggregate::kSum;
};

/// The kernel's tables, for thresholds that float32 holds. Fails with code `format` for a cycle, or
/// an index that is out of range.
ForestTables compile_forest(const Trees& trees);

/// Fails with code `format` unless a list has that length.
void require_length(std::string_view key, size_t length, size_t expected);

}  // namespace nd::onnx
