#pragma once

#include "kernels/linalg/layer.h"

// A k×n matrix of weights that is packed within its own memory. The whole strips come first, as
// pack_weights() lays them out, and then the last few columns, row by row.
namespace nd::kernels {

/// Whether packing pays for so large a matrix, and its plain sums are short enough.
bool suits_strips(size_t k, size_t n);

/// Packs a contiguous matrix or unpacks it, and flips the flag. If it throws, nothing has changed.
void toggle_strips(size_t k, size_t n, float* b, bool& is_packed);

/// C = finish(A·B), for a contiguous C. `finish` may be null, and must be unless
/// takes_packed_weights().
void multiply_strips(size_t m, size_t n, size_t k, const StridedMatrix<float>& a, const float* b,
                     const TileEpilogue<float>* finish, float* c);

/// C = finish(A·Bᵀ), for contiguous A of m×n and C of m×k. `finish` may be null.
void multiply_transposed_strips(size_t m, size_t n, size_t k, const float* a, const float* b,
                                const TileEpilogue<float>* finish, float* c);

}  // namespace nd::kernels
