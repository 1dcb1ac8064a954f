#pragma once

#include "primitives/elementwise/map.h"

namespace nd {

/// From the promoted dtype of a function's arguments to the dtype that it computes in.
using DTypeChoice = DType (*)(DType promoted);

DType as_promoted(DType promoted);
DType bool_as_int8(DType promoted);
DType integers_as_float64(DType promoted);
DType refuse_bool(DType promoted);

/// A row of the table of elementwise functions.
struct Elementwise {
  constexpr Elementwise(const char* name, const kernels::Loops& loops, DTypeChoice dtype,
                        Gradient gradient = zero_gradient, Coupling coupling = Coupling::kElements)
      : rule(name, gradient, coupling), loops(loops), dtype(dtype) {}

  NDArray operator()(const NDArray& x) const;
  NDArray operator()(const NDArray& a, const NDArray& b) const;
  NDArray operator()(const NDArray& a, const NDArray& b, const NDArray& c) const;

  /// For loops that write bool.
  NDArray test(ArraySpan inputs) const;

  MapRule rule;
  const kernels::Loops& loops;
  DTypeChoice dtype;
};

}  // namespace nd
