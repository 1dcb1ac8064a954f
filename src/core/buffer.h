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
    enum class Role : uint8_t { kWeights, kIdentity };

    explicit Attachment(Role role) : role(role) {}
    virtual ~Attachment() = default;

    /// Gives an encoded buffer its plain elements, and clears that flag. If it throws, nothing has
    /// changed.
    virtual void decode(Buffer& /*buffer*/) {}

    Role role;
  };

  /// From this size on, the bytes are a block of allocate_elements().
  static constexpr uint64_t kLargeBytes = 1024;

  /// Fails with out_of_memory. The bytes are aligned for vectors; large ones to a cache line.
  static Ref<Buffer> allocate(uint64_t size);
  /// One without bytes, which stands for a value in the trace of that serial number.
  static Ref<Buffer> placeholder(uint64_t size, uint64_t trace);
  /// A buffer that `extended()` can lengthen to `capacity` bytes.
  static Ref<Buffer> with_room(uint64_t size, uint64_t capacity);
  static void destroy(Buffer* buffer) noexcept;

  /// A longer buffer that begins with these bytes and shares them until either is written. Null if
  /// there is no room, or if another buffer has taken it.
  Ref<Buffer> extended(uint64_t size);
  bool has_shared_bytes() { return static_cast<bool>(holder().storage_); }
  /// Must come before any write to bytes that may be shared. It may allocate.
  void prepare_to_write() {
    if (has_shared_bytes()) holder().unshare();
  }
  /// Whether its one holder may overwrite it.
  bool is_reusable() const { return references == 1 && !storage_; }

  /// Where the bytes of all but small buffers come from; std::free() takes them back.
  static void* (*allocate_elements)(size_t size);
  /// Says that nothing holds an address that data() gave, as between two calls from JavaScript.
  static void forget_addresses() { ++period_; }
  /// Moves a block of allocate_elements() down, unless its address may still be held.
  static bool move_elements(void* from, void* to);

  /// The total size of all buffers alive, but for caches.
  static uint64_t live_bytes();
  /// Says that it is part of a cache.
  void stop_counting();

  /// The serial number of the latest trace or batch to have begun.
  static inline uint64_t clock = 0;
  /// What the clock showed when it was made, which tells a trace's constants from its captures.
  uint64_t birth = clock;
  bool is_placeholder = false;
  /// Whether its birth was moved on, to make it a constant of a later trace.
  bool is_adopted = false;
  /// Whether its elements are held in another form, which its attachment knows. data() ends that.
  bool is_encoded = false;
  /// Whether it stands for a feed of a graph's run.
  bool is_fed = false;

  bool has_bytes() const { return data_ || owner_ || is_encoded || storage_; }
  /// Gives a buffer without bytes those of another, which has kLargeBytes or more.
  void take_bytes(Buffer& source);
  /// Gives a placeholder the bytes of another buffer.
  void materialize(Buffer& source) { owner_ = Ref<Buffer>::share(&source.holder()); }
  /// The buffer whose bytes these are.
  Buffer& holder() { return owner_ ? *owner_ : *this; }

  /// Valid until forget_addresses().
  std::byte* data() {
    Buffer& holder = this->holder();
    if (holder.is_encoded) [[unlikely]] {
      holder.attachment_->decode(holder);
    }
    return (holder.storage_ ? *holder.storage_ : holder).encoded_data();
  }
  /// Its own bytes as they lie.
  std::byte* encoded_data() {
    last_read_ = period_;
    return data_;
  }
  /// Whether something may hold the address of its bytes.
  bool is_being_read() const { return last_read_ == period_; }
  size_t size() const { return size_; }

  /// Counts writes, so that a gradient through a value changed since is refused.
  uint32_t version() const { return version_; }
  void mark_written() { ++version_; }

  Attachment* attachment(Attachment::Role role) const {
    return attachment_ && attachment_->role == role ? attachment_.get() : nullptr;
  }
  void attach(std::unique_ptr<Attachment> attachment) { attachment_ = std::move(attachment); }

 private:
  explicit Buffer(size_t size) : size_(size) {}
  static Ref<Buffer> make(uint64_t size, size_t inline_bytes);
  void place_in(void* block);
  void allocate_block();
  Ref<Buffer> prefix(uint64_t size);
  void unshare();

  static inline uint32_t period_ = 1;

  std::byte* data_ = nullptr;
  void* block_ = nullptr;  // of allocate_elements(), unless the bytes follow this header
  size_t size_;
  /// Of a storage, how many bytes its longest prefix has. Of a prefix, how many were taken before.
  size_t taken_ = 0;
  uint32_t last_read_ = 0;  // the period in which data() was last called
  uint32_t version_ = 0;
  bool is_counted_ = false;
  std::unique_ptr<Attachment> attachment_;
  Ref<Buffer> owner_;    // of the bytes, if it began as a placeholder
  Ref<Buffer> storage_;  // of which it is a prefix
};

/// A kernel's uninitialised working space.
template <class T>
class Scratch {
 public:
  explicit Scratch(uint64_t count)
      : buffer_(Buffer::allocate(count * sizeof(T))),
        data_(reinterpret_cast<T*>(buffer_->data())) {}

  T* data() const { return data_; }
  T& operator[](size_t i) const { return data_[i]; }

 private:
  Ref<Buffer> buffer_;
  T* data_;
};

}  // namespace nd
