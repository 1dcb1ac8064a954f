#include "array/tape.h"

#include <emscripten/bind.h>

#include <algorithm>

#include "array/provenance.h"
#include "boundary.h"
#include "core/error.h"
#include "frame.h"
#include "primitives/backward.h"
#include "primitives/convert.h"
#include "primitives/custom_gradient.h"
#include "program/program.h"

namespace nd::bindings {
namespace {

using emscripten::val;

/// A tape, and what it has watched.
struct Recording {
  Tape tape;
  Provenance provenance;
  Arrays targets;
  Arrays originals;
};

Recording* create() { return new Recording(); }

Handle watch(Recording& recording, Handle x) {
  return give_away(recording.targets.emplace_back(recording.tape.watch(borrow(x))));
}

/// The frame holds the arrays that the watched ones stand for.
void trace(Recording& recording) {
  recording.originals = FrameReader().arrays();
  for (const NDArray& x : recording.originals) recording.provenance.trace(x);
}

void stop(Recording& recording) {
  recording.tape.stop();
  recording.provenance.stop();
}

/// The frame holds the function's results. Null if it neither read nor captured anything.
val dependence(Recording& recording) {
  const auto& [tape, provenance, targets, originals] = recording;
  const Arrays results = FrameReader().arrays();
  if (provenance.read().empty() && !provenance.has_traces(results)) return val::null();
  const auto flags = [](const Arrays& arrays, const Provenance::Values& sources) {
    return list_to_js(arrays, [&](const NDArray& x) { return val(sources.contains(&x.header())); });
  };
  const Provenance::Values sources = provenance.sources_of(results, tape);
  val info = val::object();
  info.set("reached", flags(targets, sources));
  info.set("read", flags(targets, provenance.sources_of(provenance.read(), tape)));
  info.set("captured", flags(originals, sources));
  info.set("isNested", std::ranges::any_of(tape.entries(), [](const TapeEntry& entry) {
             return entry.primitive.name() == std::string_view("watch");
           }));
  return info;
}

/// The frame holds outputs, then their seeds. Leaves there the gradient of the sum of their
/// products for each watched array.
void gradients(Recording& recording, bool is_linear) {
  FrameReader frame;
  const Arrays outputs = frame.arrays();
  const BackwardMode mode = is_linear ? BackwardMode::kLinear : BackwardMode::kGradient;
  Arrays results =
      unshared(backward(recording.tape, outputs, frame.arrays(), recording.targets, mode));
  write_results(results);
}

bool holds_custom_rule(const Step& step) {
  return step.primitive.traits().coupling == Coupling::kUnknown ||
         std::ranges::any_of(step.primitive.programs(), [](const Program* body) {
           return std::ranges::any_of(body->steps, holds_custom_rule);
         });
}

/// Whether any step, in a loop or branch too, has a rule of the user's.
bool has_custom_rule(Recording& recording) {
  return std::ranges::any_of(recording.tape.entries(), holds_custom_rule);
}

/// How many elements the steps gave in all, which a batched pass has for each example.
double recorded_size(Recording& recording) {
  double size = 0;
  for (const TapeEntry& entry : recording.tape.entries()) {
    for (const NDArray& y : entry.outputs)
      size += entry.primitive.is_view() ? 0 : static_cast<double>(y.size());
  }
  return size;
}

val& rule_runner() {
  static val runner;
  return runner;
}

/// The values go out in the frame, and the gradients come back in it, as handles to borrow.
Arrays run_rule(int64_t rule, const Arrays& values) {
  Arrays given = values;
  write_results(given);
  if (!rule_runner()(static_cast<double>(rule)).as<bool>()) {
    fail(ErrorCode::kGradient, "a custom gradient failed");
  }
  return FrameReader().arrays();
}

void set_rule_runner(val runner) {
  rule_runner() = std::move(runner);
  set_host_callback(run_rule);
}

}  // namespace

EMSCRIPTEN_BINDINGS(tape) {
  emscripten::class_<Recording>("Tape")
      .class_function("create", guarded<create>, emscripten::return_value_policy::take_ownership())
      .function("watch", guarded<watch>)
      .function("trace", guarded<trace>)
      .function("stop", stop)
      .function("dependence", guarded<dependence>)
      .function("hasCustomRule", has_custom_rule)
      .function("recordedSize", recorded_size)
      .function("gradients", guarded<gradients>);
  emscripten::function("setRuleRunner", set_rule_runner);
}

}  // namespace nd::bindings
