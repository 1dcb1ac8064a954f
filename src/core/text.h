#pragma once

#include <concepts>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/dims.h"
#include "core/dtype.h"

namespace nd {

// A message is passed as one word for each piece, and one number that tells the kinds of them all.
// So a call site costs little code, and all messages of one length share a function.
namespace pieces {

enum Kind : uint8_t {
  // The word is the value.
  kLiteral = 1,
  kDType,
  kSigned,
  kUnsigned,
  // The word is its address.
  kInt64,
  kUInt64,
  kReal,
  kView,
  kString,
  kDims,
  kBase,
};

template <Kind kIts>
struct Piece {
  static constexpr Kind kKind = kIts;
  uintptr_t word;
};

template <Kind kKind>
[[gnu::always_inline]] inline Piece<kKind> at(const void* address) {
  return {reinterpret_cast<uintptr_t>(address)};
}

[[gnu::always_inline]] inline auto piece(const char* text) { return at<kLiteral>(text); }
[[gnu::always_inline]] inline auto piece(const std::string_view& text) { return at<kView>(&text); }
[[gnu::always_inline]] inline auto piece(const std::string& text) { return at<kString>(&text); }
[[gnu::always_inline]] inline auto piece(const double& value) { return at<kReal>(&value); }
/// Prints as [2, 3], with ? for a size that is not known.
[[gnu::always_inline]] inline auto piece(const Dims& dims) { return at<kDims>(&dims); }
[[gnu::always_inline]] inline auto piece(DType dtype) {
  return Piece<kDType>{static_cast<uintptr_t>(dtype)};
}
template <std::integral T>
[[gnu::always_inline]] inline auto piece(const T& value) {
  if constexpr (sizeof(T) == 8) {
    return at<(std::is_signed_v<T> ? kInt64 : kUInt64)>(&value);
  } else {
    return Piece<(std::is_signed_v<T> ? kSigned : kUnsigned)>{static_cast<uintptr_t>(value)};
  }
}

/// The kinds as digits to the base kBase, the first piece's lowest.
template <class... Pieces>
consteval uint64_t kinds_of() {
  static_assert(sizeof...(Pieces) <= 18, "too many pieces: join some with text() first");
  uint64_t kinds = 0, place = 1;
  ((kinds += place * decltype(piece(std::declval<const Pieces&>()))::kKind, place *= kBase), ...);
  return kinds;
}

std::string join(uint64_t kinds, const uintptr_t* words);

template <class... Words>
[[gnu::noinline]] std::string join_words(uint64_t kinds, Words... words) {
  const uintptr_t list[] = {words...};
  return join(kinds, list);
}

}  // namespace pieces

/// text("axis ", 3, " of ", shape) is "axis 3 of [2, 2]".
template <class... Pieces>
[[gnu::always_inline]] inline std::string text(const Pieces&... message) {
  return pieces::join_words(pieces::kinds_of<Pieces...>(), pieces::piece(message).word...);
}

std::string_view trim(std::string_view text);

/// The trimmed, non-empty parts between separators that stand outside any brackets.
std::vector<std::string_view> split_outside_brackets(std::string_view text, char separator);

/// "; did you mean 'x'?" for the candidate nearest to a mistyped name, or "" if none is near.
std::string suggestion(std::string_view name, std::span<const std::string_view> candidates);

}  // namespace nd
