#include "array/tape.h"

#include <emscripten/bind.h>

#include "boundary.h"
#include "core/error.h"
#include "frame.h"
#include "primitives/backward.h"
#include "primitives/convert.h"
#include "primitives/custom_gradient.h"

namespace nd::bindings {
namespace {

using emscripten::val;

/// A tape, and what it has watched.
struct Recording {
  Tape tape;
  Arrays targets;
};

Recording* create() { return new Recording(); }

Handle watch(Recording& recording, Handle x) {
  return give_away(recording.targets.emplace_back(recording.tape.watch(borrow(x))));
}

void stop(Recording& recording) { recording.tape.stop(); }

/// Leaves in the frame the gradient of sum(output × seed) for each watched array.
void gradients(Recording& recording, Handle output, Handle seed) {
  Arrays results =
      unshared(backward(recording.tape, borrow(output), borrow(seed), recording.targets));
  write_results(results);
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
  FrameReader frame;
  Arrays results(frame.word());
  for (NDArray& result : results) result = borrow(frame.word());
  return results;
}

void set_rule_runner(val runner) {
  rule_runner() = std::move(runner);
  set_gradient_callback(run_rule);
}

}  // namespace

EMSCRIPTEN_BINDINGS(tape) {
  emscripten::class_<Recording>("Tape")
      .class_function("create", guarded<create>, emscripten::return_value_policy::take_ownership())
      .function("watch", guarded<watch>)
      .function("stop", stop)
      .function("gradients", guarded<gradients>);
  emscripten::function("setRuleRunner", set_rule_runner);
}

}  // namespace nd::bindings
