// jit: a function's trace, its compiled form, and a run of that which can pause.
#include <emscripten/bind.h>

#include <algorithm>

#include "boundary.h"
#include "frame.h"
#include "program/execution.h"
#include "program/trace.h"

namespace nd::bindings {
namespace {

/// Whether a compiled function suits its arguments. bindings/generator/enums.js reads this.
enum Fit : uint8_t { kFits, kOtherLayouts, kStale };

struct Compiled {
  Ref<Executable> executable;
  Arrays parameters;
  std::vector<Guard> guards;
  bool has_written_a_constant;

  Fit fit_of(const Arrays& arguments) const {
    const auto matches = [](const NDArray& x, const NDArray& parameter) {
      return is_laid_out_as(x, parameter) && x.is_read_only() == parameter.is_read_only();
    };
    if (!std::ranges::equal(arguments, parameters, matches)) return kOtherLayouts;
    return std::ranges::all_of(guards, &Guard::holds) ? kFits : kStale;
  }
};

bool is_transforming() { return context.interpreter || Tape::any_recording(); }

Trace* begin_function() { return new Trace(Trace::Kind::kFunction); }

/// The frame holds the arguments, and then their placeholders.
void add_parameters(Trace& trace) {
  Arrays arrays = FrameReader().arrays();
  for (NDArray& x : arrays) x = trace.parameter_like(x);
  write_results(arrays);
}

/// The frame holds the results.
Compiled* compile(Trace& trace) {
  const Ref<Program> program = trace.finish(FrameReader().arrays());
  return new Compiled{Executable::compile(*program), program->parameters, trace.take_guards(),
                      trace.has_written_a_constant()};
}

bool has_written_a_constant(const Compiled& compiled) { return compiled.has_written_a_constant; }

// For these three, the frame holds the arguments.

uint32_t fit_of(const Compiled& compiled) { return compiled.fit_of(FrameReader().arrays()); }

/// If they fit, the frame then holds the results.
uint32_t run(const Compiled& compiled) {
  const Arrays arguments = FrameReader().arrays();
  const Fit fit = compiled.fit_of(arguments);
  if (fit != kFits) return fit;
  Arrays results = Execution(compiled.executable).run(arguments);
  write_results(results);
  return fit;
}

Execution* start(const Compiled& compiled) {
  auto execution = std::make_unique<Execution>(compiled.executable);
  execution->start(FrameReader().arrays());
  return execution.release();
}

/// True once the frame holds the results.
bool resume(Execution& execution, double milliseconds) {
  const Evaluation evaluation;
  Deadline deadline(milliseconds);
  if (!execution.resume(deadline)) return false;
  Arrays results = execution.results();
  write_results(results);
  return true;
}

emscripten::val explain(const Compiled& compiled) { return to_js(compiled.executable->explain()); }

}  // namespace

EMSCRIPTEN_BINDINGS(compile) {
  const auto owned = emscripten::return_value_policy::take_ownership();
  emscripten::function("isTransforming", is_transforming);
  emscripten::class_<Trace>("Trace")
      .class_function("begin", guarded<begin_function>, owned)
      .function("addParameters", guarded<add_parameters>)
      .function("compile", guarded<compile>, owned);
  emscripten::class_<Compiled>("Compiled")
      .function("hasWrittenAConstant", has_written_a_constant)
      .function("fitOf", guarded<fit_of>)
      .function("run", guarded<run>)
      .function("start", guarded<start>, owned)
      .function("explain", guarded<explain>);
  emscripten::class_<Execution>("Execution").function("resume", guarded<resume>);
}

}  // namespace nd::bindings
