#include "core/buffer.h"

#include <cstdlib>
#include <cstring>
#include <new>

#include "core/error.h"

namespace nd {
namespace {

constexpr size_t kVectorBytes = 16;
constexpr size_t kCacheLineBytes = 64;
constexpr uint64_t kMaxBytes = (uint64_t{1} << 32) - (1 << 16);

uint64_t total_bytes = 0;

[[noreturn]] void fail_to_allocate(uint64_t size) {
  fail(ErrorCode::kOutOfMemory, "out of memory: could not allocate ", size, " bytes beside the ",
       total_bytes, " in use");
}

std::byte* aligned_after(void* start, size_t skipped, size_t alignment) {
  std::byte* const data = static_cast<std::byte*>(start) + skipped;
  return data + (-reinterpret_cast<uintptr_t>(data) & (alignment - 1));
}

/// A block of elements starts with the address of its buffer.
std::byte* elements_in(void* block) { return aligned_after(block, sizeof(void*), kCacheLineBytes); }

}  // namespace

void* (*Buffer::allocate_elements)(size_t) = [](size_t size) { return std::malloc(size); };

Ref<Buffer> Buffer::make(uint64_t size, size_t inline_bytes) {
  void* header = size <= kMaxBytes ? std::malloc(sizeof(Buffer) + inline_bytes) : nullptr;
  if (!header) fail_to_allocate(size);
  return Ref<Buffer>::adopt(new (header) Buffer(size));
}

void Buffer::place_in(void* block) {
  *static_cast<Buffer**>(block) = this;
  block_ = block;
  data_ = elements_in(block);
}

void Buffer::allocate_block() {
  void* block = allocate_elements(kCacheLineBytes + size_);
  if (!block) fail_to_allocate(size_);
  place_in(block);
}

Ref<Buffer> Buffer::allocate(uint64_t size) {
  const bool is_large = size >= kLargeBytes;
  Ref<Buffer> buffer = make(size, is_large ? 0 : kVectorBytes - 1 + size);
  if (is_large) {
    buffer->allocate_block();
  } else {
    buffer->data_ = aligned_after(buffer.get(), sizeof(Buffer), kVectorBytes);
  }
  buffer->is_counted_ = true;
  total_bytes += size;
  return buffer;
}

Ref<Buffer> Buffer::prefix(uint64_t size) {
  Ref<Buffer> buffer = make(size, 0);
  buffer->storage_ = Ref<Buffer>::share(this);
  buffer->taken_ = std::exchange(taken_, buffer->size_);
  return buffer;
}

Ref<Buffer> Buffer::with_room(uint64_t size, uint64_t capacity) {
  return allocate(capacity)->prefix(size);
}

Ref<Buffer> Buffer::extended(uint64_t size) {
  Buffer* const storage = holder().storage_.get();
  if (!storage || storage->taken_ != size_ || size > storage->size_) return {};
  return storage->prefix(size);
}

void Buffer::unshare() {
  allocate_block();
  std::memcpy(data_, storage_->data_, size_);
  storage_ = {};
  is_counted_ = true;
  total_bytes += size_;
}

Ref<Buffer> Buffer::placeholder(uint64_t size, uint64_t trace) {
  Ref<Buffer> buffer = make(size, 0);
  buffer->birth = trace;
  buffer->is_placeholder = true;
  return buffer;
}

void Buffer::take_bytes(Buffer& source) {
  place_in(std::exchange(source.block_, nullptr));
  source.data_ = nullptr;
}

bool Buffer::move_elements(void* from, void* to) {
  Buffer& buffer = **static_cast<Buffer**>(from);
  if (buffer.is_being_read()) return false;
  std::memmove(elements_in(to), buffer.data_, buffer.size_);
  buffer.place_in(to);
  return true;
}

void Buffer::stop_counting() {
  if (std::exchange(is_counted_, false)) total_bytes -= size_;
}

void Buffer::destroy(Buffer* buffer) noexcept {
  buffer->stop_counting();
  // The longest prefix gives its room back.
  Buffer* const storage = buffer->storage_.get();
  if (storage && storage->taken_ == buffer->size_) storage->taken_ = buffer->taken_;
  std::free(buffer->block_);
  buffer->~Buffer();
  std::free(buffer);
}

uint64_t Buffer::live_bytes() { return total_bytes; }

}  // namespace nd
