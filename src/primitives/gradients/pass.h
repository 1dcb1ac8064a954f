#pragma once

#include <memory>
#include <unordered_map>
#include <unordered_set>

#include "primitives/backward.h"
#include "primitives/gradients/gradient_sum.h"

namespace nd {

/// One walk over a tape, from its last step to its first.
///
/// A rule cannot always tell from its cotangent what it needs to know. It then asks a side pass,
/// which starts only on demand and keeps step with this one.
class BackwardPass {
 public:
  BackwardPass(const Tape& tape, ArraySpan outputs, ArraySpan seeds, ArraySpan targets,
               BackwardMode mode);

  /// Takes steps until that many are left.
  void run_until(size_t steps_left);

  /// The gradient for x so far, or null.
  NDArray gradient_of(const NDArray& x);

  /// A mask of the elements of the current step's output that the result does not depend on, here
  /// or nearby: those that a slice or a `where` has left out, or a constant 0 has multiplied. A
  /// cotangent that only happens to be zero, as that of y in y² at 0, is not among them.
  NDArray unreached(const Backward& b, size_t output);

  BackwardMode mode() const { return mode_; }
  bool is_probe() const { return mode_ == BackwardMode::kProbe; }
  bool is_linear() const { return mode_ == BackwardMode::kLinear; }

  /// Starts a cotangent for x that goes back along the tape apart from the gradient, and gives what
  /// has become of all such by the time that they reach the current step's output, or null.
  void send_tracer(const NDArray& x, const NDArray& cotangent);
  NDArray tracer_at(const NDArray& output);

 private:
  GradientSum& sum_for(const NDArray& x);
  void step(const TapeEntry& entry);
  void pass_on_picked(const TapeEntry& entry);
  bool is_one_of_many_small_reads(const TapeEntry& entry);

  const Tape& tape_;
  Arrays outputs_;
  Arrays seeds_;
  size_t steps_left_;  // including the one being taken
  BackwardMode mode_;
  std::unordered_set<const void*> targets_;
  std::unordered_map<const void*, GradientSum> sums_;
  std::unordered_map<const Buffer*, int> small_reads_;
  std::unique_ptr<BackwardPass> probe_;
  std::unique_ptr<BackwardPass> tracer_;
};

}  // namespace nd
