#pragma once

#include <vector>

#include "array/ndarray.h"

namespace nd {

class Backward;

/// Gives the gradient for input `Backward::index()`, written with primitives so that it can be
/// differentiated again. It may keep the broadcast shape and promoted dtype; null means zeros.
using Gradient = NDArray (*)(const Backward&);

/// Whether a kernel may write straight into the caller's `out`.
enum class OutputUse : uint8_t {
  kFresh,
  kDisjoint,     // if it overlaps no input
  kElementwise,  // also if it is exactly an input
};

/// Which elements of a primitive's results vary with which of its inputs'. The backward pass needs
/// that to give zero for a zero cotangent where the local derivative is infinite or NaN.
enum class Coupling : uint8_t {
  kNone,      // the local derivatives are always finite, or the rule sees to it
  kElements,  // each element stands alone
  kRows,      // each row along the last axis does
  kMatrices,  // each matrix in the last two axes does
  kProduct,   // the result is bilinear in the first two inputs
  kUnknown,   // any element may vary with any other
};

struct TapeEntry;
struct Sources;

/// For a primitive that only picks elements of its first input: where those of an output lie there.
using SourceRule = Sources (*)(const TapeEntry& entry, size_t output);

/// An operation that owns a kernel. Without a gradient, asking for one through it is an error.
struct Primitive {
  constexpr Primitive(const char* name, Gradient gradient, OutputUse use = OutputUse::kFresh)
      : name(name), gradient(gradient), output_use(use) {}
  constexpr Primitive(const char* name, Gradient gradient, Coupling coupling,
                      OutputUse use = OutputUse::kFresh)
      : name(name), gradient(gradient), output_use(use), coupling(coupling) {}
  constexpr Primitive(const char* name, Gradient gradient, SourceRule sources,
                      OutputUse use = OutputUse::kFresh)
      : name(name), gradient(gradient), output_use(use), sources(sources) {}

  const char* name;
  Gradient gradient;
  OutputUse output_use;
  Coupling coupling = Coupling::kNone;
  SourceRule sources = nullptr;
};

/// One application of a primitive.
struct TapeEntry {
  const Primitive* primitive;
  Arrays inputs;
  Arrays outputs;
  Dims saved;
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
  /// The integers that the primitive passed to apply(), such as axes.
  const Dims& saved() const { return entry_.saved; }
  /// Empty for a step's first input, and then kept, for work that its inputs' gradients share.
  Arrays& memo() const { return memo_; }

 private:
  BackwardPass& pass_;
  const TapeEntry& entry_;
  const Arrays& gradients_;
  size_t index_;
  Arrays& memo_;
};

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

  static bool any_recording();
  static bool any_follows(const NDArray& x) { return x.header().tapes != 0; }

  /// Records a step on every tape that follows one of its inputs.
  static void record(const Primitive& primitive, ArraySpan inputs, ArraySpan outputs,
                     const Dims& saved);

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
