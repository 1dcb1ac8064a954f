#include "import/flat_table.h"

#include <flatbuffers/string.h>
#include <flatbuffers/table.h>

#include <cstring>

#include "core/error.h"

namespace nd {
namespace {

constexpr size_t kOffsetBytes = sizeof(flatbuffers::uoffset_t);

const uint8_t* address(std::string_view file, size_t place) {
  return reinterpret_cast<const uint8_t*>(file.data()) + place;
}

flatbuffers::Verifier verifier_of(std::string_view file) {
  return flatbuffers::Verifier(address(file, 0), file.size(), flatbuffers::Verifier::Options());
}

void verify(bool holds, const char* what) {
  if (!holds) fail(ErrorCode::kFormat, "it is cut short or damaged: ", what, " is out of place");
}

/// The verifier does not ask that the elements of a vector be aligned.
int64_t read_integer(const char* bytes, size_t width) {
  uint64_t bits = 0;
  std::memcpy(&bits, bytes, width);
  const size_t unused = 64 - 8 * width;
  return static_cast<int64_t>(bits << unused) >> unused;
}

}  // namespace

FlatTable::FlatTable(std::string_view file, Budget& budget) : file_(file), budget_(&budget) {
  if (file.size() >= FLATBUFFERS_MAX_BUFFER_SIZE) {
    fail(ErrorCode::kFormat, "a FlatBuffers file has less than 2 GiB");
  }
  *this = table_at(0);
}

size_t FlatTable::follow(size_t place) const {
  const size_t offset = verifier_of(file_).VerifyOffset(place);
  verify(offset != 0, "an offset");
  budget_->spend(Budget::kEdgeBytes);
  return place + offset;
}

FlatTable FlatTable::table_at(size_t place) const {
  FlatTable table = *this;
  table.start_ = follow(place);
  verify(verifier_of(file_).VerifyTableStart(address(file_, table.start_)), "a table");
  return table;
}

std::string_view FlatTable::text_at(size_t place) const {
  const auto* string = reinterpret_cast<const flatbuffers::String*>(address(file_, follow(place)));
  verify(verifier_of(file_).VerifyString(string), "a string");
  budget_->spend(string->size());
  return {string->c_str(), string->size()};
}

size_t FlatTable::place_of(int field) const {
  const auto* table = reinterpret_cast<const flatbuffers::Table*>(address(file_, start_));
  // A vtable begins with its own size and the table's.
  const size_t offset = table->GetOptionalFieldOffset((field + 2) * sizeof(flatbuffers::voffset_t));
  return offset == 0 ? 0 : start_ + offset;
}

bool FlatTable::has(int field) const { return place_of(field) != 0; }

int32_t FlatTable::integer(int field, size_t width) const {
  const size_t place = place_of(field);
  if (place == 0) return 0;
  verify(verifier_of(file_).Verify(place, width), "a number");
  return static_cast<int32_t>(read_integer(&file_[place], width));
}

std::string_view FlatTable::text(int field) const {
  return has(field) ? text_at(place_of(field)) : "";
}

FlatTable FlatTable::table(int field) const {
  verify(has(field), "a table");
  return table_at(place_of(field));
}

std::string_view FlatTable::bytes(int field, size_t width) const {
  if (!has(field)) return "";
  const size_t start = follow(place_of(field));
  size_t end = 0;
  verify(verifier_of(file_).VerifyVectorOrString(address(file_, start), width, &end), "a vector");
  budget_->spend(end - start);
  return file_.substr(start + kOffsetBytes, end - start - kOffsetBytes);
}

Dims FlatTable::integers(int field, size_t width) const {
  const std::string_view stored = bytes(field, width);
  budget_->spend(uint64_t{stored.size()} / width * sizeof(int64_t));
  Dims values;
  for (size_t i = 0; i < stored.size(); i += width)
    values.push_back(read_integer(&stored[i], width));
  return values;
}

std::vector<double> FlatTable::doubles(int field) const {
  std::vector<double> values;
  for (const int64_t bits : integers(field, sizeof(double))) {
    values.push_back(std::bit_cast<double>(bits));
  }
  return values;
}

std::vector<std::string_view> FlatTable::texts(int field) const {
  const std::string_view offsets = bytes(field, kOffsetBytes);
  std::vector<std::string_view> items;
  for (size_t i = 0; i < offsets.size(); i += kOffsetBytes) {
    items.push_back(text_at(&offsets[i] - file_.data()));
  }
  return items;
}

std::vector<FlatTable> FlatTable::tables(int field) const {
  const std::string_view offsets = bytes(field, kOffsetBytes);
  std::vector<FlatTable> items;
  for (size_t i = 0; i < offsets.size(); i += kOffsetBytes) {
    items.push_back(table_at(&offsets[i] - file_.data()));
  }
  return items;
}

}  // namespace nd
