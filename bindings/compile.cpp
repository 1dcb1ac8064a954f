// jit: a function's trace, its compiled form, and a run of that which can pause.
#include <emscripten/bind.h>

#include <algorithm>

#include "boundary.h"
#include "frame.h"
#include "program/execution.h"
#include "program/pause_guard.h"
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
  uint64_t serial;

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
                      trace.has_written_a_constant(), trace.serial};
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

struct PausingRun {
  Execution execution;
  PauseGuard guard;
};

PausingRun* start(const Compiled& compiled) {
  std::unique_ptr<PausingRun> run(new PausingRun{Execution(compiled.executable)});
  const Arrays arguments = FrameReader().arrays();
  run->execution.start(arguments);
  for (const NDArray& x : arguments) run->guard.watch(*x.buffer());
  for (const auto& [_, buffer] : compiled.executable->captures) run->guard.watch(*buffer);
  run->guard.pause();
  return run.release();
}

/// True once the frame holds the results.
bool resume(PausingRun& run, double milliseconds) {
  const Evaluation evaluation;
  Deadline deadline(milliseconds);
  run.guard.resume();
  const bool has_ended = run.execution.resume(deadline);
  run.guard.pause();
  if (!has_ended) return false;
  Arrays results = run.execution.results();
  write_results(results);
  return true;
}

/// Those that only the trace keeps alive.
double constant_bytes(const Compiled& compiled) {
  double bytes = 0;
  for (const auto& [_, buffer] : compiled.executable->captures) {
    if (buffer->birth >= compiled.serial && !buffer->is_adopted) bytes += buffer->size();
  }
  return bytes;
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
      .function("constantBytes", constant_bytes)
      .function("fitOf", guarded<fit_of>)
      .function("run", guarded<run>)
      .function("start", guarded<start>, owned)
      .function("explain", guarded<explain>);
  emscripten::class_<PausingRun>("Execution").function("resume", guarded<resume>);
}

}  // namespace nd::bindings
