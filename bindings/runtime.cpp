// What the module needs of its host, and tells it: entropy, memory, the variant and threads.
#include <emscripten/bind.h>
#include <emscripten/em_js.h>

#include "array/deferral.h"
#include "heap.h"
#include "kernels/parallel.h"
#include "kernels/variant.h"
#include "primitives/deferred/weights.h"

// clang-format off
EM_JS(void, fill_randomly, (void* target, size_t count), {
  HEAPU8.set(crypto.getRandomValues(new Uint8Array(count)), target >>> 0);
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

void defer_from(uint32_t size) { Deferral::least_size = size; }

}  // namespace

EMSCRIPTEN_BINDINGS(runtime) {
  emscripten::function("isRelaxed", kernels::is_relaxed);
  emscripten::function("reserveThreads", kernels::reserve_threads);
  emscripten::function("serveIndex", serve_index);
  emscripten::function("abandonIndex", abandon_index);
  emscripten::function("setUpHeap", set_up_heap);
  emscripten::function("deferFrom", defer_from);
}

}  // namespace nd::bindings
