#include "core/text.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <numeric>

#include "core/shape.h"

namespace nd {
namespace {

/// The fewest digits that read back as the same double, with JavaScript's special names.
std::string real_text(double value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value < 0 ? "-Infinity" : "Infinity";
  char digits[32];
  for (int precision = 15; precision <= 17; ++precision) {
    std::snprintf(digits, sizeof digits, "%.*g", precision, value);
    if (std::strtod(digits, nullptr) == value) break;
  }
  return digits;
}

std::string dims_text(const Dims& dims) {
  std::string result = "[";
  for (int64_t size : dims) {
    if (result.size() > 1) result += ", ";
    result += size == kUnknown ? "?" : std::to_string(size);
  }
  return result + "]";
}

/// Levenshtein's distance, blind to the case of ASCII letters.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const size_t replaced = diagonal + ((letter | 0x20) != (b[j - 1] | 0x20));
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

void TextPiece::append_to(std::string& text) const {
  switch (kind_) {
    case Kind::kLiteral:
      text += literal_;
      return;
    case Kind::kText:
      text += text_;
      return;
    case Kind::kDType:
      text += name_of(dtype_);
      return;
    case Kind::kReal:
      text += real_text(real_);
      return;
    case Kind::kSigned:
      text += std::to_string(signed_);
      return;
    case Kind::kUnsigned:
      text += std::to_string(unsigned_);
      return;
    case Kind::kDims:
      text += dims_text(*dims_);
      return;
  }
}

std::string join_pieces(std::initializer_list<TextPiece> pieces) {
  std::string result;
  for (const TextPiece& piece : pieces) piece.append_to(result);
  return result;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpaces = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
  return text.substr(0, text.find_last_not_of(kSpaces) + 1);
}

std::vector<std::string_view> split_outside_brackets(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  int depth = 0;
  size_t start = 0;
  for (size_t i = 0; i <= text.size(); ++i) {
    const char letter = i < text.size() ? text[i] : separator;
    depth += (letter == '(' || letter == '[') - (letter == ')' || letter == ']');
    if (letter != separator || depth != 0) continue;
    const std::string_view part = trim(text.substr(start, i - start));
    if (!part.empty()) parts.push_back(part);
    start = i + 1;
  }
  return parts;
}

std::string suggestion(std::string_view name, std::span<const std::string_view> candidates) {
  constexpr size_t kLongestCompared = 100;
  if (name.size() > kLongestCompared) return "";
  std::string_view nearest;
  size_t least = name.size() / 2 + 2;
  for (std::string_view candidate : candidates) {
    if (candidate.size() > kLongestCompared) continue;
    const size_t distance = edit_distance(name, candidate);
    if (distance >= least) continue;
    least = distance;
    nearest = candidate;
  }
  return nearest.empty() ? "" : text("; did you mean '", nearest, "'?");
}

}  // namespace nd
