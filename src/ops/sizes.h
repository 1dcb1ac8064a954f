#pragma once

#include "array/ndarray.h"

// Sizes and shapes that inference may know only in part.
namespace nd {

/// A size that the op cannot do without. Throws ShapeNotKnown if inference has not got it.
int64_t known_size(int64_t size);

/// A shape attribute, with kUnknown for each -1.
Shape with_unknowns(Shape shape);
/// Of two shapes that agree, the most that is known.
Shape merge_shapes(Shape a, const Shape& b);

/// Sizes as a vector of int32 or int64. Inference keeps them if it knows all.
NDArray size_vector(const Dims& sizes, DType dtype);

// For bind_with_infer.

/// The type of the first argument.
NDArray first_type(const NDArray& x);

template <DType kDType>
NDArray scalar_type() {
  return NDArray::without_data(kDType, {});
}

/// Leaves the results to the signature's dtype rules.
[[noreturn]] NDArray unknown_rank();

}  // namespace nd
