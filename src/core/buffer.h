#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "core/ref.h"

namespace nd {

/// Uninitialised bytes that arrays share.
class Buffer : public RefCounted {
 public:
  /// What a buffer stands for beyond its bytes, such as a list of arrays.
  struct Attachment {
    virtual ~Attachment() = default;
  };

  /// Fails with out_of_memory. The bytes are aligned for vectors; large ones to a cache line.
  static Ref<Buffer> allocate(uint64_t size);
  static void destroy(Buffer* buffer);

  /// The total size of all buffers alive.
  static uint64_t live_bytes();

  std::byte* data() const { return data_; }
  size_t size() const { return size_; }

  /// Counts writes, so that a gradient through a value changed since is refused.
  uint32_t version() const { return version_; }
  void mark_written() { ++version_; }

  const Attachment* attachment() const { return attachment_.get(); }
  void attach(std::unique_ptr<Attachment> attachment) { attachment_ = std::move(attachment); }

 private:
  Buffer(std::byte* data, size_t size) : data_(data), size_(size) {}

  std::byte* data_;
  size_t size_;
  uint32_t version_ = 0;
  std::unique_ptr<Attachment> attachment_;
};

/// A kernel's uninitialised working space.
template <class T>
class Scratch {
 public:
  explicit Scratch(uint64_t count) : buffer_(Buffer::allocate(count * sizeof(T))) {}

  T* data() const { return reinterpret_cast<T*>(buffer_->data()); }
  T& operator[](size_t i) const { return data()[i]; }

 private:
  Ref<Buffer> buffer_;
};

}  // namespace nd
