#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace nd {

/// A view of a protobuf message. One that a file gives in several pieces is all of them merged.
/// Field, in wire.h, reads it.
class Message {
 public:
  Message(std::string_view bytes = {}) : bytes_(bytes) {}

  /// The message in a field that is not a list, if it is there.
  std::optional<Message> find(uint32_t number) const;
  /// The same, but empty if it is not there.
  Message at(uint32_t number) const { return find(number).value_or(Message()); }

  /// How many bytes a pass over its fields reads.
  size_t size() const { return bytes_.size(); }

 private:
  friend class Field;

  /// With a path, the pieces are the fields of those numbers, one inside the other, of the bytes.
  std::string_view bytes_;
  std::array<uint8_t, 7> path_{};
  uint8_t depth_ = 0;
};

}  // namespace nd
