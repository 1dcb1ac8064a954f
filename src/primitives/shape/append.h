#pragma once

#include "array/ndarray.h"

// A decoder's cache of keys or values, [..., tokens, features], which each run lengthens. It lies
// token by token in a buffer with room to spare, so a longer cache shares the bytes of the shorter.
namespace nd {

/// Whether that concatenation, in a graph's run, adds a few tokens to a cache that was fed.
bool lengthens_cache(ArraySpan parts, size_t axis);

/// The concatenation of two such parts.
NDArray append_to_cache(const NDArray& past, const NDArray& added);

/// Whether x shows each element of such a buffer.
bool is_whole_cache(const NDArray& x);

}  // namespace nd
