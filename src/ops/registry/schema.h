#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ops/registry/value.h"

namespace nd {

/// The signature's names for these are in schema.cpp.
enum class ParameterType : uint8_t {
  kArray,
  kIndices,  // an array; a list given for it holds integers
  kArrays,
  kInt,
  kSize,  // an int that inference may leave unknown
  kInts,
  kShape,  // ints that inference may leave unknown
  kFloat,
  kFloats,
  kBool,
  kDType,
  kString,
  kChoice,
  kSlices,  // the remaining arguments, as the text of a NumPy index
  kStream,  // the options rng and seeds
};

struct Parameter {
  std::string_view name;
  ParameterType type;
  std::string_view type_text;
  std::string_view default_text;
  Value default_value;
  std::vector<std::string_view> choices;
  bool optional;
  bool named_only;
  /// An array that is a setting or a statistic, so that training must leave its constants alone.
  bool is_fixed;
  /// Whether it may be an ArrayList. Any other parameter refuses one.
  bool accepts_list;

  bool takes_arrays() const { return type <= ParameterType::kArrays; }
};

struct Result {
  std::string_view name;
  std::string_view dtype_rule;
  bool is_list;
  std::string_view counted_by;
};

/// A parsed signature, such as
///
///   linalg.lu(a: array, *, indexDtype: dtype = int32) -> lu: a, p: indexDtype
///
/// Parameters after * are options only; those before it may also be positional. `type?` is
/// optional without a default, and 'x'|'y' is a choice; 'x'|'y'|float is a float, or any other
/// type, that may be one of those words. Each result has a dtype rule (see dtype_rule.h); `name:
/// rule...` is a list, and `name: rule...n` one whose length is the parameter n, or its length.
/// A bare `overflow`, always the last parameter, is the option of ops/overflow.h. `fixed name:
/// array` sets Parameter::is_fixed, and `list name: array` Parameter::accepts_list.
struct Schema {
  explicit Schema(std::string_view signature);

  /// The position of a parameter, or the number of parameters if there is none of that name.
  size_t index_of(std::string_view name) const;

  std::vector<Parameter> parameters;
  std::vector<Result> results;
  /// Whether the last parameter is the option of ops/overflow.h.
  bool has_overflow = false;
};

/// A default as a signature writes it: a number, list, dtype, 'word', true or false.
Value parse_literal(std::string_view text);

}  // namespace nd
