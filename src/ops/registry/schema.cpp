#include "ops/registry/schema.h"

#include <algorithm>

#include "core/decimal.h"
#include "core/error.h"

namespace nd {
namespace {

constexpr std::string_view kTypeNames[] = {"array", "indices", "arrays", "int",    "size",
                                           "ints",  "shape",   "float",  "floats", "bool",
                                           "dtype", "string",  "choice", "slices", "stream"};

/// Removes and returns what stands before the separator, or everything if there is none.
std::string_view take_until(std::string_view& text, std::string_view separator) {
  const size_t end = std::min(text.find(separator), text.size());
  const std::string_view taken = trim(text.substr(0, end));
  text = trim(text.substr(std::min(end + separator.size(), text.size())));
  return taken;
}

std::string_view unwrap(std::string_view text) { return text.substr(1, text.size() - 2); }

Parameter parse_parameter(std::string_view text, bool named_only) {
  const bool is_fixed = text.starts_with("fixed ");
  const bool accepts_list = text.starts_with("list ");
  if (is_fixed || accepts_list) take_until(text, " ");
  Parameter parameter{.name = take_until(text, ":"),
                      .named_only = named_only,
                      .is_fixed = is_fixed,
                      .accepts_list = accepts_list};
  std::string_view type = take_until(text, "=");
  parameter.default_text = text;
  parameter.default_value = parse_literal(text);
  parameter.optional = !text.empty() || type.ends_with('?') || type == "stream";
  if (type.ends_with('?')) type.remove_suffix(1);
  parameter.type_text = type;
  if (type.starts_with('\'')) {
    for (std::string_view choice : split_outside_brackets(type, '|')) {
      parameter.choices.push_back(unwrap(choice));
    }
    if (type.ends_with('\'')) {
      type = "choice";
    } else {
      type.remove_prefix(type.rfind('|') + 1);
      parameter.choices.pop_back();
    }
  }
  const auto* found = std::ranges::find(kTypeNames, type);
  if (found == std::end(kTypeNames)) fail(ErrorCode::kInternal, "unknown parameter type ", type);
  parameter.type = static_cast<ParameterType>(found - std::begin(kTypeNames));
  return parameter;
}

}  // namespace

Value parse_literal(std::string_view text) {
  if (text.empty()) return {};
  if (text == "true" || text == "false") return text == "true";
  if (const auto dtype = dtype_named(text)) return *dtype;
  if (text.starts_with('\'')) return std::string(unwrap(text));
  if (!text.starts_with('[')) return parse_decimal(text);
  std::vector<double> numbers;
  for (std::string_view item : split_outside_brackets(unwrap(text), ',')) {
    numbers.push_back(parse_decimal(item));
  }
  return numbers;
}

Schema::Schema(std::string_view signature) {
  take_until(signature, "(");
  bool named_only = false;
  for (std::string_view item : split_outside_brackets(take_until(signature, ") ->"), ',')) {
    if (item == "*") {
      named_only = true;
    } else if (item == "overflow") {
      has_overflow = true;
      parameters.push_back(parse_parameter("overflow: 'raise'|'wrap' = 'raise'", named_only));
    } else {
      parameters.push_back(parse_parameter(item, named_only));
    }
  }
  for (std::string_view item : split_outside_brackets(signature, ',')) {
    const std::string_view name = take_until(item, ":");
    const bool is_list = item.find("...") != std::string_view::npos;
    const std::string_view rule = take_until(item, "...");
    results.push_back({name, rule, is_list, item});
  }
}

size_t Schema::index_of(std::string_view name) const {
  return std::ranges::find(parameters, name, &Parameter::name) - parameters.begin();
}

}  // namespace nd
