#include "primitives/random/states.h"

#include <cstring>

#include "array/apply.h"
#include "array/elements.h"
#include "primitives/gradients/zero_cotangents.h"

namespace nd {
namespace {

constexpr int64_t kWords = 3;
static_assert(sizeof(kernels::FastState) == kWords * sizeof(uint64_t));
static_assert(sizeof(kernels::PhiloxState) == kWords * sizeof(uint64_t));

struct ReadStates {
  static constexpr Traits traits{.name = "read_states", .effect = Effect::kOrdered};
  HeldStreams held;

  Type infer(ArraySpan) const { return states_type(*held); }
  void eval(ArraySpan, const NDArray& out) const { write_elements(states_of(*held), out); }
  Streams streams() const { return *held; }
};

struct WriteStates {
  static constexpr Traits traits{.name = "write_states", .effect = Effect::kOrdered};
  HeldStreams held;

  Types infer(ArraySpan) const { return {}; }
  void eval(ArraySpan inputs, ArraySpan) const { set_states(*held, inputs[0]); }
  Streams streams() const { return *held; }
};

/// The states are its last input and its last result.
struct Seeded {
  const Traits& traits;
  Primitive inner;
  HeldStreams held;

  static ArraySpan without_states(ArraySpan arrays) { return {arrays.data(), arrays.size() - 1}; }

  Types infer(ArraySpan inputs) const {
    Types types = inner.infer(without_states(inputs));
    types.push_back(states_type(*held));
    return types;
  }
  Arrays run(ArraySpan inputs) const {
    const Rewound rewound(*held, inputs.back());
    Arrays results = evaluate(inner, without_states(inputs));
    results.push_back(states_of(*held));
    return results;
  }
  bool writes(size_t input) const { return inner.writes(input); }
  NDArray vjp(const Backward& b) const {
    TapeEntry entry = b.entry();
    Arrays cotangents = b.grads();
    entry.primitive = inner;
    for (Arrays* arrays : {&entry.inputs, &entry.outputs, &cotangents}) arrays->pop_back();
    entry.followed.pop_back();
    return apply_rule(Backward(b.pass(), entry, cotangents, b.index(), b.memo()));
  }
};

constexpr Traits kSeeded{.name = "redraw", .effect = Effect::kMayFail};
constexpr Traits kSeededWriter{.name = "redraw", .effect = Effect::kWrites};

}  // namespace

Type states_type(const Streams& streams) { return {DType::kUInt64, {std::ssize(streams), kWords}}; }

NDArray states_of(const Streams& streams) {
  NDArray states = NDArray::empty(DType::kUInt64, states_type(streams).shape);
  uint64_t* words = states.data<uint64_t>();
  for (const RandomStream* stream : streams) {
    std::visit([&](const auto& state) { std::memcpy(words, &state, sizeof(state)); },
               stream->state);
    words += kWords;
  }
  return states;
}

void set_states(const Streams& streams, const NDArray& states) {
  const NDArray rows = packed(states);
  const uint64_t* words = rows.data<uint64_t>();
  for (RandomStream* stream : streams) {
    std::visit([&](auto& state) { state = {words[0], words[1], words[2]}; }, stream->state);
    words += kWords;
  }
}

NDArray read_states(const Streams& streams) { return apply(ReadStates{streams}, {}); }

void write_states(const Streams& streams, const NDArray& states) {
  apply_many(WriteStates{streams}, {states});
}

Rewound::Rewound(const Streams& streams, const NDArray& states)
    : streams_(streams), before_(states_of(streams)) {
  set_states(streams, states);
}

Arrays apply_from(NDArray& states, const Streams& streams, const Primitive& primitive,
                  ArraySpan inputs) {
  Arrays all(inputs.begin(), inputs.end());
  all.push_back(states);
  const Traits& traits = primitive.traits().effect == Effect::kWrites ? kSeededWriter : kSeeded;
  Arrays results = apply_many(Seeded{traits, primitive.owned(), streams}, all);
  states = results.back();
  results.pop_back();
  return results;
}

HeldStreams::HeldStreams(const Streams& streams) : streams_(streams) {
  for (RandomStream* stream : streams) held_.push_back(Ref<RandomStream>::share(stream));
}

}  // namespace nd
