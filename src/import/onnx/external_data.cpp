#include "import/onnx/external_data.h"

#include <charconv>

#include "core/error.h"
#include "import/file_kind.h"

namespace nd::onnx {
namespace {

uint64_t byte_count(std::string_view digits) {
  if (digits.empty()) return 0;
  uint64_t count = 0;
  const auto [end, error] = std::from_chars(&digits.front(), &digits.back() + 1, count);
  if (error != std::errc() || end != &digits.back() + 1) {
    fail(ErrorCode::kFormat, "expected a count of bytes for external data, got '", digits, "'");
  }
  return count;
}

std::string_view without_dot(std::string_view path) {
  return path.substr(path.starts_with("./") ? 2 : 0);
}

/// For a file that is not the size that the model implies.
void refuse_placeholder(const ExternalFile& file) try {
  refuse_text(file.file.bytes);
} catch (...) {
  rethrow_in(text("externalData '", file.location, "'"));
}

}  // namespace

ExternalRange::ExternalRange(const ExternalPlace& place, uint64_t needed)
    : location(without_dot(place.location)),
      offset(byte_count(place.offset)),
      length(byte_count(place.length)) {
  if (length == 0) length = needed;
}

size_t ExternalData::index_of(const ExternalPlace& place) const {
  size_t i = 0;
  while (i < files_.size() && without_dot(files_[i].location) != without_dot(place.location)) ++i;
  return i;
}

void ExternalData::note_start(const ExternalPlace& place) {
  const size_t i = index_of(place);
  const uint64_t offset = byte_count(place.offset);
  if (i < uses_.size() && offset > uses_[i].last_start) uses_[i] = {offset};
}

StoredBytes ExternalData::bytes_at(const ExternalPlace& place, uint64_t needed) {
  const size_t i = index_of(place);
  if (i == files_.size()) {
    fail(ErrorCode::kArgument, "its data is in the file '", place.location,
         "': pass that in the option externalData");
  }
  const auto [_, offset, length] = ExternalRange(place, needed);
  const auto& [location, file] = files_[i];
  const bool is_within = offset <= file.size && length <= file.size - offset;
  const StoredBytes stored = is_within ? file.range(offset, length) : StoredBytes();
  if (!is_within || stored.bytes.size() != length) {
    refuse_placeholder(files_[i]);
    fail(ErrorCode::kFormat, "expected ", length, " bytes at offset ", offset, " of '", location,
         "', which has ", file.size);
  }
  Use& use = uses_[i];
  if (offset == use.last_start && offset + length > use.end) {
    use = {offset, offset + length, byte_count(place.length) > 0};
  }
  return stored;
}

void ExternalData::check_sizes() const {
  for (size_t i = 0; i < files_.size(); ++i) {
    const auto& [location, file] = files_[i];
    if (uses_[i].end == 0 || uses_[i].end == file.size) continue;
    refuse_placeholder(files_[i]);
    // Several models may share a file, if they say which parts are theirs.
    if (uses_[i].has_length) continue;
    fail(ErrorCode::kFormat, "expected '", location, "' to end with its last tensor, after ",
         uses_[i].end, " bytes, but it has ", file.size, ": is it another model's?");
  }
}

}  // namespace nd::onnx
