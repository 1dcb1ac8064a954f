#include "ops/registry/dtype_rule.h"

#include "array/promotion.h"
#include "core/error.h"
#include "primitives/reduce/reduce.h"

namespace nd {
namespace {

size_t parameter_named(std::string_view name, const Arguments& arguments) {
  const size_t index = arguments.schema().index_of(name);
  if (index == arguments.values().size()) fail(ErrorCode::kInternal, "no parameter ", name);
  return index;
}

Arrays arrays_named(std::string_view names, const Arguments& arguments) {
  Arrays arrays;
  for (std::string_view name : split_outside_brackets(names, ',')) {
    const size_t i = parameter_named(name, arguments);
    if (arguments.schema().parameters[i].type == ParameterType::kArrays) {
      for (const NDArray& x : arguments.arrays(i)) arrays.push_back(x);
    } else if (arguments.has(i)) {
      arrays.push_back(arguments.array(i));
    }
  }
  return arrays;
}

DType apply_function(std::string_view function, DType promoted) {
  if (function == "promote") return promoted;
  if (function == "float") return float_for(promoted);
  if (function == "quotient") return is_inexact(promoted) ? promoted : DType::kFloat64;
  if (function == "accumulate") return accumulator_for(promoted);
  if (function == "total") return total_for(promoted);
  if (function == "real") return real_for(promoted);
  if (function == "magnitude") return is_inexact(promoted) ? real_for(promoted) : DType::kFloat64;
  if (function == "complex") return complex_for(promoted);
  if (function == "pixel") return promoted == DType::kBool ? DType::kFloat64 : promoted;
  if (function == "numeric") return promoted == DType::kBool ? DType::kInt8 : promoted;
  fail(ErrorCode::kInternal, "unknown dtype rule ", function);
}

/// "name=a/b"
bool holds(std::string_view condition, const Arguments& arguments) {
  const size_t equals = condition.find('=');
  const size_t i = parameter_named(condition.substr(0, equals), arguments);
  const Parameter& parameter = arguments.schema().parameters[i];
  if (parameter.type == ParameterType::kBool) return arguments.boolean(i);
  if (parameter.takes_arrays()) return arguments.array(i).ndim() == 1;
  return std::ranges::count(split_outside_brackets(condition.substr(equals + 1), '/'),
                            arguments.string(i)) > 0;
}

std::optional<DType> try_alternative(std::string_view rule, const Arguments& arguments, bool last) {
  if (const size_t mark = rule.find('?'); mark != std::string_view::npos) {
    if (!holds(rule.substr(0, mark), arguments)) return std::nullopt;
    return try_alternative(trim(rule.substr(mark + 1)), arguments, true);
  }
  if (const auto dtype = dtype_named(rule)) return dtype;
  std::string_view function = "promote";
  if (const size_t open = rule.find('('); open != std::string_view::npos) {
    function = rule.substr(0, open);
    rule = rule.substr(open + 1, rule.size() - open - 2);
  } else if (const size_t i = parameter_named(rule, arguments);
             arguments.schema().parameters[i].type == ParameterType::kDType) {
    return last ? arguments.dtype(i) : arguments.get<std::optional<DType>>(i);
  }
  const Arrays arrays = arrays_named(rule, arguments);
  if (!last && std::ranges::all_of(arrays, is_float_number)) return std::nullopt;
  return apply_function(function, result_dtype(arrays));
}

}  // namespace

DType apply_dtype_rule(std::string_view rule, const Arguments& arguments) {
  const std::vector<std::string_view> alternatives = split_outside_brackets(rule, '|');
  for (const std::string_view& alternative : alternatives) {
    const bool last = &alternative == &alternatives.back();
    if (const auto dtype = try_alternative(alternative, arguments, last)) return *dtype;
  }
  fail(ErrorCode::kInternal, "no alternative of the dtype rule ", rule, " applies");
}

}  // namespace nd
