#pragma once

#include "kernels/conv/window.h"
#include "kernels/linalg/layer.h"

// All arrays are contiguous, and none is empty. x is [pixels, groups·inputs], y is [pixels,
// groups·outputs] and the weights are [taps, inputs, groups·outputs]. T is float or double.
namespace nd::kernels {

struct Convolution {
  Window window;
  size_t groups;
  size_t inputs;   // channels of one group
  size_t outputs;  // likewise
};

/// Whether convolve() has any use for weights that pack_weights() has packed, group after group.
bool takes_packed_weights(const Convolution& convolution);

/// y = finish(the cross-correlation of x with the weights).
template <class T>
void convolve(const Convolution& convolution, const T* x, const T* weights, bool are_packed,
              const TileEpilogue<T>& finish, T* y);

/// Adds the gradient for the weights to `sums`, given that for y.
template <class T>
void add_weight_gradient(const Convolution& convolution, const T* x, const T* dy, T* sums);

}  // namespace nd::kernels
