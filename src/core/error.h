#pragma once

#include <exception>
#include <string>

#include "core/text.h"

namespace nd {

/// bindings/generator/enums.js reads this.
enum class ErrorCode : uint8_t {
  kShape,
  kDType,
  kArgument,
  kSingular,
  kOutOfMemory,
  kFormat,
  kUnsupported,
  kLimit,
  kGradient,
  kOverflow,
  kTrace,
  kInternal,
};

class Error : public std::exception {
 public:
  Error(ErrorCode code, std::string message) : code_(code), message_(std::move(message)) {}

  ErrorCode code() const { return code_; }
  const char* what() const noexcept override { return message_.c_str(); }

 private:
  ErrorCode code_;
  std::string message_;
};

[[noreturn]] void fail_with(ErrorCode code, std::initializer_list<TextPiece> message);

/// Throws an Error. Say what was expected and what came: the caller adds the op's name.
template <class... Pieces>
[[noreturn]] void fail(ErrorCode code, const Pieces&... message) {
  fail_with(code, {TextPiece(message)...});
}

/// The exception being handled as an Error, whatever its type.
Error current_error();

/// In a catch block: throws again with "context: " before the message.
[[noreturn]] void rethrow_in(std::string_view context);

}  // namespace nd
