#include "kernels/sort/keys.h"

#include <bit>
#include <limits>
#include <type_traits>

#include "kernels/simd.h"

namespace nd::kernels {
namespace {

template <class Key>
struct Coding {
  using Float = std::conditional_t<sizeof(Key) == 4, float, double>;
  static constexpr int kSignShift = sizeof(Key) * 8 - 1;
  static constexpr Key kSign = std::numeric_limits<Key>::min();
  static constexpr Key kInfinity = std::bit_cast<Key>(std::numeric_limits<Float>::infinity());
  static constexpr Key kNan = std::bit_cast<Key>(std::numeric_limits<Float>::quiet_NaN());

  Coding(DType dtype, Order order)
      : flip((order.descending ? -1 : 0) ^ (is_unsigned_integer(dtype) ? kSign : 0)),
        nan_key(order.nan_first ? kSign : ~kSign) {}

  Key flip;
  Key nan_key;
};

template <class Key>
Vector<Key> splat(Key key) {
  return as_vector(Batch<Key>(key));
}

template <class Key, class Function>
void map_keys(const Key* source, size_t count, Key* target, Function function) {
  size_t i = 0;
#pragma clang loop unroll(disable)
  for (; i + kLanes<Key> <= count; i += kLanes<Key>) {
    store(target + i, as_batch<Key>(function(as_vector(load(source + i)))));
  }
#pragma clang loop vectorize(disable) unroll(disable)
  for (; i < count; ++i) target[i] = function(splat(source[i]))[0];
}

}  // namespace

template <class Key>
void encode_keys(DType dtype, Order order, const void* values, size_t count, Key* keys) {
  using C = Coding<Key>;
  const C coding(dtype, order);
  const Key* source = static_cast<const Key*>(values);
  if (!is_float(dtype)) {
    return map_keys(source, count, keys, [=](Vector<Key> bits) { return bits ^ coding.flip; });
  }
  map_keys(source, count, keys, [=](Vector<Key> bits) {
    const Vector<Key> magnitude = bits & ~C::kSign;
    const Vector<Key> negative = bits >> C::kSignShift;
    const Vector<Key> key = ((magnitude ^ negative) - negative) ^ coding.flip;
    return magnitude > C::kInfinity ? splat(coding.nan_key) : key;
  });
}

template <class Key>
void decode_keys(DType dtype, Order order, Key* keys, size_t count) {
  if (!is_float(dtype)) return encode_keys(dtype, order, keys, count, keys);
  using C = Coding<Key>;
  const C coding(dtype, order);
  map_keys(keys, count, keys, [=](Vector<Key> key) {
    const Vector<Key> value = key == coding.nan_key ? splat(C::kNan) : key ^ coding.flip;
    const Vector<Key> negative = value >> C::kSignShift;
    return ((value ^ negative) - negative) | (negative & C::kSign);
  });
}

template void encode_keys(DType, Order, const void*, size_t, int32_t*);
template void encode_keys(DType, Order, const void*, size_t, int64_t*);
template void decode_keys(DType, Order, int32_t*, size_t);
template void decode_keys(DType, Order, int64_t*, size_t);

}  // namespace nd::kernels
