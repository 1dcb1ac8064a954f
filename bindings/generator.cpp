#include <emscripten/bind.h>

#include "boundary.h"
#include "core/error.h"
#include "primitives/random/stream.h"

namespace nd::bindings {
namespace {

/// Not held through shared_ptr, for which Embind would allocate outside any guard.
struct Generator {
  Ref<RandomStream> stream;
};

Generator* from_entropy() { return new Generator{RandomStream::fast(std::nullopt)}; }
Generator* from_seed(uint64_t seed) { return new Generator{RandomStream::fast(seed)}; }
Generator* global() { return new Generator{RandomStream::global()}; }
Generator* spawn(const Generator& parent) { return new Generator{parent.stream->spawn()}; }

uintptr_t address(const Generator& g) { return reinterpret_cast<uintptr_t>(g.stream.get()); }

void seed(const Generator& g, uint64_t value) {
  g.stream->set_state(kernels::seed_fast_state(value));
}

uint64_t state_word(const Generator& g, uint32_t index) {
  if (innermost_trace())
    fail(ErrorCode::kTrace,
         "a generator's state cannot be read inside jit, scan, cond or whileLoop");
  const auto& state = std::get<kernels::FastState>(g.stream->state);
  return index == 0 ? state.key_low : index == 1 ? state.key_high : state.calls;
}

void set_state(const Generator& g, uint64_t key_low, uint64_t key_high, uint64_t calls) {
  g.stream->set_state(kernels::FastState{key_low, key_high, calls});
}

}  // namespace

EMSCRIPTEN_BINDINGS(generator) {
  const auto owned = emscripten::return_value_policy::take_ownership();
  emscripten::class_<Generator>("Generator")
      .class_function("fromEntropy", guarded<from_entropy>, owned)
      .class_function("fromSeed", guarded<from_seed>, owned)
      .class_function("global", guarded<global>, owned)
      .function("spawn", guarded<spawn>, owned)
      .function("address", address)
      .function("seed", guarded<seed>)
      .function("stateWord", guarded<state_word>)
      .function("setState", guarded<set_state>);
}

}  // namespace nd::bindings
