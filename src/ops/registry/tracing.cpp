#include "ops/registry/tracing.h"

#include "array/mode.h"
#include "core/error.h"
#include "ops/registry/invoke.h"
#include "primitives/control/call.h"
#include "program/trace.h"

namespace nd {
namespace {

void for_each_array(std::vector<Value>& values, FunctionRef<void(NDArray&)> visit) {
  for (Value& value : values) {
    if (auto* x = std::get_if<NDArray>(&value)) visit(*x);
    if (auto* list = std::get_if<Arrays>(&value)) std::ranges::for_each(*list, visit);
  }
}

/// An array that has outlived its trace has the same code.
bool is_refused_read(const Error& error) {
  return error.code() == ErrorCode::kTrace &&
         std::string_view(error.what()).ends_with(kRefusedRead);
}

/// Null if they depend on elements that are not known.
std::optional<Types> result_types(const RegisteredOp& op, std::span<const Value> values) try {
  Types types;
  for (const NDArray& y : infer_op(op, values)) {
    if (!y || !y.has_rank() || y.shape().contains(kUnknown)) return std::nullopt;
    types.push_back(type_of(y));
  }
  return types;
} catch (const Error& error) {
  if (error.code() == ErrorCode::kOutOfMemory) throw;
  return std::nullopt;
} catch (const ShapeNotKnown&) {
  return std::nullopt;
}

Streams streams_of(const RegisteredOp& op, std::span<const Value> values) {
  Streams streams;
  for (size_t i = 0; i < values.size(); ++i) {
    if (op.schema().parameters[i].type != ParameterType::kStream) continue;
    streams.push_back(&Arguments(op.schema(), values).stream(i));
  }
  return streams;
}

bool call_in_each_run(OpRunner runner, const RegisteredOp& op, std::span<const Value> given,
                      Arrays& results) {
  std::vector<Value> values(given.begin(), given.end());
  Arrays inputs;
  for_each_array(values, [&](NDArray& x) { inputs.push_back(std::exchange(x, {})); });
  if (std::ranges::any_of(inputs, [](const NDArray& x) { return !x || x.is_list(); })) return false;
  const std::optional<Types> types = result_types(op, given);
  if (!types) return false;
  const auto call = [runner, &op, values, training = RunMode::training()](ArraySpan arrays) {
    std::optional<RunMode> mode;
    if (training) mode.emplace(*training);
    std::vector<Value> filled = values;
    size_t next = 0;
    for_each_array(filled, [&](NDArray& x) { x = arrays[next++]; });
    Arrays outputs;
    runner(op, filled, outputs);
    return outputs;
  };
  results = call_eagerly(call, inputs, *types, streams_of(op, given));
  // A write to such a copy would not reach the array that it should be a view of.
  for (const NDArray& y : results) y.header().read_only |= op.has(kView);
  return true;
}

}  // namespace

void interpret_op(OpRunner runner, const RegisteredOp& op, std::span<const Value> values,
                  Arrays& results) {
  const Labelled label(op.name());
  Trace* const trace = Trace::innermost();
  // A graph's run can end a segment instead, which suits every op and every tape.
  const bool reads_at_once = trace && trace->kind() == Trace::Kind::kRun &&
                             (op.is_foreign() || trace->is_segmented() || Tape::any_recording());
  if (context.refuses_reads || reads_at_once) return runner(op, values, results);
  const size_t step_count = trace ? trace->step_count() : 0;
  for (const bool is_first_try : {true, false}) {
    try {
      const Setting refusal(context.refuses_reads, is_first_try);
      return runner(op, values, results);
    } catch (const Error& error) {
      if (!is_refused_read(error)) throw;
      if (trace) trace->roll_back(step_count);
      results.clear();
    }
    if (is_first_try && call_in_each_run(runner, op, values, results)) return;
  }
  fail(ErrorCode::kTrace,
       "the shape of its result depends on the elements of a traced array, or a setting does, so "
       "it cannot run inside "
       "jit, vmap, scan, cond or whileLoop: pass sizes and axes as plain numbers, or mask with "
       "where");
}

std::vector<Value> known_part(std::span<const Value> given) {
  std::vector<Value> values(given.begin(), given.end());
  for_each_array(values, [](NDArray& x) {
    if (x && x.has_data() && !is_known(x)) x = NDArray::without_data(x.dtype(), x.shape());
  });
  return values;
}

}  // namespace nd
