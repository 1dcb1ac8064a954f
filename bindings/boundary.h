#pragma once

#include <emscripten/val.h>

#include "array/tape.h"

// What every bound class shares: handles, and errors that stop at the boundary.
namespace nd::bindings {

/// An array that JavaScript owns, as the address of its header. A class instance for each result
/// would cost several times as much as a small op does. The null array is 0.
using Handle = uintptr_t;

Handle give_away(NDArray x);
NDArray borrow(Handle handle);
void release(Handle handle);
/// Fails unless JavaScript may own that many more arrays.
void check_room_for_handles(size_t count);

/// The guarded calls that have begun and not returned.
inline uint32_t open_calls = 0;
/// Counts one more, and notes the context for recovery.
void begin_call() noexcept;
/// Drops the arguments and results of an op call that will never return.
void reset_call();

/// Keeps the exception being handled for JavaScript to fetch, and raises the flag that it polls.
void record_error() noexcept;

emscripten::val to_js(std::string_view text);
std::string from_js(const emscripten::val& text);

/// How a parameter or result crosses. Embind's own strings allocate without checking for failure,
/// and outside any guard.
template <class T>
struct Crossing {
  using Type = T;
  static T in(T value) { return value; }
};

template <>
struct Crossing<const std::string&> {
  using Type = emscripten::val;
  static std::string in(const Type& value) { return from_js(value); }
};

template <auto kFunction>
struct Guarded;

/// No exception may unwind into JavaScript, which would skip restoring the stack pointer.
template <class Returned, class... Parameters, Returned (*kFunction)(Parameters...)>
struct Guarded<kFunction> {
  static Returned call(typename Crossing<Parameters>::Type... arguments) noexcept {
    begin_call();
    try {
      if constexpr (std::is_void_v<Returned>) {
        kFunction(Crossing<Parameters>::in(arguments)...);
        --open_calls;
      } else {
        Returned result = kFunction(Crossing<Parameters>::in(arguments)...);
        --open_calls;
        return result;
      }
    } catch (...) {
      record_error();
      --open_calls;
      return Returned();
    }
  }
};

template <auto kFunction>
inline constexpr auto guarded = &Guarded<kFunction>::call;

/// `{ dtype, shape }`, with null for what is not known.
emscripten::val type_to_js(const NDArray& x);

template <class Items, class Convert>
emscripten::val list_to_js(const Items& items, Convert convert) {
  emscripten::val list = emscripten::val::array();
  size_t count = 0;
  for (const auto& item : items) list.set(count++, convert(item));
  return list;
}

}  // namespace nd::bindings
