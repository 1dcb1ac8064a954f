// vmap, scan, cond and whileLoop, whose functions run in JavaScript between two of these calls.
// Lists of arrays come and go in the frame.
#include <emscripten/bind.h>

#include "boundary.h"
#include "frame.h"
#include "primitives/batch.h"
#include "primitives/control/branch.h"
#include "primitives/control/call.h"
#include "primitives/control/loop.h"
#include "primitives/convert.h"
#include "primitives/custom_gradient.h"
#include "primitives/shape/views.h"

namespace nd::bindings {
namespace {

void give(Arrays arrays) { write_results(arrays); }

Vectorizer* begin_batch(double size) { return new Vectorizer(static_cast<int64_t>(size)); }

Handle enter(const Vectorizer& vectorizer, Handle x, int32_t axis) {
  check_room_for_handles(1);
  return give_away(vectorizer.enter(move_axis(borrow(x), axis, 0)));
}

/// An array of its own, as stacking the examples would give.
Handle leave(const Vectorizer& vectorizer, Handle y, int32_t axis) {
  check_room_for_handles(1);
  const NDArray all = move_axis(vectorizer.leave(borrow(y)), 0, axis);
  const bool is_fresh = all.is_whole_buffer() && all.buffer()->birth >= vectorizer.serial &&
                        !all.buffer()->is_placeholder;
  return give_away(is_fresh ? all : copy(all));
}

/// The frame holds the carry, then the arrays to slice.
LoopTrace* begin_loop() {
  FrameReader frame;
  const Arrays carry = frame.arrays();
  return new LoopTrace(carry, frame.arrays());
}

void loop_parameters(const LoopTrace& trace) { give(trace.parameters()); }

void finish_scan(LoopTrace& trace, double length, bool reverse) {
  give(trace.finish_scan(FrameReader().arrays(), static_cast<int64_t>(length), reverse));
}

void finish_while(LoopTrace& trace, double max_iterations) {
  give(trace.finish_while(FrameReader().arrays(), static_cast<int64_t>(max_iterations)));
}

struct BranchTrace {
  Trace trace{Trace::Kind::kBody};
  std::optional<Branch> branch;
};

BranchTrace* begin_branch() { return new BranchTrace; }
void finish_branch(BranchTrace& own) { own.branch.emplace(own.trace, FrameReader().arrays()); }

void choose_branch(const BranchTrace& if_true, const BranchTrace& if_false, Handle predicate) {
  give(choose(borrow(predicate), *if_true.branch, *if_false.branch));
}

/// A step that calls the host's function of that number on the arrays, and may write the first few.
void call_in_each_run(double function, uint32_t written_count) {
  const auto call = [function](ArraySpan arrays) {
    return call_host(static_cast<int64_t>(function), {arrays.begin(), arrays.end()});
  };
  call_eagerly(call, FrameReader().arrays(), {}, {}, written_count);
}

bool is_interpreting() { return context.interpreter != nullptr; }

}  // namespace

EMSCRIPTEN_BINDINGS(transforms) {
  const auto owned = emscripten::return_value_policy::take_ownership();
  emscripten::function("isInterpreting", is_interpreting);
  emscripten::function("callInEachRun", guarded<call_in_each_run>);
  emscripten::class_<Vectorizer>("Vectorizer")
      .class_function("begin", guarded<begin_batch>, owned)
      .function("enter", guarded<enter>)
      .function("leave", guarded<leave>);
  emscripten::class_<LoopTrace>("LoopTrace")
      .class_function("begin", guarded<begin_loop>, owned)
      .function("parameters", guarded<loop_parameters>)
      .function("finishScan", guarded<finish_scan>)
      .function("finishWhile", guarded<finish_while>);
  emscripten::class_<BranchTrace>("BranchTrace")
      .class_function("begin", guarded<begin_branch>, owned)
      .function("finish", guarded<finish_branch>)
      .function("choose", guarded<choose_branch>);
}

}  // namespace nd::bindings
