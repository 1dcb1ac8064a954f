#pragma once

#include "array/ndarray.h"
#include "primitives/random/stream.h"

// TensorFlow's stateless samplers are its stateful ones, started from a place given as arrays.
namespace nd {

/// From `seed`, as in the V1 ops, or from `key` and `counter`, as in the V2 ops. The others are
/// null.
Ref<RandomStream> stateless_stream(const NDArray& seed, const NDArray& key, const NDArray& counter);

/// The uint64 key [1] and counter [2] that give the same stream as the seed.
Arrays key_and_counter(const NDArray& seed);

}  // namespace nd
