#pragma once

#include "program/execution.h"

namespace nd {

/// A loop's inputs are its carry, the arrays that it takes slices of, and what its body captures.
/// Its results are the carry, then the body's further results, stacked.
struct LoopShape {
  Ref<Program> body;
  size_t carry_count;
  size_t sliced_count;
  /// For a `while`, the most turns allowed.
  int64_t length;
  bool is_reversed;
  /// Whether the first of the carry says when to stop.
  bool is_while;
};

std::unique_ptr<Task> make_loop_task(const LoopShape& loop, ArraySpan inputs);

[[noreturn]] void fail_as_endless(int64_t max_iterations);

}  // namespace nd
