#include "members.h"

#include <cmath>
#include <memory>

#include "array/elements.h"
#include "core/error.h"

namespace nd::bindings {
namespace {

using emscripten::val;

constexpr int64_t kMaxSafeInteger = (int64_t{1} << 53) - 1;

bool has_type(const val& value, const char* type) {
  return value.typeOf().strictlyEquals(to_js(type));
}

val bytes_view(const NDArray& x) {
  return val(emscripten::typed_memory_view(static_cast<size_t>(bytes_of(x)), x.data<uint8_t>()));
}

}  // namespace

bool JsValue::is_array() const { return value_.instanceof(val::module_property("NDArray")); }
bool JsValue::is_graph() const { return value_.instanceof(val::module_property("SameDiff")); }
bool JsValue::is_variable() const { return is_text() || (is_given() && value_["node"].isNumber()); }

// It arrives as its bytes, with a property that names the dtype.
bool JsValue::is_typed_array() const { return value_.instanceof(val::global("Uint8Array")); }

void JsValue::refuse(const char* expected, const char* role) const {
  const char* kind = is_list()          ? "a list"
                     : is_array()       ? "an NDArray"
                     : is_graph()       ? "a SameDiff"
                     : is_typed_array() ? "a TypedArray"
                                        : "an object";
  const bool is_object = is_given() && has_type(value_, "object");
  const char* quote = is_text() ? "'" : "";
  fail(ErrorCode::kArgument, "expected ", expected, " for ", role, ", got ", quote,
       is_object ? kind : from_js(val::global("String")(value_)).substr(0, 60), quote);
}

std::vector<JsValue> JsValue::items() const {
  if (!is_list()) return is_given() ? std::vector{*this} : std::vector<JsValue>();
  std::vector<JsValue> list;
  for (size_t i = 0, count = size(); i < count; ++i) list.push_back((*this)[i]);
  return list;
}

std::vector<JsValue> JsValue::entries(const char* role) const {
  if (!is_given()) return {};
  const val object = val::global("Object");
  if (!object["getPrototypeOf"](value_).strictlyEquals(object["prototype"])) {
    refuse("an object of arrays by name", role);
  }
  return JsValue(object["entries"](value_)).items();
}

void JsValue::require_count(size_t min, size_t max) const {
  if (size() >= min && size() <= max) return;
  fail(ErrorCode::kArgument, "expected ", size() < min ? "at least " : "at most ",
       size() < min ? min : max, " arguments, got ", size());
}

std::string JsValue::string(const char* role) const {
  if (!is_text()) refuse("a string", role);
  return from_js(value_);
}

DType JsValue::dtype(const char* role) const {
  const std::optional<DType> named = is_text() ? dtype_named(from_js(value_)) : std::nullopt;
  if (!named) refuse("a dtype such as 'float32'", role);
  return *named;
}

bool JsValue::boolean(const char* role) const {
  if (!value_.isTrue() && !value_.isFalse()) refuse("true or false", role);
  return value_.isTrue();
}

Value JsValue::scalar(const char* role) const {
  if (value_.isNumber()) return value_.as<double>();
  if (value_.isTrue() || value_.isFalse()) return value_.isTrue();
  if (has_type(value_, "bigint")) {
    // Embind keeps the low 64 bits.
    const auto bits = value_.as<int64_t>();
    if (value_.strictlyEquals(val(bits))) return bits;
    if (bits < 0 && val::global("BigInt")["asUintN"](64, value_).strictlyEquals(value_)) {
      return static_cast<uint64_t>(bits);
    }
    refuse("a number within 64 bits", role);
  }
  if (!is_array() || array(role).size() != 1) refuse("a number", role);
  const NDArray x = array(role);
  if (x.dtype() == DType::kInt64) return *x.data<int64_t>();
  if (x.dtype() == DType::kUInt64) return *x.data<uint64_t>();
  return to_doubles(x)[0];
}

int64_t JsValue::integer(const char* role) const {
  const Value given = scalar(role);
  if (const auto* whole = std::get_if<int64_t>(&given)) return *whole;
  const auto* real = std::get_if<double>(&given);
  if (!real || *real != std::trunc(*real) || std::fabs(*real) > kMaxSafeInteger) {
    refuse("a whole number, or beyond 2^53 a signed 64-bit bigint,", role);
  }
  return static_cast<int64_t>(*real);
}

Shape JsValue::shape(bool allows_unknown) const {
  if (!is_list()) refuse("a list of sizes", "shape");
  Shape sizes;
  for (const JsValue& item : items()) {
    const int64_t size = allows_unknown && item.value_.isNull() ? -1 : item.integer("shape");
    if (size < (allows_unknown ? -1 : 0)) item.refuse("sizes of 0 or more", "shape");
    sizes.push_back(size < 0 ? kUnknown : size);
  }
  checked_element_count(sizes, allows_unknown);
  return sizes;
}

NDArray JsValue::array(const char* role) const {
  if (is_array()) return *value_.as<NDArray*>(emscripten::allow_raw_pointers());
  if (value_.isNumber()) return nd::scalar(value_.as<double>(), DType::kFloat64);
  if (is_typed_array()) {
    const DType stored = JsValue(value_["dtype"]).dtype(role);
    NDArray x = NDArray::empty(stored, {static_cast<int64_t>(size() / size_of(stored))});
    bytes_view(x).call<void>("set", value_);
    return x;
  }
  if (!is_list()) refuse("an NDArray, a TypedArray or a list of numbers", role);
  NDArray x = NDArray::empty(DType::kFloat64, {static_cast<int64_t>(size())});
  for (size_t i = 0, count = size(); i < count; ++i) {
    const JsValue item = (*this)[i];
    if (!item.value_.isNumber()) item.refuse("a flat list of numbers", role);
    x.data<double>()[i] = item.value_.as<double>();
  }
  return x;
}

SameDiff& JsValue::graph() const {
  if (!is_graph()) refuse("a SameDiff", "the graph");
  if (value_.call<bool>("isDeleted")) fail(ErrorCode::kArgument, "the SameDiff has been deleted");
  return *value_.as<SameDiff*>(emscripten::allow_raw_pointers());
}

Edge JsValue::edge(const Graph& graph, const char* role) const {
  if (!is_variable()) refuse("a variable or its name", role);
  if (is_text()) return graph.find(from_js(value_));
  const auto index = [&](const char* key) {
    return static_cast<uint32_t>(JsValue(value_[key]).integer(role));
  };
  const Edge edge{index("node"), index("output")};
  const std::string name = JsValue(value_["name"]).string(role);
  if (edge.node >= graph.nodes().size() || graph.name_of(edge) != name) {
    fail(ErrorCode::kArgument, "'", name, "' belongs to another graph");
  }
  graph.check_visible(edge, graph.nodes()[edge.node].region);
  return edge;
}

val arrays_to_js(const Arrays& arrays) {
  // All are allocated before any is handed over, so that a failure leaks none.
  std::vector<std::unique_ptr<NDArray>> owned;
  for (const NDArray& x : arrays) owned.push_back(std::make_unique<NDArray>(x));
  val list = val::array();
  for (size_t i = 0; i < owned.size(); ++i) {
    list.set(i, val(owned[i].release(), emscripten::allow_raw_pointers()));
  }
  return list;
}

val scalar_to_js(const Value& value) {
  if (const auto* flag = std::get_if<bool>(&value)) return val(*flag);
  if (const auto* dtype = std::get_if<DType>(&value)) return to_js(name_of(*dtype));
  if (const auto* real = std::get_if<double>(&value)) return val(*real);
  if (const auto* large = std::get_if<uint64_t>(&value)) {
    return val::global("BigInt")["asUintN"](64, static_cast<int64_t>(*large));
  }
  const int64_t whole = std::get<int64_t>(value);
  const bool is_safe = whole >= -kMaxSafeInteger && whole <= kMaxSafeInteger;
  return is_safe ? val(static_cast<double>(whole)) : val(whole);
}

val value_to_js(const Graph& graph, Edge edge) {
  val info = type_to_js(graph.value_at(edge));
  info.set("name", to_js(graph.name_of(edge)));
  info.set("node", edge.node);
  info.set("output", edge.output);
  return info;
}

}  // namespace nd::bindings
