#include "import/wire.h"

#include <bit>
#include <utility>

#include "core/error.h"

namespace nd {

using protozero::pbf_wire_type;

namespace {

constexpr uint64_t kStartGroup = 3;
constexpr uint64_t kEndGroup = 4;

struct OtherWireType {};

}  // namespace

std::optional<Message> Message::find(uint32_t number) const {
  std::optional<Message> found;
  bool is_in_pieces = false;
  Field::each(*this, [&](Field& field) {
    if (field.number() != number) return;
    is_in_pieces = std::exchange(found, Message(field.bytes())).has_value();
  });
  if (!is_in_pieces) return found;
  Message pieces = *this;
  pieces.path_.at(pieces.depth_++) = number;
  return pieces;
}

void Field::each(const Message& message, FunctionRef<void(Field&)> visit) try {
  if (message.depth_ > 0) {
    Message outer = message;
    const uint32_t number = outer.path_[--outer.depth_];
    return each(outer, [&](Field& piece) {
      if (piece.number() == number) each(piece.bytes(), visit);
    });
  }
  Field field(message.bytes_);
  while (field.next()) {
    field.taken_ = false;
    try {
      visit(field);
    } catch (const OtherWireType&) {
      field.taken_ = false;
    }
    if (!field.taken_) field.skip();
  }
} catch (const protozero::exception& error) {
  fail(ErrorCode::kFormat, "the protobuf data is damaged or cut short (", error.what(), ")");
}

bool Field::next() {
  std::vector<uint64_t> open_groups;
  while (reader_) {
    const char* rest = end_ - reader_.length();
    const uint64_t key = protozero::decode_varint(&rest, end_);
    const auto [number, type] = std::pair(key >> 3, key & 7);
    if (number == 0) fail(ErrorCode::kFormat, "the protobuf data has a field numbered 0");
    if (type != kStartGroup && type != kEndGroup) {
      reader_.next();
      if (open_groups.empty()) return true;
      skip();
      continue;
    }
    if (type == kStartGroup) {
      open_groups.push_back(number);
    } else if (!open_groups.empty() && open_groups.back() == number) {
      open_groups.pop_back();
    } else {
      fail(ErrorCode::kFormat, "the protobuf data is damaged (it ends a group that is not open)");
    }
    reader_ = {rest, static_cast<size_t>(end_ - rest)};
  }
  if (!open_groups.empty()) throw protozero::end_of_buffer_exception();
  return false;
}

void Field::skip() {
  if (is_delimited()) {
    bytes();
  } else {
    reader_.skip();
  }
}

std::vector<std::string_view> Field::all(const Message& message, uint32_t number) {
  std::vector<std::string_view> values;
  each(message, [&](Field& field) {
    if (field.number() == number) values.push_back(field.bytes());
  });
  return values;
}

std::string_view Field::last(const Message& message, uint32_t number) {
  std::string_view value;
  each(message, [&](Field& field) {
    if (field.number() == number) value = field.bytes();
  });
  return value;
}

int64_t Field::last_integer(const Message& message, uint32_t number, int64_t absent) {
  int64_t value = absent;
  each(message, [&](Field& field) {
    if (field.number() == number) value = field.integer();
  });
  return value;
}

std::pair<std::string_view, Message> Field::map_entry() {
  const Message entry = bytes();
  return {last(entry, 1), entry.at(2)};
}

std::pair<std::string_view, std::string_view> Field::string_entry() {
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
  each_value(sizeof(float), [&](uint64_t bits) {
    values.push_back(std::bit_cast<float>(static_cast<uint32_t>(bits)));
  });
}

bool Field::is_delimited() const { return reader_.wire_type() == pbf_wire_type::length_delimited; }

void Field::take(pbf_wire_type expected) {
  if (reader_.wire_type() != expected) throw OtherWireType();
  taken_ = true;
}

}  // namespace nd
