#pragma once

#include "kernels/random/stream_chunk.h"

// The fast stream's distributions without parameters. The chunk functions are for float and double,
// and fill a padded chunk.
namespace nd::kernels {

/// In [0, 1).
template <class T>
void fast_uniforms(FastChunk& chunk, size_t part, T* values);

/// Positive.
template <class T>
void fast_exponentials(FastChunk& chunk, size_t part, T* values);

/// Uses the following part too, but leaves the elements' own words there to the caller.
template <class T>
void fast_normals(FastChunk& chunk, size_t part, T* values);

/// Single draws from an element's own words. The uniform is in (0, 1).
double next_uniform(ElementWords& words);
double next_normal(ElementWords& words);

}  // namespace nd::kernels
