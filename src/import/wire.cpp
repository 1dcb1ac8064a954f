#include "import/wire.h"

#include <cstring>

#include "core/error.h"

namespace nd {

using protozero::pbf_wire_type;

void Field::each(std::string_view message, FunctionRef<void(Field&)> visit) try {
  Field field(message);
  while (field.reader_.next()) {
    if (field.number() == 0) fail(ErrorCode::kFormat, "the protobuf data has a field numbered 0");
    field.taken_ = false;
    visit(field);
    if (field.taken_) continue;
    if (field.is_delimited()) {
      field.bytes();
    } else {
      field.reader_.skip();
    }
  }
} catch (const protozero::exception& error) {
  fail(ErrorCode::kFormat, "the protobuf data is damaged or cut short (", error.what(), ")");
}

std::vector<std::string_view> Field::all(std::string_view message, uint32_t number) {
  std::vector<std::string_view> values;
  each(message, [&](Field& field) {
    if (field.number() == number) values.push_back(field.bytes());
  });
  return values;
}

std::string_view Field::last(std::string_view message, uint32_t number) {
  std::string_view value;
  each(message, [&](Field& field) {
    if (field.number() == number) value = field.bytes();
  });
  return value;
}

int64_t Field::last_integer(std::string_view message, uint32_t number, int64_t absent) {
  int64_t value = absent;
  each(message, [&](Field& field) {
    if (field.number() == number) value = field.integer();
  });
  return value;
}

std::pair<std::string_view, std::string_view> Field::map_entry() {
  const std::string_view entry = bytes();
  return {last(entry, 1), last(entry, 2)};
}

std::string_view Field::bytes() {
  take(pbf_wire_type::length_delimited);
  const char* start = end_ - reader_.length();
  const uint64_t length = protozero::decode_varint(&start, end_);
  if (length > static_cast<uint64_t>(end_ - start)) throw protozero::end_of_buffer_exception();
  const protozero::data_view view = reader_.get_view();
  return {view.data(), view.size()};
}

int64_t Field::integer() {
  take(pbf_wire_type::varint);
  return reader_.get_int64();
}

float Field::real() {
  take(pbf_wire_type::fixed32);
  return reader_.get_float();
}

uint32_t Field::word() {
  take(pbf_wire_type::fixed32);
  return reader_.get_fixed32();
}

void Field::each_value(size_t width, FunctionRef<void(uint64_t)> visit) {
  if (!is_delimited()) {
    if (width != sizeof(uint64_t)) return visit(width == 0 ? integer() : word());
    take(pbf_wire_type::fixed64);
    return visit(reader_.get_fixed64());
  }
  const std::string_view packed = bytes();
  if (width > 0 && packed.size() % width != 0) throw protozero::end_of_buffer_exception();
  const char* end = packed.data() + packed.size();
  for (const char* next = end - packed.size(); next != end; next += width) {
    uint64_t bits = width == 0 ? protozero::decode_varint(&next, end) : 0;
    for (size_t i = 0; i < width; ++i) bits |= uint64_t{static_cast<uint8_t>(next[i])} << 8 * i;
    visit(bits);
  }
}

void Field::append_to(std::vector<int64_t>& values) {
  each_value(0, [&](uint64_t bits) { values.push_back(static_cast<int64_t>(bits)); });
}

void Field::append_to(std::vector<float>& values) {
  if (is_delimited()) return append_packed(values);
  values.push_back(real());
}

void Field::append_to(std::vector<double>& values) {
  if (is_delimited()) return append_packed(values);
  take(pbf_wire_type::fixed64);
  values.push_back(reader_.get_double());
}

bool Field::is_delimited() const { return reader_.wire_type() == pbf_wire_type::length_delimited; }

void Field::take(pbf_wire_type expected) {
  if (reader_.wire_type() != expected) {
    fail(ErrorCode::kFormat, "protobuf field ", number(), " has the wrong wire type");
  }
  taken_ = true;
}

template <class T>
void Field::append_packed(std::vector<T>& values) {
  const std::string_view packed = bytes();
  if (packed.size() % sizeof(T) != 0) throw protozero::end_of_buffer_exception();
  if (packed.empty()) return;
  const size_t before = values.size();
  values.resize(before + packed.size() / sizeof(T));
  std::memcpy(&values[before], packed.data(), packed.size());
}

}  // namespace nd
