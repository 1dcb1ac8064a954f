#include "import/streamed_file.h"

#include <algorithm>

#include "kernels/cast.h"

namespace nd {
namespace {

using Part = StreamedFile::Part;

const Part* last_from(const std::vector<Part>& parts, uint64_t offset) {
  const auto after = std::ranges::upper_bound(parts, offset, {}, &Part::offset);
  return after == parts.begin() ? nullptr : &after[-1];
}

StoredBytes bytes_in(const Part& part, size_t start, size_t length) {
  const bool is_whole = length == part.bytes.buffer()->size();
  return {{part.bytes.data<char>() + start, length}, is_whole ? part.bytes.buffer() : nullptr};
}

}  // namespace

NDArray StoredBytes::to_array(DType dtype, const Shape& shape) const {
  // Any byte but 0 is true, so bools are converted. Two constants may not share memory, since
  // either may be trained.
  const bool is_bool = dtype == DType::kBool;
  if (part && part->references == 1 && !is_bool) {
    return NDArray::over(Ref<Buffer>::share(part), 0, dtype, shape, contiguous_strides(shape));
  }
  NDArray x = NDArray::empty(dtype, shape);
  if (is_bool) {
    kernels::cast(DType::kUInt8, bytes.data(), dtype, x.data(), x.size());
  } else {
    std::ranges::copy(bytes, x.data<char>());
  }
  return x;
}

StoredBytes StreamedFile::field(std::string_view value) const {
  if (!value.empty() || !value.data() || parts.empty()) return {value};
  const auto offset = static_cast<uint64_t>(value.data() - bytes.data());
  const Part* const part = last_from(parts, offset);
  return part && part->offset == offset ? bytes_in(*part, 0, part->bytes.size()) : StoredBytes();
}

StoredBytes StreamedFile::range(uint64_t offset, uint64_t length) const {
  const Part* const part = last_from(parts, offset);
  if (part && offset + length <= part->offset + part->bytes.size()) {
    return bytes_in(*part, offset - part->offset, length);
  }
  return {offset + length <= bytes.size() ? bytes.substr(offset, length) : ""};
}

}  // namespace nd
