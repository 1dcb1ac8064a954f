#pragma once

// Field makes the checks that protozero only asserts.
#define protozero_assert(condition) static_cast<void>(0)
#include <protozero/pbf_reader.hpp>
#include <string_view>
#include <vector>

#include "core/function_ref.h"
#include "import/message.h"

namespace nd {

/// The current field of a protobuf message. protozero trusts its caller about wire types, and its
/// length check overflows in 32 bits; these getters check both. Damage fails with code `format`.
class Field {
 public:
  /// Visits each field in turn, skipping those that `visit` does not read. As in protobuf, a field
  /// of another wire type than its getter's is an unknown one: its visit ends at that getter.
  static void each(const Message& message, FunctionRef<void(Field&)> visit);

  /// The bytes of each field of that number; or the last string, which is empty if there is none.
  static std::vector<std::string_view> all(const Message& message, uint32_t number);
  static std::string_view last(const Message& message, uint32_t number);
  static int64_t last_integer(const Message& message, uint32_t number, int64_t absent = 0);

  uint32_t number() const { return reader_.tag(); }
  /// Whether it holds bytes: a string, a message or a packed list.
  bool is_delimited() const;

  std::string_view bytes();
  int64_t integer();
  float real();
  uint32_t word();
  /// The key and value of an entry in a map of messages, or of strings.
  std::pair<std::string_view, Message> map_entry();
  std::pair<std::string_view, std::string_view> string_entry();

  /// Visits the bits of a repeated field's values, packed or not: of 4 or 8 bytes, or 0 for
  /// varints.
  void each_value(size_t width, FunctionRef<void(uint64_t)> visit);

  /// These append a repeated field's values, packed or not.
  void append_to(std::vector<int64_t>& values);
  void append_to(std::vector<float>& values);

 private:
  explicit Field(std::string_view message)
      : reader_(message.data(), message.size()), end_(message.data() + message.size()) {}

  /// Moves to the next field, past any groups, which no model has but as unknown fields.
  bool next();
  void skip();
  void take(protozero::pbf_wire_type expected);

  protozero::pbf_reader reader_;
  const char* end_;
  bool taken_ = false;
};

}  // namespace nd
