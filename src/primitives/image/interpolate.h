#pragma once

#include "array/ndarray.h"
#include "kernels/image/interpolate.h"

namespace nd {

using kernels::Boundary;
using kernels::Interpolation;

/// The values [n, ...places, channels] of images [batch, ...spatial, channels] at points [n,
/// ...places, spatial axes], which count in pixels. Both are float32 or both float64. `sources`
/// gives each of the n its image; without it, they pair up in order.
NDArray interpolate(const NDArray& images, const NDArray& points, Interpolation interpolation,
                    Boundary boundary, const NDArray& sources = {});

/// Integers that each name one of `batch` images, as a list. Negative ones are refused.
Dims image_indices(const NDArray& sources, int64_t batch);

}  // namespace nd
