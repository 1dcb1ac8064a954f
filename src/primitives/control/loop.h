#pragma once

#include "program/trace.h"

namespace nd {

/// Traces a loop's body, between making this and calling one of its two ends.
class LoopTrace {
 public:
  /// Each of `xs` has a slice for each turn across its first axis.
  LoopTrace(ArraySpan carry, ArraySpan xs);

  /// Stand for the carry, and then for one slice of each of `xs`.
  const Arrays& parameters() const { return parameters_; }

  /// The results are the next carry, then any further values. Gives the last carry, then each of
  /// those values stacked.
  Arrays finish_scan(const Arrays& results, int64_t length, bool reverse);

  /// The first of the carry is a bool, and the loop goes on while that holds.
  Arrays finish_while(const Arrays& results, int64_t max_iterations);

 private:
  Arrays finish(const Arrays& results, int64_t length, bool reverse, bool is_while);

  Arrays inputs_;
  size_t carry_count_;
  Trace trace_{Trace::Kind::kBody};
  Arrays parameters_;
};

Arrays scan(ArraySpan carry, ArraySpan xs, int64_t length, bool reverse,
            FunctionRef<Arrays(ArraySpan parameters)> body);

}  // namespace nd
