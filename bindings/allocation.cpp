// The C library's allocation functions; room for exceptions when the heap is full; and for tests, a
// way to make any allocation fail.
#include <emscripten/bind.h>

#include <cstdlib>

#include "core/buffer.h"
#include "heap.h"

namespace {

namespace heap = nd::bindings::heap;

struct alignas(16) Slot {
  std::byte bytes[240];
  bool is_taken;
};

Slot reserve[16];

uint32_t spared = 0;
uint32_t failing = 0;

bool must_fail() {
  if (failing == 0) return false;
  const bool fails = spared == 0;
  --(fails ? failing : spared);
  return fails;
}

/// Fails `count` allocations after the next `after`. Gives how many of the last order are left.
uint32_t fail_allocations(uint32_t after, uint32_t count) {
  spared = after;
  return std::exchange(failing, count);
}

void* allocate_elements(size_t size) {
  return must_fail() ? nullptr : heap::allocate_movable(size);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

void* aligned_alloc(size_t alignment, size_t size) {
  return must_fail() ? nullptr : heap::allocate(size, alignment);
}

void* malloc(size_t size) { return aligned_alloc(1, size); }

void free(void* bytes) {
  if (bytes) heap::release(bytes);
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

// These replace libc++abi's, whose reserve tangles its free list after some use, and then hangs.
// NOLINTBEGIN(*-reserved-identifier,*-identifier-naming,misc-use-internal-linkage)
namespace __cxxabiv1 {

void* __aligned_malloc_with_fallback(size_t size) {
  if (void* block = std::aligned_alloc(alignof(Slot), size)) return block;
  for (Slot& slot : reserve) {
    if (size <= sizeof slot.bytes && !std::exchange(slot.is_taken, true)) return &slot;
  }
  return nullptr;
}

void __aligned_free_with_fallback(void* block) {
  if (block < std::begin(reserve) || block >= std::end(reserve)) return std::free(block);
  static_cast<Slot*>(block)->is_taken = false;
}

}  // namespace __cxxabiv1
// NOLINTEND(*-reserved-identifier,*-identifier-naming,misc-use-internal-linkage)

EMSCRIPTEN_BINDINGS(allocation) {
  nd::Buffer::allocate_elements = allocate_elements;
  emscripten::function("failAllocations", fail_allocations);
  emscripten::function("allocatedBytes", heap::allocated_bytes);
}
