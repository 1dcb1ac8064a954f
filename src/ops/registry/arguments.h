#pragma once

#include <optional>
#include <span>

#include "ops/registry/schema.h"

namespace nd {

/// One call's values, in the order of the schema's parameters. Each getter applies the default,
/// converts, and names the parameter if it cannot.
class Arguments {
 public:
  Arguments(const Schema& schema, std::span<const Value> values)
      : schema_(schema), values_(values) {}

  const Schema& schema() const { return schema_; }
  std::span<const Value> values() const { return values_; }
  bool has(size_t i) const { return is_given(value(i)); }

  /// Null for an optional array that is absent.
  NDArray array(size_t i) const;
  Arrays arrays(size_t i) const;
  int64_t integer(size_t i) const;
  Dims integers(size_t i) const;
  double real(size_t i) const;
  std::vector<double> reals(size_t i) const;
  bool boolean(size_t i) const;
  DType dtype(size_t i) const;
  std::string_view string(size_t i) const;
  /// The position of the given string among the parameter's choices.
  size_t choice(size_t i) const;
  RandomStream& stream(size_t i) const;

  /// The getter for a C++ parameter type. An enum lists its values in the order of the choices.
  template <class T>
  decltype(auto) get(size_t i) const {
    if constexpr (std::is_same_v<T, NDArray>) {
      return array(i);
    } else if constexpr (std::is_same_v<T, Arrays> || std::is_same_v<T, ArraySpan>) {
      return arrays(i);
    } else if constexpr (std::is_same_v<T, int64_t>) {
      return integer(i);
    } else if constexpr (std::is_same_v<T, Dims>) {
      return integers(i);
    } else if constexpr (std::is_same_v<T, double>) {
      return real(i);
    } else if constexpr (std::is_same_v<T, std::vector<double>>) {
      return reals(i);
    } else if constexpr (std::is_same_v<T, bool>) {
      return boolean(i);
    } else if constexpr (std::is_same_v<T, DType>) {
      return dtype(i);
    } else if constexpr (std::is_same_v<T, std::string_view>) {
      return string(i);
    } else if constexpr (std::is_same_v<T, RandomStream>) {
      return stream(i);
    } else if constexpr (std::is_same_v<T, Arguments>) {
      return (*this);
    } else if constexpr (std::is_enum_v<T>) {
      return static_cast<T>(choice(i));
    } else {
      return has(i) ? T(get<typename T::value_type>(i)) : T();  // std::optional
    }
  }

  /// For a function that serves several signatures. Empty if this one has no such parameter, or the
  /// parameter has no value.
  template <class T>
  std::optional<T> named(std::string_view name) const {
    const size_t i = schema_.index_of(name);
    return i < values_.size() ? get<std::optional<T>>(i) : std::nullopt;
  }
  /// False unless there is such a parameter, and it is true.
  bool flag(std::string_view name) const { return named<bool>(name).value_or(false); }

 private:
  const Value& value(size_t i) const;
  /// The value as an array, if it is a number, a list of numbers or an array.
  NDArray numeric(size_t i, const char* expected) const;
  NDArray single(size_t i, const char* expected) const;
  /// An op that calls another during inference may pass on a size that is unknown.
  int64_t lowest(size_t i) const;
  int64_t whole(size_t i, double number) const;
  Dims whole_elements(size_t i, const NDArray& x) const;
  [[noreturn]] void refuse(size_t i, std::string_view expected) const;

  const Schema& schema_;
  std::span<const Value> values_;
};

}  // namespace nd
