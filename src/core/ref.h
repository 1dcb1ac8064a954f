#pragma once

#include <cstdint>
#include <utility>

namespace nd {

/// A base for objects that Ref shares. Only the calling thread touches the count.
struct RefCounted {
  uint32_t references = 1;
};

/// A shared pointer one word wide. T derives from RefCounted and has a static destroy(T*).
template <class T>
class Ref {
 public:
  Ref() = default;
  Ref(const Ref& other) : object_(other.object_) {
    if (object_) ++object_->references;
  }
  Ref(Ref&& other) noexcept : object_(other.leak()) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() {
    if (object_ && --object_->references == 0) T::destroy(object_);
  }

  /// Takes over a reference: a new object's first, or one that leak() gave away.
  static Ref adopt(T* object) {
    Ref result;
    result.object_ = object;
    return result;
  }
  /// Adds a reference.
  static Ref share(T* object) {
    ++object->references;
    return adopt(object);
  }
  T* leak() { return std::exchange(object_, nullptr); }

  T* get() const { return object_; }
  T* operator->() const { return object_; }
  T& operator*() const { return *object_; }
  explicit operator bool() const { return object_ != nullptr; }

 private:
  T* object_ = nullptr;
};

}  // namespace nd
