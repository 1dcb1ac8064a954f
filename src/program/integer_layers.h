#pragma once

#include "array/primitive.h"
#include "kernels/conv/levels.h"

// Primitives on int8 or uint8 levels, which the compiler puts in place of steps on the floats that
// those stand for. Images have their channels last.
namespace nd {

kernels::LevelFormat level_format(DType dtype, double zero);

/// Each row of a matrix is a pixel, and its own window.
kernels::Window window_of_rows(int64_t rows);

/// A convolution with exact sums. Those are the result if that is int32: see
/// kernels::Requantization.
struct IntegerConvolve {
  /// Weights are [...kernel, inputs / groups, outputs]. The zero points of x and y are single
  /// values, and the other inputs have one value, or one for each output channel. Any but x and
  /// the weights may be null, for zeros.
  enum Input : uint8_t {
    kX,
    kXZero,
    kWeights,
    kWeightZero,
    kBias,
    kFactor,
    kShift,
    kYZero,
    kCount
  };

  static constexpr Traits traits{"integer_convolve"};
  kernels::Window window;
  Type type;
  /// Of a result's levels, as unsigned bytes.
  uint8_t low = 0;
  uint8_t high = 255;

  Type infer(ArraySpan) const { return type; }
  void eval(ArraySpan inputs, const NDArray& y) const;
  Form form(ArraySpan) const { return {Form::Kind::kStrided}; }
};

/// The inputs have the result's shape.
struct IntegerAdd {
  static constexpr Traits traits{"integer_add"};
  /// Of both inputs and the result, without data.
  kernels::ScaledLevels sides[3];
  DType dtype;

  Type infer(ArraySpan inputs) const { return {dtype, inputs[0].shape()}; }
  void eval(ArraySpan inputs, const NDArray& y) const;
  Form form(ArraySpan) const { return {Form::Kind::kStrided}; }
};

struct IntegerMaxPool {
  static constexpr Traits traits{"integer_max_pool"};
  kernels::Window window;
  Type type;

  Type infer(ArraySpan) const { return type; }
  void eval(ArraySpan inputs, const NDArray& y) const;
  Form form(ArraySpan) const { return {Form::Kind::kStrided}; }
};

}  // namespace nd
