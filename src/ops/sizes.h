#pragma once

#include "array/ndarray.h"

// Sizes and shapes that inference may know only in part.
namespace nd {

/// A size that the op cannot do without. Throws ShapeNotKnown if inference has not got it.
int64_t known_size(int64_t size);

/// x without its data. As an `infer` function, it gives the result the first argument's type.
NDArray type_of(const NDArray& x);

/// A shape attribute, with kUnknown for each -1.
Shape with_unknowns(Shape shape);
/// Of two shapes that agree, the most that is known.
Shape merge_shapes(Shape a, const Shape& b);

/// Sizes as a vector of int32 or int64. Inference keeps them if it knows all.
NDArray size_vector(const Dims& sizes, DType dtype);

}  // namespace nd
