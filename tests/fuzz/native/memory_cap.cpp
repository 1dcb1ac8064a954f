// Stands for maxMemory. The linker's --wrap sends the library's calls here.
#include <sanitizer/allocator_interface.h>

#include <new>

#include "core/error.h"
#include "core/shape.h"
#include "targets.h"

namespace {

constexpr size_t kMaxBlockBytes = size_t{8} << 20;
constexpr size_t kMaxHeapBytes = size_t{512} << 20;
/// A broadcast view takes no memory, but its elements take time.
constexpr int64_t kMaxElements = 1 << 16;

bool has_room(size_t size) {
  return size < 4096 || !nd::fuzz::is_running_target ||
         (size <= kMaxBlockBytes && __sanitizer_get_current_allocated_bytes() < kMaxHeapBytes);
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {

void* __real_malloc(size_t size);
void* __wrap_malloc(size_t size) { return has_room(size) ? __real_malloc(size) : nullptr; }

// operator new and new[], which ASan would have abort.
void* __real__Znwm(size_t size);
void* __real__Znam(size_t size);
void* __wrap__Znwm(size_t size) {
  return has_room(size) ? __real__Znwm(size) : throw std::bad_alloc();
}
void* __wrap__Znam(size_t size) {
  return has_room(size) ? __real__Znam(size) : throw std::bad_alloc();
}

int64_t __real__ZN2nd21checked_element_countERKNS_4DimsEb(const nd::Shape& shape, bool inferred);
int64_t __wrap__ZN2nd21checked_element_countERKNS_4DimsEb(const nd::Shape& shape, bool inferred) {
  const int64_t count = __real__ZN2nd21checked_element_countERKNS_4DimsEb(shape, inferred);
  if (inferred || count <= kMaxElements) return count;
  nd::fail(nd::ErrorCode::kOutOfMemory, "too large to fuzz");
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
