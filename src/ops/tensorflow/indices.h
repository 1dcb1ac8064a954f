#pragma once

#include "array/ndarray.h"
#include "primitives/index/positions.h"

// Checks and conversions for the sizes and indices that TensorFlow's array ops take.
namespace nd::tensorflow {

void require_rank(const NDArray& x, size_t rank, const char* role);
void require_least_rank(const NDArray& x, size_t rank, const char* role);
void require_shape(const NDArray& x, const Shape& shape, const char* role);
/// Refuses a size that is known and negative.
void require_count(int64_t count, const char* role);

/// Refuses indices outside [0, size): TensorFlow never counts them from the end.
void require_below(const NDArray& indices, int64_t size, const char* role);
/// select_tuples(), which refuses negative indices too.
Selection tuples_in(const Shape& shape, const NDArray& indices);
/// One more than the highest index, at least 0; kUnknown while inferring.
int64_t count_for(const NDArray& indices);

/// A shape attribute, with kUnknown for each -1.
Shape with_unknowns(Shape shape);
/// Of two shapes that agree, the most that is known.
Shape merge_shapes(Shape a, const Shape& b);

/// Sizes as a vector of int32 or int64. Inference keeps them if it knows all.
NDArray size_vector(const Dims& sizes, DType dtype);

}  // namespace nd::tensorflow
