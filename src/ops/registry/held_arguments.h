#pragma once

#include <new>

#include "ops/registry/arguments.h"

namespace nd {

/// Owns the converted arguments of one call. As temporaries, each would need code of its own to
/// destroy it, in each of the hundreds of functions that call an op.
class HeldArguments {
 public:
  static constexpr size_t kMaxCount = 24;

  explicit HeldArguments(const Arguments& arguments) : arguments_(arguments) {}
  ~HeldArguments() {
    while (count_ > 0) {
      Slot& slot = slots_[--count_];
      slot.destroy(slot.bytes);
    }
  }
  HeldArguments(const HeldArguments&) = delete;
  HeldArguments& operator=(const HeldArguments&) = delete;

  /// As Arguments::get.
  template <class T>
  decltype(auto) get(size_t i) {
    using Converted = decltype(arguments_.get<T>(i));
    if constexpr (std::is_trivially_destructible_v<Converted>) {
      return arguments_.get<T>(i);
    } else {
      return hold<Converted>(i);
    }
  }

 private:
  struct Slot {
    alignas(Dims) std::byte bytes[sizeof(std::optional<Dims>)];
    void (*destroy)(void* value) noexcept;
  };

  template <class T>
  T&& hold(size_t i) {
    static_assert(sizeof(T) <= sizeof(Slot::bytes));
    Slot& slot = slots_[count_];
    T* const value = new (slot.bytes) T(arguments_.get<T>(i));
    slot.destroy = [](void* held) noexcept { static_cast<T*>(held)->~T(); };
    ++count_;
    return std::move(*value);
  }

  const Arguments& arguments_;
  size_t count_ = 0;
  Slot slots_[kMaxCount];
};

}  // namespace nd
