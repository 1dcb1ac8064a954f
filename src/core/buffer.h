#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "core/ref.h"

namespace nd {

/// Uninitialised bytes that arrays share.
class Buffer : public RefCounted {
 public:
  /// What a buffer stands for beyond its bytes.
  struct Attachment {
    enum class Role : uint8_t { kList, kRecipe, kWeights };

    explicit Attachment(Role role) : role(role) {}
    virtual ~Attachment() = default;
    /// Only a recipe does anything: it calls settle().
    virtual void fill(Buffer&) {}

    Role role;
  };

  /// Fails with out_of_memory. The bytes are aligned for vectors; large ones to a cache line.
  static Ref<Buffer> allocate(uint64_t size);
  /// One whose bytes the recipe computes when they are first asked for.
  static Ref<Buffer> deferred(uint64_t size, std::unique_ptr<Attachment> recipe);
  static void destroy(Buffer* buffer);

  /// The total size of all buffers alive, but for caches.
  static uint64_t live_bytes();
  /// Says that it is part of a cache.
  void stop_counting();

  bool is_deferred() const { return data_ == nullptr; }
  /// Gives a deferred buffer the bytes of one that nothing will read again, and drops its recipe.
  void settle(Buffer& spent);

  std::byte* data() {
    if (is_deferred()) attachment_->fill(*this);
    return data_;
  }
  size_t size() const { return size_; }

  /// Counts writes, so that a gradient through a value changed since is refused.
  uint32_t version() const { return version_; }
  void mark_written() { ++version_; }

  Attachment* attachment(Attachment::Role role) const {
    return attachment_ && attachment_->role == role ? attachment_.get() : nullptr;
  }
  void attach(std::unique_ptr<Attachment> attachment) { attachment_ = std::move(attachment); }

 private:
  Buffer(std::byte* data, size_t size) : data_(data), size_(size) {}

  std::byte* data_;
  size_t size_;
  uint32_t version_ = 0;
  bool is_counted_ = true;
  std::unique_ptr<Attachment> attachment_;
  Ref<Buffer> owner_;  // of the bytes, if it was deferred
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
