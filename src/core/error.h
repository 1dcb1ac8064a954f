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

namespace pieces {

[[noreturn]] void fail_with(ErrorCode code, uint64_t kinds, const uintptr_t* words);

template <class... Words>
[[noreturn, gnu::noinline]] void fail_with_words(ErrorCode code, uint64_t kinds, Words... words) {
  const uintptr_t list[] = {words...};
  fail_with(code, kinds, list);
}

}  // namespace pieces

/// Throws an Error. Say what was expected and what came: the caller adds the op's name.
template <class... Pieces>
[[noreturn, gnu::always_inline]] inline void fail(ErrorCode code, const Pieces&... message) {
  pieces::fail_with_words(code, pieces::kinds_of<Pieces...>(), pieces::piece(message).word...);
}

/// The exception being handled as an Error, whatever its type.
Error current_error();

/// In a catch block: throws again with "context: " before the message.
[[noreturn]] void rethrow_in(std::string_view context);

}  // namespace nd
