#include "primitives/random/stream.h"

#include <unistd.h>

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

}  // namespace

Ref<RandomStream> RandomStream::at(const State& state) {
  return Ref<RandomStream>::adopt(new RandomStream{{}, state});
}

Ref<RandomStream> RandomStream::fast(std::optional<uint64_t> seed) {
  return at(seed ? kernels::seed_fast_state(*seed) : kernels::FastState{entropy(), entropy()});
}

Ref<RandomStream> RandomStream::tensorflow(uint64_t seed, uint64_t seed2) {
  if (seed == 0 && seed2 == 0) return at(kernels::PhiloxState{entropy(), 0, entropy()});
  return at(kernels::PhiloxState{seed, 0, seed2});
}

const Ref<RandomStream>& RandomStream::global() {
  static const Ref<RandomStream> stream = make_lasting([] { return fast(std::nullopt); });
  return stream;
}

Ref<RandomStream> RandomStream::spawn() {
  Ref<RandomStream> child = at(kernels::spawn_fast_state(std::get<kernels::FastState>(state), 0));
  advance(0);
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
