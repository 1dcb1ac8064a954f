#pragma once

#include "program/trace.h"

namespace nd {

/// A trace that is read, and never run. It keeps every step, even a view or one on constants, so
/// that traces of one op at several sizes can be compared step by step. Each traced result is
/// contiguous, and reading one is an error.
class Transcript : public Trace {
 public:
  /// A step on constants is computed too, if its results are no larger, since ops may read those.
  static constexpr int64_t kMaxComputedElements = 8192;

  Transcript() : Trace(Kind::kBody) {}

  Arrays process(const Primitive& primitive, ArraySpan inputs) override;
  bool is_constant(const NDArray& x) const override { return !x.buffer()->is_placeholder; }
  void prepare_to_read(const NDArray& x) override;

  std::vector<Step> steps;

 private:
  Setting<bool> refusal_{context.refuses_reads, true};
  Setting<bool> plainness_{context.wants_plain_steps, true};
};

}  // namespace nd
