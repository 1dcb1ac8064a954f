#include "import/tensorflow/saved_model/tensor_slice.h"

#include <algorithm>
#include <bit>
#include <charconv>

#include "core/error.h"
#include "import/wire.h"

namespace nd::tensorflow {
namespace {

constexpr int64_t kWholeAxis = -1;

TensorSlice within(const Shape& whole, const Dims& start, const Dims& lengths) {
  TensorSlice slice{start, lengths, lengths};
  bool fits = start.size() == whole.size();
  for (size_t i = 0; fits && i < whole.size(); ++i) {
    if (lengths[i] == kWholeAxis) slice.shape[i] = whole[i];
    fits = start[i] >= 0 && slice.shape[i] >= 0 && slice.shape[i] <= whole[i] - start[i];
  }
  if (fits) return slice;
  fail(ErrorCode::kFormat, "a slice of ", lengths, " from ", start, " is not within ", whole);
}

/// TensorFlow's ordered code: big-endian, after as many one bits as it has bytes. A negative
/// number has every bit of its complement's code flipped.
void append_signed(std::string& key, int64_t number) {
  const uint64_t magnitude = number < 0 ? ~number : number;
  const int size = std::min<int>(std::bit_width(magnitude) / 7 + 1, 8);
  const uint64_t code = number ^ (((uint64_t{1} << size) - 1) << 7 * size);
  for (int i = size; i-- > 0;) key += static_cast<char>(code >> 8 * i);
}

}  // namespace

TensorSlice TensorSlice::from_message(std::string_view message, const Shape& whole) {
  enum : uint8_t { kExtent = 1, kStart = 1, kLength = 2 };
  Dims start;
  Dims lengths;
  for (std::string_view extent : Field::all(message, kExtent)) {
    start.push_back(Field::last_integer(extent, kStart));
    lengths.push_back(Field::last_integer(extent, kLength, kWholeAxis));
  }
  return within(whole, start, lengths);
}

TensorSlice TensorSlice::from_text(std::string_view part, const Shape& whole) {
  if (part.empty()) return {Dims::filled(whole.size(), 0), whole};
  const auto number_in = [&](std::string_view digits) {
    int64_t number = 0;
    const char* end = digits.data() + digits.size();
    const auto [stop, error] = std::from_chars(end - digits.size(), end, number);
    if (error != std::errc() || stop != end) fail(ErrorCode::kFormat, "invalid slice '", part, "'");
    return number;
  };
  Dims start;
  Dims lengths;
  for (std::string_view axis : split_outside_brackets(part.substr(part.rfind(' ') + 1), ':')) {
    const size_t comma = axis.find(',');
    start.push_back(axis == "-" ? 0 : number_in(axis.substr(0, comma)));
    lengths.push_back(axis == "-" ? kWholeAxis : number_in(axis.substr(comma + 1)));
  }
  return within(whole, start, lengths);
}

TensorSlice TensorSlice::overlap(const TensorSlice& other) const {
  TensorSlice common;
  for (size_t i = 0; i < start.size(); ++i) {
    const int64_t end = std::min(start[i] + shape[i], other.start[i] + other.shape[i]);
    common.start.push_back(std::max(start[i], other.start[i]));
    common.shape.push_back(std::max<int64_t>(end - common.start[i], 0));
  }
  return common;
}

std::string TensorSlice::key(std::string_view tensor) const {
  // A name is UTF-8, so it has no byte that the code would escape.
  std::string key = text(std::string_view("\0", 1), tensor, std::string_view("\0\1", 2));
  if (!start.empty()) key += '\1';
  key += static_cast<char>(start.size());
  for (size_t i = 0; i < start.size(); ++i) {
    append_signed(key, start[i]);
    append_signed(key, lengths[i]);
  }
  return key;
}

}  // namespace nd::tensorflow
