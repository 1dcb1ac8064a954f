#pragma once

#include <span>
#include <string_view>

#include "ops/registry/arguments.h"

// Compares a signature with a C++ function's parameters, at compile time.
namespace nd {

struct CppParameter {
  /// The signature's types that it can take, apart by spaces. "..." is for Arguments.
  std::string_view types;
  /// Whether it can tell that an argument is absent.
  bool may_be_absent = false;
};

/// The cases are those of Arguments::get.
template <class T>
consteval CppParameter cpp_parameter() {
  if constexpr (std::is_same_v<T, NDArray>) {
    return {"array indices", true};
  } else if constexpr (std::is_same_v<T, Arrays> || std::is_same_v<T, ArraySpan>) {
    return {"arrays", true};
  } else if constexpr (std::is_same_v<T, int64_t>) {
    return {"int size"};
  } else if constexpr (std::is_same_v<T, Dims>) {
    return {"ints shape"};
  } else if constexpr (std::is_same_v<T, double>) {
    return {"float"};
  } else if constexpr (std::is_same_v<T, std::vector<double>>) {
    return {"floats"};
  } else if constexpr (std::is_same_v<T, bool>) {
    return {"bool"};
  } else if constexpr (std::is_same_v<T, DType>) {
    return {"dtype"};
  } else if constexpr (std::is_same_v<T, std::string_view>) {
    return {"string slices choice"};
  } else if constexpr (std::is_same_v<T, RandomStream>) {
    return {"stream"};
  } else if constexpr (std::is_same_v<T, Arguments>) {
    return {"..."};
  } else if constexpr (std::is_enum_v<T>) {
    return {"choice"};
  } else {
    return {cpp_parameter<typename T::value_type>().types, true};  // std::optional
  }
}

enum class Mismatch : uint8_t {
  kNone,
  kTooFewParameters,
  kTooManyParameters,
  kWrongType,
  kNeedsOptional,
};

struct SignatureCheck {
  Mismatch mismatch = Mismatch::kNone;
  /// Counted from 0.
  size_t parameter = 0;
};

namespace signature_check {

/// Removes and returns the text up to the next separator outside square brackets.
consteval std::string_view take(std::string_view& text, char separator) {
  const char* const first = text.data();
  const size_t size = text.size();
  size_t end = 0;
  for (bool in_list = false; end < size && (in_list || first[end] != separator); ++end) {
    if (first[end] == '[' || first[end] == ']') in_list = !in_list;
  }
  text.remove_prefix(end < size ? end + 1 : size);
  if (text.starts_with(' ')) text.remove_prefix(1);
  return {first, end};
}

/// `item` is a parameter as a signature writes it.
consteval Mismatch compare(std::string_view item, CppParameter cpp) {
  take(item, ':');
  std::string_view type = take(item, ' ');
  if (type.ends_with('?')) {
    if (!cpp.may_be_absent) return Mismatch::kNeedsOptional;
    type.remove_suffix(1);
  }
  if (type.empty() || type.ends_with('\'')) type = "choice";  // empty for `overflow`
  while (!cpp.types.empty()) {
    if (take(cpp.types, ' ') == type) return Mismatch::kNone;
  }
  return Mismatch::kWrongType;
}

}  // namespace signature_check

/// For `unbound`: the function may take any number of the first parameters.
inline constexpr size_t kAnyCount = SIZE_MAX;

/// The function must take all but the last `unbound` parameters.
consteval SignatureCheck check_signature(std::string_view signature,
                                         std::span<const CppParameter> function, size_t unbound) {
  using signature_check::take;
  take(signature, '(');
  std::string_view rest = take(signature, ')');
  size_t count = 0;
  while (!rest.empty()) {
    const std::string_view item = take(rest, ',');
    if (item == "*") continue;
    if (count < function.size()) {
      if (function[count].types == "...") return {};
      const Mismatch mismatch = signature_check::compare(item, function[count]);
      if (mismatch != Mismatch::kNone) return {mismatch, count};
    }
    ++count;
  }
  if (unbound == kAnyCount) unbound = count < function.size() ? 0 : count - function.size();
  if (function.size() + unbound > count) return {Mismatch::kTooManyParameters, count - unbound};
  if (function.size() + unbound < count) return {Mismatch::kTooFewParameters, function.size()};
  return {};
}

/// Never defined. The compiler's error for a call of it shows the mismatch and the parameter.
void signature_does_not_match_function();

consteval void require_match(Mismatch mismatch, size_t /*parameter*/) {
  if (mismatch != Mismatch::kNone) signature_does_not_match_function();
}

consteval void require_match(SignatureCheck check) {
  require_match(check.mismatch, check.parameter);
}

}  // namespace nd
