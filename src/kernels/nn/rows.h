#pragma once

#include <cstddef>
#include <cstdint>

// Kernels along the rows of contiguous matrices of float or double. No output overlaps an input.
namespace nd::kernels {

/// Neither is 0.
struct Rows {
  size_t count;
  size_t length;
};

enum class SoftmaxKind : uint8_t {
  kPlain,
  kMasked,  // a row that is all -infinity gives zeros, not NaN
  kLog,
};

template <class T>
void softmax(Rows rows, SoftmaxKind kind, const T* x, T* y);

/// y (g - g·y).
template <class T>
void softmax_gradient(Rows rows, const T* g, const T* y, T* out);

/// A loss for each row, from a matrix of `weights` for the classes, or if that is null from
/// `labels`, which are in range.
template <class T>
void softmax_cross_entropy(Rows rows, const T* logits, const T* weights, const uint32_t* labels,
                           T* losses);

/// y = (x - mean) × factor, with a factor of 1 / sqrt(variance + epsilon) for each row. Unless
/// `centred`, the mean is taken to be 0.
template <class T>
void standardize(Rows rows, bool centred, double epsilon, const T* x, T* y, T* factors);

/// (g - mean(g) - y mean(g y)) × factor, without mean(g) unless `centred`.
template <class T>
void standardize_gradient(Rows rows, bool centred, const T* g, const T* y, const T* factors,
                          T* out);

}  // namespace nd::kernels
