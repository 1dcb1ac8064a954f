#include "primitives/batch.h"

#include <algorithm>

#include "array/apply.h"
#include "array/copy.h"
#include "core/error.h"
#include "primitives/control/loop.h"
#include "primitives/gradients/gradient_sum.h"
#include "primitives/random/states.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

/// A view whose gradient rule knows nothing of batches, and so runs under a vmap of its own.
struct Vectorized {
  const Traits& traits;
  Primitive inner;

  Layout view(ArraySpan inputs) const { return layout_of(inputs.back()); }

  NDArray vjp(const Backward& b) const {
    if (!inner.has_vjp()) fail(ErrorCode::kUnsupported, traits.name, " has no gradient");
    const Vectorizer vectorizer(b.output().dim(0));
    TapeEntry entry = b.entry();
    Arrays cotangents = b.grads();
    entry.primitive = inner;
    for (Arrays* arrays : {&entry.inputs, &entry.outputs, &cotangents}) {
      for (NDArray& x : *arrays) x = vectorizer.enter(x);
    }
    Arrays memo;
    const NDArray gradient = inner.vjp(Backward(b.pass(), entry, cotangents, b.index(), memo));
    if (!gradient) return {};
    const NDArray& x = entry.inputs[b.index()];
    return vectorizer.leave(sum_to(gradient, x.shape()));
  }
};

Arrays all_aligned(const Primitive& primitive, ArraySpan given, const Batch& batch) {
  size_t ndim = 0;
  for (const NDArray& x : given) ndim = std::max(ndim, x.ndim());
  for (const Type& type : primitive.infer(given)) ndim = std::max(ndim, type.shape.size());
  Arrays inputs;
  for (size_t i = 0; i < given.size(); ++i) inputs.push_back(batch.aligned(i, ndim));
  return inputs;
}

}  // namespace

Batch::Batch(int64_t size, uint64_t serial, ArraySpan given) : size_(size) {
  for (const NDArray& x : given) {
    varies_.push_back(x && x.header().batch == serial);
    inputs_.push_back(varies_.back() ? x.examples() : x);
  }
}

NDArray Batch::full(size_t i) const {
  const NDArray& x = inputs_[i];
  return varies_[i] || !x ? x : broadcast_to(x, Shape{size_} + x.shape());
}

Arrays Batch::all_full() const {
  Arrays inputs;
  for (size_t i = 0; i < inputs_.size(); ++i) inputs.push_back(full(i));
  return inputs;
}

NDArray Batch::aligned(size_t i, size_t wanted) const {
  if (!varies_[i] || ndim(i) >= wanted) return inputs_[i];
  return expand_dims(inputs_[i], Dims::iota(1 + wanted - ndim(i)).from(1));
}

Dims after_examples(Dims axes) {
  for (int64_t& axis : axes) ++axis;
  return axes;
}

NDArray merge_examples(const NDArray& x) {
  return reshape(x, Shape{multiply_sizes(x.dim(0), x.dim(1))} + x.shape().from(2));
}

NDArray split_examples(const NDArray& x, const NDArray& like) {
  return reshape(x, like.shape().first(2) + x.shape().from(1));
}

bool Vectorizer::takes(const Primitive& primitive, ArraySpan inputs) const {
  // Each example draws for itself, unless each would have seeded the stream alike.
  const auto is_older = [&](const RandomStream* stream) { return stream->birth < serial; };
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i]) continue;
    if (inputs[i].header().batch == serial) return true;
    // A loop would write it once for each example.
    const Buffer* const target = primitive.writes(i) ? inputs[i].buffer() : nullptr;
    if (target && !target->is_placeholder && target->birth < serial) return true;
  }
  return primitive.traits().effect >= Effect::kRandom &&
         std::ranges::any_of(primitive.streams(), is_older);
}

Arrays Vectorizer::process(const Primitive& primitive, ArraySpan inputs) {
  Batch batch(size_, serial, inputs);
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!primitive.writes(i) || batch.varies(i)) continue;
    fail(
        ErrorCode::kTrace,
        "under vmap, an array that all examples share, such as a capture or fresh zeros, cannot be "
        "overwritten by each: build the result with where, stack or scatter");
  }
  const Setting interpreter(context.interpreter, outer);
  const Setting tapes(context.hidden_tapes, context.hidden_tapes | ~outer_tapes);
  Arrays results = batched(primitive, inputs, batch);
  if (batch.has_shared_results) return results;
  for (NDArray& y : results) {
    const NDArray all = std::exchange(y, enter(y));
    // Ops count on a kernel's results being contiguous.
    if (!primitive.is_view() && !y.is_contiguous()) y = enter(copy(all));
  }
  return results;
}

Arrays Vectorizer::batched(const Primitive& primitive, ArraySpan inputs, Batch& batch) const {
  if (primitive.has_batch()) {
    Arrays results = primitive.batch(batch);
    if (!results.empty()) return results;
  }
  switch (primitive.traits().batching) {
    case Batching::kLeading:
      return apply_many(primitive, batch.all_full());
    case Batching::kBroadcast:
      return apply_many(primitive, all_aligned(primitive, inputs, batch));
    case Batching::kLoop:
      if (!primitive.is_view()) return looped(primitive, batch);
  }
  return apply_many(Vectorized{primitive.traits(), primitive.owned()}, batch.all_full());
}

Arrays Vectorizer::looped(const Primitive& primitive, const Batch& batch) const {
  Streams own = primitive.streams();
  std::erase_if(own, [&](const RandomStream* stream) { return stream->birth < serial; });
  const NDArray states = own.empty() ? NDArray() : read_states(own);
  Arrays examples;
  for (size_t i = 0; i < batch.input_count(); ++i) {
    if (batch.varies(i)) examples.push_back(batch.input(i));
  }
  return scan({}, examples, size_, false, [&](ArraySpan slices) {
    Arrays inputs;
    size_t next = 0;
    for (size_t i = 0; i < batch.input_count(); ++i) {
      inputs.push_back(batch.varies(i) ? slices[next++] : batch.input(i));
    }
    if (states) write_states(own, states);
    return apply_many(primitive, inputs);
  });
}

}  // namespace nd
