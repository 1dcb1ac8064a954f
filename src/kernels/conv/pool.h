#pragma once

#include "kernels/conv/window.h"

// All arrays are contiguous, with channels last. A window that holds only padding is an error.
namespace nd::kernels {

struct Pooling {
  Window window;
  size_t channels;
  bool counts_padding;  // in an average's divisor
};

/// NaN wins.
template <class T>
void pool_maxima(const Pooling& pooling, const T* x, T* y);

/// The position in x of each window's first NaN, or else of its first maximum.
template <class T>
void locate_maxima(const Pooling& pooling, const T* x, int32_t* positions);

template <class T>
void pool_averages(const Pooling& pooling, const T* x, T* y);

/// The transpose of pool_averages(), added to x.
template <class T>
void average_gradient(const Pooling& pooling, const T* y, T* x);

}  // namespace nd::kernels
