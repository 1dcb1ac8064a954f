#pragma once

#include "array/list.h"

// Moving arrays into and out of a list, for TensorArray and TensorList alike.
namespace nd::tensorflow {

/// Nothing for an unknown rank.
using PartialShape = std::optional<Shape>;

/// From an attribute.
PartialShape partial_shape(const std::optional<Dims>& sizes);
/// From an input, which is the scalar -1 for an unknown rank. Inference may not have its data.
PartialShape partial_shape(const NDArray& sizes);

/// The most that is known of a shape that is both.
PartialShape merge_partial(const PartialShape& a, const PartialShape& b);

/// What inference knows of elements with these axes before their own.
NDArray elements_type(DType dtype, const Shape& leading, const PartialShape& element);

/// The list on an edge, which must hold that dtype.
const ArrayList& list_of(const NDArray& handle, DType dtype);

/// An element that was never set is zeros, if the list, the caller or the other elements tell its
/// shape.
NDArray read_element(const ArrayList& list, int64_t index, const PartialShape& shape);
NDArray stack_elements(const ArrayList& list, const Dims& indices, const PartialShape& shape);
/// All elements joined along axis 0, and the length of each. `lengths` may give those of unset
/// ones.
Arrays concat_elements(const ArrayList& list, const PartialShape& shape, const Dims& lengths);

/// Sets an element for each slice across axis 0.
void scatter_elements(ArrayList& list, const Dims& indices, const NDArray& x);
/// Sets the first elements to pieces of these lengths along axis 0.
void split_elements(ArrayList& list, const Dims& lengths, const NDArray& x);

}  // namespace nd::tensorflow
