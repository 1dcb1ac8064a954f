#include <emscripten/bind.h>

#include <memory>

#include "boundary.h"
#include "primitives/random/stream.h"

namespace nd::bindings {
namespace {

/// Held through shared_ptr, which makes Embind free it when its JavaScript object is collected.
struct Generator {
  Ref<RandomStream> stream;

  kernels::FastState& state() const { return std::get<kernels::FastState>(stream->state); }
};

using GeneratorPointer = std::shared_ptr<Generator>;

GeneratorPointer wrap(const Ref<RandomStream>& stream) {
  return std::make_shared<Generator>(stream);
}

GeneratorPointer from_entropy() { return wrap(RandomStream::fast(std::nullopt)); }
GeneratorPointer global() { return wrap(RandomStream::global()); }
GeneratorPointer spawn(const Generator& parent) { return wrap(parent.stream->spawn()); }

uintptr_t address(const Generator& g) { return reinterpret_cast<uintptr_t>(g.stream.get()); }

void seed(const Generator& g, uint64_t value) { g.state() = kernels::seed_fast_state(value); }

uint64_t state_word(const Generator& g, uint32_t index) {
  const kernels::FastState& state = g.state();
  return index == 0 ? state.key_low : index == 1 ? state.key_high : state.calls;
}

void set_state(const Generator& g, uint64_t key_low, uint64_t key_high, uint64_t calls) {
  g.state() = {key_low, key_high, calls};
}

}  // namespace

EMSCRIPTEN_BINDINGS(generator) {
  emscripten::class_<Generator>("Generator")
      .smart_ptr<GeneratorPointer>("GeneratorPointer")
      .class_function("fromEntropy", guarded<from_entropy>)
      .class_function("global", guarded<global>)
      .function("spawn", guarded<spawn>)
      .function("address", address)
      .function("seed", seed)
      .function("stateWord", state_word)
      .function("setState", set_state);
}

}  // namespace nd::bindings
