#include "primitives/random/stream.h"

#include <unistd.h>

#include "array/apply.h"
#include "core/error.h"
#include "core/lasting.h"

namespace nd {
namespace {

uint64_t entropy() {
  uint64_t bits = 0;
  if (getentropy(&bits, sizeof bits) != 0) {
    fail(ErrorCode::kUnsupported, "the system gives no entropy; pass a seed");
  }
  return bits;
}

struct SetState {
  static constexpr Traits traits{.name = "seed", .effect = Effect::kOrdered};
  Ref<RandomStream> stream;
  RandomStream::State state;

  Types infer(ArraySpan) const { return {}; }
  void eval(ArraySpan, ArraySpan) const { stream->state = state; }
  Streams streams() const { return {stream.get()}; }
};

struct Spawn {
  static constexpr Traits traits{.name = "spawn", .effect = Effect::kOrdered};
  Ref<RandomStream> parent;
  Ref<RandomStream> child;

  Types infer(ArraySpan) const { return {}; }
  void eval(ArraySpan, ArraySpan) const {
    child->state = kernels::spawn_fast_state(std::get<kernels::FastState>(parent->state), 0);
    parent->advance(0);
  }
  Streams streams() const { return {parent.get(), child.get()}; }
};

Ref<RandomStream> make(const RandomStream::State& state) {
  return Ref<RandomStream>::adopt(new RandomStream{{}, state});
}

/// It differs from run to run and from example to example, as one from outside does.
Ref<RandomStream> unseeded(const RandomStream::State& state) {
  Ref<RandomStream> stream = make(state);
  stream->birth = 0;
  return stream;
}

}  // namespace

Ref<RandomStream> RandomStream::at(const State& state) {
  Ref<RandomStream> stream = make(state);
  if (context.interpreter) stream->set_state(state);
  return stream;
}

void RandomStream::set_state(const State& value) {
  apply_many(SetState{Ref<RandomStream>::share(this), value}, {});
}

Ref<RandomStream> RandomStream::fast(std::optional<uint64_t> seed) {
  return seed ? at(kernels::seed_fast_state(*seed))
              : unseeded(kernels::FastState{entropy(), entropy()});
}

Ref<RandomStream> RandomStream::tensorflow(uint64_t seed, uint64_t seed2) {
  if (seed == 0 && seed2 == 0) return unseeded(kernels::PhiloxState{entropy(), 0, entropy()});
  return at(kernels::PhiloxState{seed, 0, seed2});
}

const Ref<RandomStream>& RandomStream::global() {
  static const Ref<RandomStream> stream = make_lasting([] { return fast(std::nullopt); });
  return stream;
}

Ref<RandomStream> RandomStream::spawn() {
  Ref<RandomStream> child = make(state);
  child->birth = birth;
  apply_many(Spawn{Ref<RandomStream>::share(this), child}, {});
  return child;
}

void RandomStream::advance(uint64_t philox_blocks) {
  if (auto* fast_state = std::get_if<kernels::FastState>(&state)) {
    ++fast_state->calls;
  } else {
    std::get<kernels::PhiloxState>(state).advance(philox_blocks);
  }
}

}  // namespace nd
