#pragma once

#include <algorithm>

#include "array/context.h"
#include "array/primitive.h"
#include "array/tape.h"

namespace nd {

/// Gives a primitive's results as the context has it: inferred, traced, batched or computed. The
/// tapes that follow an input record the step.
Arrays apply_many(const Primitive& primitive, ArraySpan inputs);

/// The same for a primitive with one result.
NDArray apply(const Primitive& primitive, ArraySpan inputs);

/// Computes a primitive's results, which no interpreter or tape sees.
Arrays evaluate(const Primitive& primitive, ArraySpan inputs);

/// Whether a kernel must run for those results.
bool needs_eval(const Primitive& primitive, ArraySpan outs);

/// A view of the value, whose gradient is this rule over the inputs. The name is for errors.
struct Mark {
  const Traits& traits;
  NDArray (*rule)(const Backward&);

  Layout view(ArraySpan inputs) const { return layout_of(inputs.back()); }
  NDArray vjp(const Backward& b) const;
};

/// Applies a Mark, or a primitive like it, if any tape is open.
NDArray with_rule(const Primitive& mark, ArraySpan inputs, const NDArray& value);

/// A step that only fails, if a function of its inputs' elements does.
template <class Function>
struct Check {
  static constexpr Traits traits{
      .name = "check", .batching = Batching::kBroadcast, .effect = Effect::kMayFail};
  Function function;

  Types infer(ArraySpan) const { return {}; }
  void eval(ArraySpan inputs, ArraySpan) const { function(inputs); }
};

/// Checks elements now, or in each run of a trace, or not at all if there are none to be had. The
/// function must own what it captures, and take arrays with further leading axes too.
template <class Function>
void verify(ArraySpan inputs, const Function& function) {
  if (std::ranges::all_of(inputs, is_known)) {
    const Evaluation now;
    function(inputs);
  } else if (!inferring()) {
    apply_many(Check<Function>{function}, inputs);
  }
}

}  // namespace nd
