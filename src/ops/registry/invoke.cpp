#include "ops/registry/invoke.h"

#include <algorithm>

#include "array/apply.h"
#include "array/assign.h"
#include "array/elements.h"
#include "core/error.h"
#include "ops/nd4j/table.h"
#include "ops/registry/dtype_rule.h"
#include "ops/registry/tracing.h"
#include "primitives/convert.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

template <class Predicate>
bool any_array(std::span<const Value> values, Predicate predicate) {
  return std::ranges::any_of(values, [&](const Value& value) {
    if (const auto* x = std::get_if<NDArray>(&value)) return predicate(*x);
    const auto* list = std::get_if<Arrays>(&value);
    return list && std::ranges::any_of(*list, predicate);
  });
}

bool is_fresh(const NDArray& result, std::span<const Value> values, ArraySpan earlier) {
  const auto shares = [&](const NDArray& x) { return x.buffer() == result.buffer(); };
  return result.is_whole_buffer() && !any_array(values, shares) &&
         std::ranges::none_of(earlier, shares);
}

void check_callable(const RegisteredOp& op) {
  if (!op.is_foreign() || op.nd4j_row()) return;
  fail(ErrorCode::kUnsupported, "it stands only in imported graphs");
}

void check_outs(ArraySpan results, ArraySpan outs) {
  if (results.size() != outs.size()) {
    fail(ErrorCode::kArgument, "expected ", results.size(), " output arrays, got ", outs.size());
  }
  for (size_t i = 0; i < outs.size(); ++i) {
    const bool same_dtype = results[i].dtype() == outs[i].dtype();
    const bool same_shape =
        !results[i].has_rank() || shapes_agree(results[i].shape(), outs[i].shape());
    if (!same_dtype || !same_shape) {
      fail(same_shape ? ErrorCode::kDType : ErrorCode::kShape, "expected out to be ",
           describe(results[i]), ", got ", describe(outs[i]));
    }
    if (outs[i].is_read_only()) {
      fail(ErrorCode::kArgument, "out is a broadcast view, which is read-only");
    }
  }
}

/// Foreign ops are made of ours, which promote dtypes that their framework refuses. The result
/// would then belie the signature, on which the types of later nodes may rest.
void check_dtypes(const Arguments& arguments, ArraySpan results) {
  const Schema& schema = arguments.schema();
  for (size_t i = 0; i < std::min(schema.results.size(), results.size()); ++i) {
    const bool is_list = schema.results[i].is_list;
    if (is_list && schema.results.size() > 1) return;
    if (!results[i]) continue;
    const std::string_view rule = schema.results[i].dtype_rule;
    // Most rules name an input, and need no parsing.
    const size_t named = schema.index_of(rule);
    const NDArray* input = named < schema.parameters.size()
                               ? std::get_if<NDArray>(&arguments.values()[named])
                               : nullptr;
    const DType expected = input && *input ? input->dtype() : apply_dtype_rule(rule, arguments);
    for (size_t j = i; j < (is_list ? results.size() : i + 1); ++j) {
      if (!results[j] || results[j].dtype() == expected) continue;
      fail(ErrorCode::kDType, "expected input dtypes that give ", schema.results[i].name, " as ",
           expected, ", got ones that give ", results[j].dtype());
    }
  }
}

bool holds_list(const Value& value) {
  if (const auto* x = std::get_if<NDArray>(&value)) return *x && x->is_list();
  const auto* arrays = std::get_if<Arrays>(&value);
  return arrays && std::ranges::any_of(*arrays, [](const NDArray& x) { return x && x.is_list(); });
}

bool holds_complex(const Value& value) {
  if (const auto* dtype = std::get_if<DType>(&value)) return is_complex(*dtype);
  return any_array({&value, 1}, [](const NDArray& x) { return x && is_complex(x.dtype()); });
}

void check_kinds(const RegisteredOp& op, std::span<const Value> values) {
  const Schema& schema = op.schema();
  for (size_t i = 0; i < values.size(); ++i) {
    const Parameter& parameter = schema.parameters[i];
    if (holds_complex(values[i]) &&
        (!op.has(kComplex) || parameter.type == ParameterType::kIndices)) {
      fail(ErrorCode::kDType, "it takes no complex numbers for ", parameter.name,
           ": take real, imag or abs first");
    }
    if (parameter.accepts_list || !holds_list(values[i])) continue;
    fail(ErrorCode::kDType, "expected an array for ", parameter.name, ", got a list of arrays");
  }
}

/// A foreign op may leave out its last results, if its node does not have them.
void run_function(const RegisteredOp& op, std::span<const Value> values, Arrays& results) {
  check_kinds(op, values);
  const Arguments arguments(op.schema(), values);
  if (op.nd4j_row()) return binding::append(results, nd4j::run_row(*op.nd4j_row(), arguments));
  op.definition().function(arguments, results);
  if (!op.is_foreign()) return;
  results.resize(std::max(results.size(), result_count(op, arguments)));
  check_dtypes(arguments, results);
}

