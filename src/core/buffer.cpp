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

[[noreturn]] void fail_to_allocate(uint64_t size) {
  fail(ErrorCode::kOutOfMemory, "out of memory: could not allocate ", size, " bytes beside the ",
       total_bytes, " in use");
}

}  // namespace

Ref<Buffer> Buffer::allocate(uint64_t size) {
  // The header and the bytes share one allocation.
  const size_t alignment = size >= kLargeBytes ? kCacheLineBytes : kVectorBytes;
  void* block = size <= kMaxBytes ? std::malloc(sizeof(Buffer) + alignment - 1 + size) : nullptr;
  if (!block) fail_to_allocate(size);
  std::byte* data = static_cast<std::byte*>(block) + sizeof(Buffer);
  data += -reinterpret_cast<uintptr_t>(data) & (alignment - 1);
  total_bytes += size;
  return Ref<Buffer>::adopt(new (block) Buffer(data, size));
}

Ref<Buffer> Buffer::deferred(uint64_t size, std::unique_ptr<Attachment> recipe) {
  void* block = size <= kMaxBytes ? std::malloc(sizeof(Buffer)) : nullptr;
  if (!block) fail_to_allocate(size);
  Ref<Buffer> buffer = Ref<Buffer>::adopt(new (block) Buffer(nullptr, size));
  buffer->is_counted_ = false;
  buffer->attach(std::move(recipe));
  return buffer;
}

void Buffer::settle(Buffer& spent) {
  data_ = spent.data_;
  owner_ = spent.owner_ ? spent.owner_ : Ref<Buffer>::share(&spent);
  attachment_.reset();
}

void Buffer::stop_counting() {
  if (std::exchange(is_counted_, false)) total_bytes -= size_;
}

void Buffer::destroy(Buffer* buffer) {
  buffer->stop_counting();
  buffer->~Buffer();
  std::free(buffer);
}

uint64_t Buffer::live_bytes() { return total_bytes; }

}  // namespace nd
