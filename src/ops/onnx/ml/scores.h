#pragma once

#include "array/ndarray.h"

// What the models of the domain ai.onnx.ml share.
namespace nd::onnx {

/// In the order of TreeEnsemble's numbers for them.
enum class PostTransform : uint8_t { kNone, kSoftmax, kLogistic, kSoftmaxZero, kProbit };

/// The input as a matrix of that dtype. A vector is one row.
NDArray as_rows(const NDArray& x, DType dtype = DType::kFloat32);

NDArray transformed(const NDArray& scores, PostTransform transform);

/// The scores of two classes, from a column of the second's. The first's is its negative, or what
/// it lacks of 1 if it is a probability that no logistic function will follow.
NDArray with_first_class(const NDArray& scores, bool is_probability, PostTransform transform);

/// A classifier's results: the label with the most votes in each row, and the transformed scores.
Arrays classified(const NDArray& votes, const NDArray& labels, const NDArray& scores,
                  PostTransform transform);

}  // namespace nd::onnx
