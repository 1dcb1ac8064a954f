#pragma once

#include "array/context.h"
#include "array/primitive.h"

namespace nd {

/// What a primitive's `batch` may ask about its step. The results that it gives have the examples
/// along their first axis.
class Batch {
 public:
  Batch(int64_t size, uint64_t serial, ArraySpan given);

  int64_t size() const { return size_; }
  size_t input_count() const { return inputs_.size(); }
  /// Whether that input differs between the examples.
  bool varies(size_t i) const { return varies_[i]; }
  /// With the examples along its first axis if it varies, and otherwise as it was given.
  const NDArray& input(size_t i = 0) const { return inputs_[i]; }
  /// With the examples along its first axis, whether or not it varies.
  NDArray full(size_t i = 0) const;
  Arrays all_full() const;
  /// Fit to broadcast with others whose examples have that many axes.
  NDArray aligned(size_t i, size_t ndim) const;
  /// How many axes one example has.
  size_t ndim(size_t i) const { return inputs_[i].ndim() - varies_[i]; }

  /// A rule sets this if its results serve all examples, and so lack that first axis.
  bool has_shared_results = false;

 private:
  int64_t size_;
  Arrays inputs_;
  std::vector<bool> varies_;
};

/// The axes, as they are once the examples stand before them.
Dims after_examples(Dims axes);

/// Views that merge the examples into the axis after theirs, and take them out again.
NDArray merge_examples(const NDArray& x);
NDArray split_examples(const NDArray& x, const NDArray& like);

/// One vmap. While it is open, a primitive on an array from enter() runs for all examples.
class Vectorizer : public Interpreter {
 public:
  explicit Vectorizer(int64_t size) : size_(size) {}

  /// Stands for each slice across x's first axis.
  NDArray enter(const NDArray& x) const { return NDArray::example_of(x, serial); }
  /// What y is for each example, along a new first axis.
  NDArray leave(const NDArray& y) const { return Batch(size_, serial, {y}).full(); }

  bool is_trace() const override { return false; }
  bool takes(const Primitive& primitive, ArraySpan inputs) const override;
  Arrays process(const Primitive& primitive, ArraySpan inputs) override;

 private:
  Arrays batched(const Primitive& primitive, ArraySpan inputs, Batch& batch) const;
  Arrays looped(const Primitive& primitive, const Batch& batch) const;

  int64_t size_;
};

}  // namespace nd
