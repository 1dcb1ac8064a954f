#pragma once

#include <emscripten/bind.h>

#include "boundary.h"
#include "graph/samediff.h"

// What the public members of the classes share. Embind has no variadic functions, so each takes its
// arguments as one list, and is bound under its name with a $ in front. web/lib/core/classes.ts
// gives it its real name, copies the arguments into plain data, and throws the errors.
namespace nd::bindings {

/// An argument, a list of them or an item of one. Each getter fails unless it is of that kind, and
/// `role` names it in the message.
class JsValue {
 public:
  explicit JsValue(emscripten::val value) : value_(std::move(value)) {}

  /// Neither undefined nor null.
  bool is_given() const { return !value_.isUndefined() && !value_.isNull(); }
  bool is_text() const { return value_.isString(); }
  bool is_list() const { return value_.isArray(); }
  /// An instance of NDArray, or of SameDiff.
  bool is_array() const;
  bool is_graph() const;
  /// A graph's value, or its name.
  bool is_variable() const;

  size_t size() const { return value_["length"].as<size_t>(); }
  JsValue operator[](size_t i) const { return JsValue(value_[i]); }
  /// A list's items, none if it is not given, and otherwise the value alone.
  std::vector<JsValue> items() const;
  /// The pairs of an object's keys and values.
  std::vector<JsValue> entries(const char* role) const;
  /// For the arguments of a member.
  void require_count(size_t min, size_t max) const;

  std::string string(const char* role) const;
  DType dtype(const char* role) const;
  bool boolean(const char* role) const;
  /// A double, a bool or a 64-bit integer, each of which is exact. An NDArray may hold it.
  Value scalar(const char* role) const;
  int64_t integer(const char* role) const;
  /// With `allows_unknown`, null and -1 are kUnknown.
  Shape shape(bool allows_unknown = false) const;
  /// An NDArray itself, or a copy of a TypedArray, a list of numbers or a number.
  NDArray array(const char* role) const;
  SameDiff& graph() const;
  Edge edge(const Graph& graph, const char* role) const;

  [[noreturn]] void refuse(const char* expected, const char* role) const;

 private:
  bool is_typed_array() const;

  emscripten::val value_;
};

/// A list of new instances of NDArray, which the caller deletes.
emscripten::val arrays_to_js(const Arrays& arrays);

/// A number, a boolean, a dtype's name, or a bigint where a number would round.
emscripten::val scalar_to_js(const Value& value);

/// A graph's value as plain data: its name, dtype and shape, and its node's and output's indices.
emscripten::val value_to_js(const Graph& graph, Edge edge);

template <auto kFunction>
struct Member;

template <class Returned, class Self, Returned (*kFunction)(Self&, const JsValue&)>
struct Member<kFunction> {
  static Returned call(Self& self, emscripten::val arguments) {
    return kFunction(self, JsValue(std::move(arguments)));
  }
};

/// Binds a function of an object and its arguments.
template <auto kFunction>
inline constexpr auto member = guarded<Member<kFunction>::call>;

template <auto kFunction>
auto* make(emscripten::val arguments) {
  return kFunction(JsValue(std::move(arguments)));
}

/// Binds a function that makes an object of its arguments. Embind's constructors take no noexcept
/// function, which is why this one stands between.
template <auto kFunction>
auto* constructor(emscripten::val arguments) {
  return guarded<make<kFunction>>(std::move(arguments));
}

}  // namespace nd::bindings
