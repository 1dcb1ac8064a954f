#pragma once

#include <vector>

#include "array/context.h"
#include "array/primitive.h"

namespace nd {

struct TapeEntry : Step {
  uint64_t versions;           // the sum of its buffers' versions when it ran
  std::vector<bool> followed;  // the inputs that want a gradient
  const std::string* node;     // the graph node that it was part of, or null

  bool was_overwritten() const;
};

class BackwardPass;

/// What a gradient rule may ask about its step.
class Backward {
 public:
  Backward(BackwardPass& pass, const TapeEntry& entry, const Arrays& gradients, size_t index,
           Arrays& memo)
      : pass_(pass), entry_(entry), gradients_(gradients), index_(index), memo_(memo) {}

  BackwardPass& pass() const { return pass_; }
  const TapeEntry& entry() const { return entry_; }
  const Arrays& grads() const { return gradients_; }

  /// Which input the gradient is wanted for.
  size_t index() const { return index_; }
  const Arrays& inputs() const { return entry_.inputs; }
  const NDArray& input(size_t i = 0) const { return entry_.inputs[i]; }
  const NDArray& output(size_t i = 0) const { return entry_.outputs[i]; }
  /// The gradient for an output. Of several outputs, one that nothing used has a null gradient.
  const NDArray& grad(size_t i = 0) const { return gradients_[i]; }
  /// Empty for a step's first input, and then kept, for work that its inputs' gradients share.
  Arrays& memo() const { return memo_; }

 private:
  BackwardPass& pass_;
  const TapeEntry& entry_;
  const Arrays& gradients_;
  size_t index_;
  Arrays& memo_;
};

/// The gradient rule of a result that does not vary with its inputs.
NDArray zero_gradient(const Backward& b);

/// Records each primitive that touches a value it follows. Tapes nest: an outer one records the
/// backward pass of an inner one.
class Tape {
 public:
  Tape();
  ~Tape();
  Tape(const Tape&) = delete;
  Tape& operator=(const Tape&) = delete;

  /// A value equal to x that this tape follows. Only floats are followed.
  NDArray watch(const NDArray& x);
  /// Names the steps from now on, for errors. The name must outlive the tape.
  void set_node(const std::string* name) { node_ = name; }
  /// Ends recording. The entries stay, for any number of backward passes.
  void stop();
  const std::vector<TapeEntry>& entries() const { return entries_; }

  /// One bit for each, those that are hidden too.
  static uint32_t open_tapes();
  /// Forgets the tapes of a call that will never return.
  static void keep_only(uint32_t open);
  static bool any_recording() { return (open_tapes() & ~context.hidden_tapes) != 0; }
  static bool any_follows(const NDArray& x);

  /// Records a step on every tape that follows one of its inputs, apart from the `excluded`.
  static void record(const Primitive& primitive, ArraySpan inputs, ArraySpan outputs,
                     uint32_t excluded = 0);

  /// Gives back integers that stand for the inputs. A tape that follows an input follows them too,
  /// and the integers made of them, only to refuse a gradient that would be lost there.
  static NDArray quantized(ArraySpan inputs, const NDArray& levels);

 private:
  static void follow_levels(uint32_t following, const NDArray& levels);

  uint32_t bit_;  // 0 once stopped
  const std::string* node_ = nullptr;
  std::vector<TapeEntry> entries_;
  Arrays watched_;
};

}  // namespace nd
