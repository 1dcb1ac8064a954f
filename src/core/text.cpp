#include "core/text.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "core/decimal.h"
#include "core/shape.h"

namespace nd {
namespace {

std::string real_text(double value) {
  if (std::isnan(value)) return "NaN";
  if (std::signbit(value)) return "-" + real_text(-value);
  return std::isinf(value) ? "Infinity" : shortest_decimal(value);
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

/// A copy, since `long` and `long long` are distinct types of one size.
template <class T>
T integer_at(const void* address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

void append_piece(std::string& text, uint64_t kind, uintptr_t word) {
  using namespace pieces;
  const auto* address = reinterpret_cast<const void*>(word);  // NOLINT(performance-no-int-to-ptr)
  if (kind == kLiteral) text += static_cast<const char*>(address);
  if (kind == kDType) text += name_of(static_cast<DType>(word));
  if (kind == kSigned) text += std::to_string(int64_t{static_cast<intptr_t>(word)});
  if (kind == kUnsigned) text += std::to_string(uint64_t{word});
  if (kind == kInt64) text += std::to_string(integer_at<int64_t>(address));
  if (kind == kUInt64) text += std::to_string(integer_at<uint64_t>(address));
  if (kind == kReal) text += real_text(*static_cast<const double*>(address));
  if (kind == kView) text += *static_cast<const std::string_view*>(address);
  if (kind == kString) text += *static_cast<const std::string*>(address);
  if (kind == kDims) text += dims_text(*static_cast<const Dims*>(address));
}

}  // namespace

std::string pieces::join(uint64_t kinds, const uintptr_t* words) {
  std::string result;
  for (; kinds != 0; kinds /= kBase) append_piece(result, kinds % kBase, *words++);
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
