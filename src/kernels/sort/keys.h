#pragma once

#include "core/dtype.h"

// Everything that compares elements works on keys: int32 or int64 whose ascending order is the
// order wanted. That leaves two variants of each loop, and no NaN to think of in any.
namespace nd::kernels {

struct Order {
  bool descending = false;
  bool nan_first = false;
};

/// The 32- or 64-bit dtype that holds this one exactly. Keys are made from it, and are as wide.
constexpr DType keyed_dtype(DType dtype) {
  return is_float(dtype) ? widen_half(dtype) : size_of(dtype) < 4 ? DType::kInt32 : dtype;
}

/// Calls `body(Key{})` with the key type of a keyed dtype.
template <class Body>
auto by_key_type(DType dtype, Body body) {
  return size_of(dtype) == 4 ? body(int32_t{}) : body(int64_t{});
}

/// Both zeros get one key, and so do all NaNs. `keys` may be `values`.
template <class Key>
void encode_keys(DType dtype, Order order, const void* values, size_t count, Key* keys);

/// Turns keys back into values, in place. Zeros come back positive.
template <class Key>
void decode_keys(DType dtype, Order order, Key* keys, size_t count);

}  // namespace nd::kernels
