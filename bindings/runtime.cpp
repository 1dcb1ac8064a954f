// What the module needs of its host, and tells it: entropy, memory, the variant and threads.
#include <emscripten/bind.h>
#include <emscripten/em_js.h>

#include "heap.h"
#include "kernels/fused/fused_loop.h"
#include "kernels/parallel.h"
#include "kernels/variant.h"
#include "program/packed_weights.h"

// clang-format off
EM_JS(void, fill_randomly, (void* target, size_t count), {
  HEAPU8.set(crypto.getRandomValues(new Uint8Array(count)), target >>> 0);
})
EM_JS(uintptr_t, install_code, (const char* bytes, size_t size, uint32_t slot), {
  return Module['installCode'](bytes, size, slot);
})
// clang-format on

/// Emscripten's own hands getRandomValues the heap, which it refuses if that is shared.
extern "C" int getentropy(void* target, size_t count) {
  fill_randomly(target, count);
  return 0;
}

namespace nd::bindings {
namespace {

// A worker has no glue, and the names of exports are minified, so it calls through the table.
uintptr_t serve_index() { return reinterpret_cast<uintptr_t>(&kernels::serve); }
uintptr_t abandon_index() { return reinterpret_cast<uintptr_t>(&kernels::abandon_task); }

/// `is_held` tells whether JavaScript holds a view of the memory.
void set_up_heap(double max_bytes, emscripten::val is_held) {
  static const emscripten::val ask = std::move(is_held);
  heap::is_held = [] { return ask().as<bool>(); };
  heap::set_limit(static_cast<uint64_t>(max_bytes));
  GraphCache::max_memory = static_cast<uint64_t>(max_bytes);
}

void set_up_code(bool has_shared_memory) {
  const auto install = [](const char* bytes, size_t size, uint32_t slot) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a function's address is its place in the table
    return reinterpret_cast<kernels::Code::Function>(install_code(bytes, size, slot));
  };
  kernels::Code::set_host(install, has_shared_memory);
}

void emit_after(double cycles) { kernels::FusedLoop::cycles_before_emitting = cycles; }

}  // namespace

EMSCRIPTEN_BINDINGS(runtime) {
  emscripten::function("isRelaxed", kernels::is_relaxed);
  emscripten::function("reserveThreads", kernels::reserve_threads);
  emscripten::function("serveIndex", serve_index);
  emscripten::function("abandonIndex", abandon_index);
  emscripten::function("setUpHeap", set_up_heap);
  emscripten::function("setUpCode", set_up_code);
  emscripten::function("emitAfter", emit_after);
}

}  // namespace nd::bindings
