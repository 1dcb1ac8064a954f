#pragma once

#include <cstddef>
#include <cstdint>

// The module's allocator. One small block left above a large one would split the memory in two once
// that is freed, and WebAssembly has no way to map around it. So small blocks have the bottom of
// the memory to themselves, and then chunks at its far end. Between them lie the elements of
// arrays, which slide together when nothing else makes room.
namespace nd::bindings::heap {

/// Says how far the memory may grow, before anything large is allocated.
void set_limit(uint64_t bytes);

/// Each is null if there is no room, even without the caches.
void* allocate(size_t size, size_t alignment);
/// For a Buffer, which is asked before its block moves.
void* allocate_movable(size_t size);

void release(void* bytes);
size_t allocated_bytes();

/// Whether JavaScript holds a view of the memory, so that nothing may move.
inline bool (*is_held)() = [] { return false; };

}  // namespace nd::bindings::heap
