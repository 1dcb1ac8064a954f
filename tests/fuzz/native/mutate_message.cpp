#include "mutate_message.h"

#include <cmath>
#include <cstring>
#include <protozero/pbf_reader.hpp>
#include <random>
#include <vector>

#include "../../native/calls/argument_maker.h"

namespace nd::fuzz {
namespace {

using protozero::pbf_wire_type;

constexpr int kMaxDepth = 24;

struct Piece {
  /// A hash of the field numbers that lead to it.
  uint64_t path;
  /// The message that holds it, among the pieces, or -1.
  int parent;
  pbf_wire_type type;
  std::string_view whole;
  std::string_view key;
  std::string_view value;
  bool is_leaf = true;
};

/// Bytes that parse as a message are taken for one.
bool list_pieces(std::string_view message, int parent, int depth, std::vector<Piece>& pieces) {
  const size_t first = pieces.size();
  const char* next = message.data();
  const char* end = next + message.size();
  // Exceptions are slow under ASan, and most strings are not messages.
  const auto varint = [&] {
    uint64_t value = 0;
    for (int shift = 0; next != end && shift < 64; shift += 7) {
      value |= uint64_t{*next & 0x7fU} << shift;
      if ((*next++ & 0x80) == 0) return value;
    }
    return UINT64_MAX;
  };
  while (next != end) {
    const char* start = next;
    const uint64_t key = varint();
    const char* value = next;
    const std::string_view key_bytes(start, next);
    const auto type = static_cast<pbf_wire_type>(key & 7);
    uint64_t size = UINT64_MAX;
    if (type == pbf_wire_type::varint && next != end) {
      varint();
      size = 0;
    }
    if (type == pbf_wire_type::fixed32) size = 4;
    if (type == pbf_wire_type::fixed64) size = 8;
    if (type == pbf_wire_type::length_delimited) {
      size = varint();
      value = next;
    }
    if (key < 8 || key >= 256 || size > static_cast<uint64_t>(end - next)) {
      pieces.resize(first);
      return false;
    }
    next += size;
    const auto place = static_cast<int>(pieces.size());
    const uint64_t path = (parent < 0 ? 0 : pieces[parent].path) * 257 + key;
    pieces.push_back({path, parent, type, {start, next}, key_bytes, {value, next}});
    if (type == pbf_wire_type::length_delimited && size > 0 && depth < kMaxDepth) {
      const bool is_message = list_pieces({value, next}, place, depth + 1, pieces);
      pieces[place].is_leaf = !is_message;
    }
  }
  return true;
}

std::string varint_of(uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes += static_cast<char>(value);
}

std::string with_value(const Piece& piece, const std::string& value) {
  const bool has_length = piece.type == pbf_wire_type::length_delimited;
  return std::string(piece.key) + (has_length ? varint_of(value.size()) : "") + value;
}

std::string replaced(std::string_view outer, std::string_view inner, const std::string& bytes) {
  return std::string(outer).replace(inner.data() - outer.data(), inner.size(), bytes);
}

class Mutator {
 public:
  Mutator(std::string_view donor, unsigned seed) : engine_(seed) {
    list_pieces(donor, -1, 0, donated_);
  }

  size_t below(size_t limit) { return engine_() % limit; }

  std::string changed(const Piece& piece) {
    const size_t way = below(16);
    if (way == 0) return "";
    if (way == 1) return std::string(piece.whole) + std::string(like(piece).whole);
    if (way < 6 || !piece.is_leaf) return std::string(like(piece).whole);
    if (piece.type == pbf_wire_type::varint) return with_value(piece, varint_of(integer()));
    return with_value(piece, with_new_element(std::string(piece.value), piece.type));
  }

 private:
  int64_t integer() {
    if (below(3) == 0) return kExtremes[below(std::size(kExtremes))];
    return static_cast<int64_t>(below(below(4) == 0 ? 28 : 7)) - 2;
  }

  const Piece& like(const Piece& piece) {
    const Piece* chosen = &piece;
    size_t seen = 0;
    for (const Piece& other : donated_) {
      if (other.path == piece.path && below(++seen) == 0) chosen = &other;
    }
    return *chosen;
  }

  /// The bytes may be a packed list of varints, or the elements of a tensor.
  std::string with_new_element(std::string bytes, pbf_wire_type type) {
    if (type == pbf_wire_type::length_delimited && (bytes.size() < 4 || below(4) == 0)) {
      return bytes.replace(below(bytes.size() + 1), below(2), varint_of(integer()));
    }
    constexpr float kReals[] = {0, -1, 0.5, 2, 1e-30F, 1e10, 3e38F, INFINITY, -INFINITY, NAN};
    const int64_t whole = integer();
    const size_t width = bytes.size() % 8 == 0 && below(2) == 0 ? 8 : 4;
    const void* element = &whole;
    if (width == 4 && below(2) == 0) element = &kReals[below(std::size(kReals))];
    std::memcpy(&bytes[below(bytes.size() / width) * width], element, width);
    return bytes;
  }

  std::minstd_rand engine_;
  std::vector<Piece> donated_;
};

}  // namespace

std::string mutate_message(std::string_view message, std::string_view donor, unsigned seed) {
  std::vector<Piece> pieces;
  list_pieces(message, -1, 0, pieces);
  if (pieces.empty()) return std::string(donor);
  Mutator mutator(donor, seed);
  const Piece* piece = &pieces[mutator.below(pieces.size())];
  // Numbers reach further than names, most changes to which are refused at once.
  for (int tries = 0; tries < 2 && piece->type != pbf_wire_type::varint; ++tries) {
    piece = &pieces[mutator.below(pieces.size())];
  }
  std::string bytes = mutator.changed(*piece);
  while (piece->parent >= 0) {
    const Piece& outer = pieces[piece->parent];
    bytes = with_value(outer, replaced(outer.value, piece->whole, bytes));
    piece = &outer;
  }
  return replaced(message, piece->whole, bytes);
}

}  // namespace nd::fuzz
