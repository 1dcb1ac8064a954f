#include "ops/registry/arguments.h"

#include <algorithm>
#include <cmath>

#include "array/apply.h"
#include "array/elements.h"
#include "array/mode.h"
#include "core/error.h"

namespace nd {
namespace {

std::string describe(const Value& value) {
  if (const auto* x = std::get_if<NDArray>(&value)) return text("an array of ", describe(*x));
  if (const auto* real = std::get_if<double>(&value)) return text(*real);
  if (const auto* integer = std::get_if<int64_t>(&value)) return text(*integer);
  if (const auto* natural = std::get_if<uint64_t>(&value)) return text(*natural);
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "true" : "false";
  if (const auto* string = std::get_if<std::string>(&value)) return text("'", *string, "'");
  if (const auto* dtype = std::get_if<DType>(&value)) return text("'", *dtype, "'");
  return is_given(value) ? "a list" : "nothing";
}

NDArray float64_vector(const std::vector<double>& values) {
  NDArray result = NDArray::empty(DType::kFloat64, {static_cast<int64_t>(values.size())});
  std::ranges::copy(values, result.data<double>());
  return result;
}

/// The numbers of a setting, which no gradient reaches. In a graph, guard_settings() waits to see
/// whether one would be lost.
std::vector<double> constant_numbers(const NDArray& x, const Parameter& parameter) {
  if (Tape::any_follows(x) && !RunMode::training().has_value()) {
    fail(ErrorCode::kGradient, parameter.name, " has no gradient, but is being differentiated: ",
         "use stopGradient to make it a constant");
  }
  return to_doubles(x);
}

}  // namespace

const Value& Arguments::value(size_t i) const {
  return is_given(values_[i]) ? values_[i] : schema_.parameters[i].default_value;
}

void Arguments::refuse(size_t i, std::string_view expected) const {
  const ErrorCode code =
      std::holds_alternative<NDArray>(value(i)) ? ErrorCode::kShape : ErrorCode::kArgument;
  fail(code, "expected ", expected, " for ", schema_.parameters[i].name, ", got ",
       describe(value(i)));
}

NDArray Arguments::numeric(size_t i, const char* expected) const {
  const Value& given = value(i);
  if (const auto* x = std::get_if<NDArray>(&given)) return *x ? *x : throw ShapeNotKnown{};
  if (const auto* real = std::get_if<double>(&given)) return number(*real);
  if (const auto* integer = std::get_if<int64_t>(&given)) return integer_number(*integer);
  if (const auto* natural = std::get_if<uint64_t>(&given)) return unsigned_number(*natural);
  if (const auto* list = std::get_if<Dims>(&given)) return int64_vector(*list);
  if (const auto* list = std::get_if<std::vector<double>>(&given)) return float64_vector(*list);
  refuse(i, expected);
}

NDArray Arguments::single(size_t i, const char* expected) const {
  NDArray x = numeric(i, expected);
  if (x.ndim() > 1 || !sizes_agree(x.size(), 1)) refuse(i, expected);
  if (!x.has_data() && schema_.parameters[i].type != ParameterType::kSize) throw ShapeNotKnown{};
  return x;
}

int64_t Arguments::whole(size_t i, double number) const {
  if (number != std::trunc(number) || std::fabs(number) >= 0x1p63) {
    fail(ErrorCode::kArgument, "expected a whole number for ", schema_.parameters[i].name,
         number == std::trunc(number) ? " within 64 bits" : "", ", got ", number);
  }
  return static_cast<int64_t>(number);
}

Dims Arguments::whole_elements(size_t i, const NDArray& x) const {
  if (x.dtype() == DType::kBool) {
    fail(ErrorCode::kDType, "expected integers for ", schema_.parameters[i].name, ", got bool");
  }
  Dims result;
  if (x.dtype() != DType::kInt64) {
    for (double number : to_doubles(x)) result.push_back(whole(i, number));
    return result;
  }
  const NDArray elements = packed(x);
  // As an open slice bound, the lowest integer means no less than the one after it.
  for (int64_t n : std::span(elements.data<int64_t>(), x.size())) {
    result.push_back(std::max(n, kUnknown + 1));
  }
  return result;
}

int64_t Arguments::lowest(size_t i) const {
  const ParameterType type = schema_.parameters[i].type;
  const bool may_be_unknown = type == ParameterType::kSize || type == ParameterType::kShape;
  return may_be_unknown && inferring() ? kUnknown : kUnknown + 1;
}

NDArray Arguments::array(size_t i) const {
  if (const auto* x = std::get_if<NDArray>(&values_[i])) return *x;
  if (!has(i) && schema_.parameters[i].optional) return {};
  if (const auto* flag = std::get_if<bool>(&value(i))) return scalar(*flag, DType::kBool);
  return numeric(i, "an array");
}

Arrays Arguments::arrays(size_t i) const {
  if (const auto* list = std::get_if<Arrays>(&value(i))) return *list;
  if (!has(i) && schema_.parameters[i].optional) return {};
  refuse(i, "a list of arrays");
}

int64_t Arguments::integer(size_t i) const {
  if (const auto* real = std::get_if<double>(&value(i))) return whole(i, *real);
  if (const auto* n = std::get_if<int64_t>(&value(i))) return std::max(*n, lowest(i));
  const NDArray x = single(i, "one whole number");
  return x.has_data() ? whole_elements(i, x)[0] : kUnknown;
}

Dims Arguments::integers(size_t i) const {
  if (const auto* real = std::get_if<double>(&value(i))) return {whole(i, *real)};
  if (const auto* list = std::get_if<Dims>(&value(i))) {
    Dims result = *list;
    for (int64_t& n : result) n = std::max(n, lowest(i));
    return result;
  }
  if (const auto* list = std::get_if<std::vector<double>>(&value(i))) {
    Dims result;
    for (double number : *list) result.push_back(whole(i, number));
    return result;
  }
  const NDArray x = numeric(i, "a list of whole numbers");
  if (x.ndim() > 1) refuse(i, "a flat list of whole numbers");
  if (x.has_data()) return whole_elements(i, x);
  const bool is_shape = schema_.parameters[i].type == ParameterType::kShape;
  if (!is_shape || x.size() == kUnknown || x.size() > int64_t{kMaxAxes}) throw ShapeNotKnown{};
  return Dims::filled(x.size(), kUnknown);
}

double Arguments::real(size_t i) const {
  if (const auto* real = std::get_if<double>(&value(i))) return *real;
  return constant_numbers(single(i, "one number"), schema_.parameters[i])[0];
}

std::vector<double> Arguments::reals(size_t i) const {
  const NDArray x = numeric(i, "a list of numbers");
  if (x.ndim() > 1) refuse(i, "a flat list of numbers");
  if (!x.has_data()) throw ShapeNotKnown{};
  return constant_numbers(x, schema_.parameters[i]);
}

bool Arguments::boolean(size_t i) const {
  if (const auto* flag = std::get_if<bool>(&value(i))) return *flag;
  const auto* x = std::get_if<NDArray>(&value(i));
  if (!x || x->dtype() != DType::kBool) refuse(i, "true or false");
  return to_doubles(single(i, "true or false"))[0] != 0;
}

DType Arguments::dtype(size_t i) const {
  if (const auto* dtype = std::get_if<DType>(&value(i))) return *dtype;
  refuse(i, "a dtype");
}

std::string_view Arguments::string(size_t i) const {
  if (const auto* string = std::get_if<std::string>(&value(i))) return *string;
  refuse(i, "a string");
}

size_t Arguments::choice(size_t i) const {
  const Parameter& parameter = schema_.parameters[i];
  const auto* given = std::get_if<std::string>(&value(i));
  for (size_t position = 0; given && position < parameter.choices.size(); ++position) {
    if (parameter.choices[position] == *given) return position;
  }
  refuse(i, text("one of ", parameter.type_text));
}

RandomStream& Arguments::stream(size_t i) const {
  if (const auto* stream = std::get_if<Ref<RandomStream>>(&value(i))) return **stream;
  return *RandomStream::global();
}

}  // namespace nd
