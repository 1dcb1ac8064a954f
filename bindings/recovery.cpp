// When JavaScript's stack overflows inside a call, the call never returns. The package notices, and
// puts the module in order before the next. Only the call's temporary memory is lost.
#include <emscripten/bind.h>

#include "boundary.h"
#include "core/cache.h"
#include "core/lasting.h"
#include "kernels/interruption.h"
#include "program/packed_weights.h"

// NOLINTBEGIN(*-reserved-identifier,*-identifier-naming): Emscripten's own
extern "C" uintptr_t emscripten_stack_get_current();
extern "C" void _emscripten_stack_restore(uintptr_t pointer);
// NOLINTEND(*-reserved-identifier,*-identifier-naming)

namespace nd::bindings {
namespace {

/// How things stood when an open call began.
struct CallStart {
  Context context;
  uint32_t open_tapes;
};

/// Calls nest only through callbacks, which the package limits to fewer.
constexpr size_t kMaxOpenCalls = 64;
constinit CallStart call_starts[kMaxOpenCalls] = {};

uintptr_t open_calls_address() { return reinterpret_cast<uintptr_t>(&open_calls); }

[[gnu::noinline]] void reset(const CallStart& start) {
  kernels::reset_split();
  Cache::reset();
  reads_weights_in_place = false;
  Lasting::reset();
  context = start.context;
  Tape::keep_only(start.open_tapes);
  reset_call();
}

/// It may have no frame of its own, which would put the stack pointer back.
void recover(uint32_t calls, uintptr_t stack_pointer) {
  reset(call_starts[calls % kMaxOpenCalls]);
  _emscripten_stack_restore(stack_pointer);
  open_calls = calls;
}

}  // namespace

void begin_call() noexcept {
  call_starts[open_calls % kMaxOpenCalls] = {context, Tape::open_tapes()};
  if (open_calls++ == 0) Buffer::forget_addresses();
}

EMSCRIPTEN_BINDINGS(recovery) {
  emscripten::function("openCallsAddress", open_calls_address);
  emscripten::function("stackPointer", emscripten_stack_get_current);
  emscripten::function("recover", recover);
}

}  // namespace nd::bindings
