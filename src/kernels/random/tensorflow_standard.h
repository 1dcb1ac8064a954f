#pragma once

#include "kernels/random/stream_chunk.h"

// TensorFlow's distributions without parameters. The chunk functions are for float and double, and
// fill a padded chunk.
namespace nd::kernels {

/// The dtype decides how many bits a uniform has.
template <class T>
void tensorflow_uniforms(const StreamChunk& chunk, DType dtype, T* values);

template <class T>
void tensorflow_normals(const StreamChunk& chunk, T* values);

template <class T>
void tensorflow_truncated_normals(const StreamChunk& chunk, T* values);

/// Turns pairs of uniforms into pairs of normals, rounding each step as T does. It runs on to a
/// multiple of four values.
template <class T>
void box_muller(T* values, size_t count);

}  // namespace nd::kernels
