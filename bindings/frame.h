#pragma once

#include <vector>

#include "graph/graph.h"

// Arguments and results cross the boundary as doubles in one block of memory, the frame, since
// Embind is quick only with numbers. web/lib/core/frame.ts is the other side.
namespace nd::bindings {

class FrameReader {
 public:
  FrameReader();

  double number() { return *next_++; }
  uint32_t word() { return static_cast<uint32_t>(number()); }
  uint64_t long_word();
  /// A count, then that many sizes. NaN is an unknown size.
  Shape shape();
  Edge edge() { return {word(), word()}; }

  /// A count, then that many handles.
  Arrays arrays();

  /// One tagged value.
  Value value();
  /// A tagged value for each of an op's parameters.
  void values(const Schema& schema, std::vector<Value>& values);
  /// Likewise for a node, whose arguments may also be edges.
  std::vector<NodeArgument> node_arguments(const Schema& schema);

 private:
  const double* next_;
};

/// Hands the arrays over: their count, then a handle for each.
void write_results(Arrays& results);

/// The dtype, the number of axes, then their sizes.
void write_type(const NDArray& x);

/// Gives back a frame that has grown. Nothing may be reading it.
void release_large_frame();

}  // namespace nd::bindings
