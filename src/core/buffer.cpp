#include "core/buffer.h"

#include <cstdlib>
#include <new>

#include "core/error.h"

namespace nd {
namespace {

constexpr size_t kVectorBytes = 16;
constexpr size_t kCacheLineBytes = 64;
constexpr uint64_t kLargeBytes = 1024;
constexpr uint64_t kMaxBytes = (uint64_t{1} << 32) - (1 << 16);

uint64_t total_bytes = 0;

}  // namespace

Ref<Buffer> Buffer::allocate(uint64_t size) {
  // The header and the bytes share one allocation.
  const size_t alignment = size >= kLargeBytes ? kCacheLineBytes : kVectorBytes;
  void* block = size <= kMaxBytes ? std::malloc(sizeof(Buffer) + alignment - 1 + size) : nullptr;
  if (!block) {
    fail(ErrorCode::kOutOfMemory, "out of memory: could not allocate ", size, " bytes beside the ",
         total_bytes, " in use");
  }
  std::byte* data = static_cast<std::byte*>(block) + sizeof(Buffer);
  data += -reinterpret_cast<uintptr_t>(data) & (alignment - 1);
  total_bytes += size;
  return Ref<Buffer>::adopt(new (block) Buffer(data, size));
}

void Buffer::destroy(Buffer* buffer) {
  total_bytes -= buffer->size_;
  buffer->~Buffer();
  std::free(buffer);
}

uint64_t Buffer::live_bytes() { return total_bytes; }

}  // namespace nd
