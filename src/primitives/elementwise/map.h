#pragma once

#include "array/apply.h"
#include "kernels/elementwise/map.h"

namespace nd {

using Gradient = NDArray (*)(const Backward&);

/// What an elementwise primitive is apart from its loop.
struct MapRule {
  constexpr MapRule(const char* name, Gradient gradient, Coupling coupling = Coupling::kNone)
      : traits{.name = name,
               .coupling = coupling,
               .batching = Batching::kBroadcast,
               .donation = Donation::kElementwise,
               .takes_complex = true},
        gradient(gradient) {}

  Traits traits;
  Gradient gradient;
};

/// Applies a loop to inputs broadcast together. Plain numbers must have been adapted; other inputs
/// are converted on the way in, and results on the way out.
struct Map {
  const Traits& traits;
  Gradient gradient;
  kernels::TypedLoop loop;
  DType dtype;

  Type infer(ArraySpan inputs) const;
  void eval(ArraySpan inputs, const NDArray& out) const;
  NDArray vjp(const Backward& b) const;
  Form form(ArraySpan) const { return {Form::Kind::kMap, loop}; }
  Dims attributes() const { return integers_of(loop.inputs[0], loop.inputs[1], loop.inputs[2]); }
};

NDArray map_elements(const MapRule& rule, const kernels::TypedLoop& loop, ArraySpan inputs,
                     DType dtype);

}  // namespace nd
