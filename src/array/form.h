#pragma once

#include <vector>

#include "kernels/conv/window.h"
#include "kernels/elementwise/map.h"
#include "kernels/reduce/fold.h"

namespace nd {

/// A box of a result, and the view of an input that fills it.
struct Piece {
  static constexpr size_t kZeros = SIZE_MAX;

  size_t input;  // or kZeros
  Dims start;
  Shape shape;
  Dims strides;
  int64_t offset = 0;  // from the input's first element
};

/// What a primitive computes, in the terms that the compiler can fuse. A primitive that has any
/// form but kOpaque takes inputs of any strides.
struct Form {
  enum class Kind : uint8_t {
    kOpaque,
    kStrided,  // nothing is known but that
    kMap,      // the loop, over the inputs broadcast together
    kConvert,  // the input, broadcast and converted
    kReduce,   // the fold over the axes
    kPieces,   // the pieces, which cover the result once
    kGather,   // the elements of a contiguous input at flat positions
    kMatmul,
  };

  /// What can work on the levels of quantised inputs instead.
  enum class Layer : uint8_t {
    kNone,
    kProduct,  // of the first input's windows, or rows, by the second, plus any third
    kMaximum,  // of each window
  };

  /// What it can be in attention. A masked softmax gives zeros for a row of -∞.
  enum class Part : uint8_t { kNone, kProduct, kSoftmax, kMaskedSoftmax };

  Kind kind = Kind::kOpaque;
  kernels::TypedLoop loop{};
  kernels::Fold fold{};
  Dims axes;
  std::vector<Piece> pieces;
  /// Whether the primitive can finish its sums with an Epilogue, by the last axis.
  bool takes_epilogue = false;
  Layer layer = Layer::kNone;
  /// The axes of a layer's kernels::Window, if it has one.
  std::vector<kernels::WindowAxis> window;
  Part part = Part::kNone;
};

}  // namespace nd