void invoke(const RegisteredOp& op, std::span<const Value> values, Arrays& results) {
  if (context.interpreter && !inferring()) return interpret_op(run_function, op, values, results);
  run_function(op, values, results);
}

bool can_infer_from(const RegisteredOp& op, std::span<const Value> values) {
  if (op.has(kAnyRank)) return true;
  const bool needs_sizes = op.is_foreign() && !op.has(kAnySizes);
  return !any_array(values, [&](const NDArray& x) {
    return !x.has_rank() || (needs_sizes && x.shape().contains(kUnknown));
  });
}

size_t list_length(const Result& result, const Arguments& arguments) {
  if (result.counted_by.empty()) {
    fail(ErrorCode::kShape, "cannot tell how many results there are while the shapes or sizes ",
         "among the arguments are unknown");
  }
  const size_t i = arguments.schema().index_of(result.counted_by);
  if (arguments.schema().parameters[i].takes_arrays()) return arguments.arrays(i).size();
  const int64_t length = arguments.integer(i);
  if (length < 0) fail(ErrorCode::kArgument, "expected ", result.counted_by, " not to be negative");
  return checked_pieces(length);
}

Arrays infer(const RegisteredOp& op, std::span<const Value> values) {
  const std::vector<Value> known = context.interpreter ? known_part(values) : std::vector<Value>();
  if (context.interpreter) values = known;
  if (can_infer_from(op, values)) {
    try {
      const Setting inference(context.is_inferring, true);
      Arrays results;
      invoke(op, values, results);
      return results;
    } catch (const ShapeNotKnown&) {
      return infer_dtypes(op, values);
    }
  }
  check_kinds(op, values);
  return infer_dtypes(op, values);
}

}  // namespace

size_t result_count(const RegisteredOp& op, const Arguments& arguments) {
  if (op.nd4j_row()) return nd4j::infer_row_dtypes(*op.nd4j_row(), arguments).size();
  size_t count = 0;
  for (const Result& result : op.schema().results) {
    count += result.is_list ? list_length(result, arguments) : 1;
  }
  return count;
}

Arrays infer_dtypes(const RegisteredOp& op, std::span<const Value> values) {
  const Arguments arguments(op.schema(), values);
  if (op.nd4j_row()) return nd4j::infer_row_dtypes(*op.nd4j_row(), arguments);
  Arrays results;
  for (const Result& result : op.schema().results) {
    const size_t count = result.is_list ? list_length(result, arguments) : 1;
    if (count == 0) continue;
    const NDArray type = NDArray::without_rank(apply_dtype_rule(result.dtype_rule, arguments));
    results.insert(results.end(), count, type);
  }
  return results;
}

void run_op(const RegisteredOp& op, std::span<const Value> values, Arrays& results) try {
  invoke(op, values, results);
} catch (...) {
  rethrow_in(op.name());
}

void call_op(const RegisteredOp& op, std::span<const Value> values, Arrays& results) try {
  check_callable(op);
  invoke(op, values, results);
  for (size_t i = 0; i < results.size(); ++i) {
    NDArray& result = results[i];
    if (!op.has(kView)) {
      if (is_fresh(result, values, {results.data(), i})) continue;
      const bool may_share = Arguments(op.schema(), values).named<bool>("copy") == false;
      result = may_share ? identity(result) : copy(result);
    } else if (result.header().references > 1 || result.is_weak()) {
      result = identity(result);
    }
  }
} catch (...) {
  rethrow_in(op.name());
}

void call_op_into(const RegisteredOp& op, std::span<const Value> values, ArraySpan outs) try {
  check_callable(op);
  if (Tape::any_recording()) fail(ErrorCode::kArgument, "out cannot be used under grad");
  // Checked first, so that a call that is refused draws no random numbers.
  check_outs(infer(op, values), outs);
  for (const NDArray& out : outs) out.buffer()->prepare_to_write();
  Arrays results;
  {
    const bool donates = op.has(kDirectOut) && !context.interpreter;
    const Setting donation(context.donated, donates ? outs.data() : nullptr);
    invoke(op, values, results);
  }
  check_outs(results, outs);
  if (context.interpreter) {
    // Where an array lies is not known before it runs.
    if (results.size() > 1) std::ranges::transform(results, results.begin(), copy);
    for (size_t i = 0; i < outs.size(); ++i) assign(outs[i], results[i]);
    return;
  }
  for (size_t i = 1; i < results.size(); ++i) {
    const auto overlaps = [&](const NDArray& out) { return may_overlap(results[i], out); };
    if (std::ranges::any_of(outs.first(i), overlaps)) results[i] = copy_elements(results[i]);
  }
  for (size_t i = 0; i < outs.size(); ++i) {
    if (&results[i].header() != &outs[i].header()) write_elements(results[i], outs[i]);
    outs[i].buffer()->mark_written();
  }
} catch (...) {
  rethrow_in(op.name());
}

Arrays infer_op(const RegisteredOp& op, std::span<const Value> values) try {
  return infer(op, values);
} catch (...) {
  rethrow_in(op.name());
}

}  // namespace nd
