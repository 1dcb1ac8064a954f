#pragma once

#include <concepts>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/dims.h"
#include "core/dtype.h"

namespace nd {

/// One part of a message. Its type is erased, so that a call site costs little code.
class TextPiece {
 public:
  TextPiece(const char* text) : kind_(Kind::kLiteral), literal_(text) {}
  TextPiece(std::string_view text) : kind_(Kind::kText), text_(text) {}
  TextPiece(const std::string& text) : TextPiece(std::string_view(text)) {}
  TextPiece(DType dtype) : kind_(Kind::kDType), dtype_(dtype) {}
  TextPiece(double value) : kind_(Kind::kReal), real_(value) {}
  template <std::signed_integral T>
  TextPiece(T value) : kind_(Kind::kSigned), signed_(value) {}
  template <std::unsigned_integral T>
  TextPiece(T value) : kind_(Kind::kUnsigned), unsigned_(value) {}
  /// Prints as [2, 3], with ? for a size that is not known.
  TextPiece(const Dims& dims) : kind_(Kind::kDims), dims_(&dims) {}

  void append_to(std::string& text) const;

 private:
  enum class Kind : uint8_t { kLiteral, kText, kDType, kReal, kSigned, kUnsigned, kDims };

  Kind kind_;
  union {
    const char* literal_;
    std::string_view text_;
    DType dtype_;
    double real_;
    int64_t signed_;
    uint64_t unsigned_;
    const Dims* dims_;
  };
};

std::string join_pieces(std::initializer_list<TextPiece> pieces);

/// text("axis ", 3, " of ", shape) is "axis 3 of [2, 2]".
template <class... Pieces>
std::string text(const Pieces&... pieces) {
  return join_pieces({TextPiece(pieces)...});
}

std::string_view trim(std::string_view text);

/// The trimmed, non-empty parts between separators that stand outside any brackets.
std::vector<std::string_view> split_outside_brackets(std::string_view text, char separator);

/// "; did you mean 'x'?" for the candidate nearest to a mistyped name, or "" if none is near.
std::string suggestion(std::string_view name, std::span<const std::string_view> candidates);

}  // namespace nd
