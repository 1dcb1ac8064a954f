// Calls an op with arguments that the fuzzer's bytes choose: eagerly, compiled, in inference and
// under a tape.
#include <cstdio>
#include <cstdlib>

#include "../../native/calls/examples.h"
#include "array/elements.h"
#include "array/tape.h"
#include "core/text.h"
#include "ops/registry/invoke.h"
#include "primitives/backward.h"
#include "program/trace.h"
#include "targets.h"

namespace nd::fuzz {
namespace {

/// Inference may refuse what it cannot check, but may not be wrong.
void infer(const RegisteredOp& op, const Call& values, const Arrays& results) {
  Arrays types;
  succeeds([&] { types = infer_op(op, values); });
  for (size_t i = 0; i < std::min(types.size(), results.size()); ++i) {
    if (!results[i] || !types[i]) continue;
    if (types[i].dtype() != results[i].dtype() ||
        (types[i].has_rank() && !shapes_agree(types[i].shape(), results[i].shape()))) {
      report(text(op.name(), ": inferred ", describe(types[i]), ", got ", describe(results[i])));
    }
  }
}

void differentiate(const RegisteredOp& op, Call values) {
  Tape tape;
  Arrays inputs;
  for_each_array(values, [&](NDArray& x) { inputs.push_back(x = tape.watch(x)); });
  Arrays results;
  run_op(op, values, results);
  if (results.empty() || !results[0]) return;
  backward(tape, {results[0]}, {scalar(1, results[0].dtype())}, inputs);
}

void run_compiled(const RegisteredOp& op, Call values) {
  Trace trace(Trace::Kind::kRun);
  for_each_array(values, [&](NDArray& x) { x = trace.parameter_like(x); });
  Arrays results;
  run_op(op, values, results);
  trace.end_segment();
}

/// Arbitrary lists would seldom get past the first check of one of ND4J's ops.
Call varied_example(const RegisteredOp& op, ArgumentMaker& maker) {
  const std::vector<Call> examples = example_calls(op);
  if (examples.empty()) return maker.arguments_for(op.schema());
  Call values = examples[maker.below(examples.size())];
  for (size_t changes = maker.below(5); changes > 0; --changes) {
    maker.vary(op.schema(), values,
               maker.below(2) == 0 ? maker.below(2) : maker.below(values.size()));
  }
  return values;
}

}  // namespace

void try_op(std::string_view choices) {
  static const bool prints_calls = std::getenv("ND4WASM_FUZZ_PRINT") != nullptr;
  const auto next_byte = [&](size_t limit) -> size_t {
    if (choices.empty()) return 0;
    const auto byte = static_cast<uint8_t>(choices[0]);
    choices.remove_prefix(1);
    return byte % limit;
  };
  ArgumentMaker maker(next_byte, ArgumentMaker::Sizes::kAny);
  const size_t low = maker.below(256);
  const RegisteredOp& op = all_ops()[(maker.below(256) << 8 | low) % all_ops().size()];
  Call values = op.nd4j_row() ? varied_example(op, maker) : maker.arguments_for(op.schema());
  if (prints_calls) std::fputs(text("call: ", describe_call(op, values), "\n").c_str(), stderr);
  Arrays results;
  if (succeeds([&] { (op.is_foreign() ? run_op : call_op)(op, values, results); })) {
    succeeds([&] { differentiate(op, values); });
    succeeds([&] { run_compiled(op, values); });
  } else {
    results.clear();
  }
  infer(op, values, results);
  for_each_array(values, [&](NDArray& x) {
    if (maker.below(4) == 3) return;
    Shape shape = x.shape();
    for (int64_t& size : shape) size = maker.below(2) == 0 ? size : kUnknown;
    x = maker.below(8) == 7 ? NDArray::without_rank(x.dtype())
                            : NDArray::without_data(x.dtype(), shape);
  });
  infer(op, values, results);
}

}  // namespace nd::fuzz
