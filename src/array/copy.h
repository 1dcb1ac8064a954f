#pragma once

#include "array/primitive.h"

namespace nd {

/// A contiguous copy of its input, converted, and broadcast with the shape.
struct Convert {
  static constexpr Traits traits{
      .name = "copy", .batching = Batching::kBroadcast, .takes_complex = true};
  DType dtype;
  Shape shape;

  Type infer(ArraySpan inputs) const;
  void eval(ArraySpan inputs, const NDArray& out) const;
  NDArray vjp(const Backward& b) const;
  Form form(ArraySpan) const { return {Form::Kind::kConvert}; }
};

/// A contiguous copy.
NDArray copy(const NDArray& x);

}  // namespace nd
