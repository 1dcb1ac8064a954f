#include "kernels/cast.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <type_traits>

#include "kernels/copy.h"
#include "kernels/half.h"
#include "kernels/half_vectors.h"

// Six hub types convert to each other directly; the narrow types go through int32 or float32.
// No switch has a default, so that a new dtype does not compile until it has its cases.
namespace nd::kernels {
namespace {

constexpr size_t kChunk = 256;

template <class From, class To, class Convert>
void each(const void* source, void* target, size_t count, Convert convert) {
  const From* __restrict from = static_cast<const From*>(source);
  To* __restrict to = static_cast<To*>(target);
  for (size_t i = 0; i < count; ++i) to[i] = convert(from[i]);
}

template <class To, class From>
To saturate(From value) {
#ifdef __wasm__
  return static_cast<To>(value);  // compiles to trunc_sat, whose meaning is that of the lines below
#else
  if (std::isnan(value)) return 0;
  if (value <= static_cast<From>(std::numeric_limits<To>::min())) {
    return std::numeric_limits<To>::min();
  }
  if (value >= static_cast<From>(std::numeric_limits<To>::max())) {
    return std::numeric_limits<To>::max();
  }
  return static_cast<To>(value);
#endif
}

template <class From, class To>
void convert(const void* source, void* target, size_t count) {
  each<From, To>(source, target, count, [](From value) {
    if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
      return saturate<To>(value);
    } else {
      return static_cast<To>(value);
    }
  });
}

template <class Narrow>
void narrow_saturating(const void* source, void* target, size_t count) {
  using Limits = std::numeric_limits<Narrow>;
  each<int32_t, Narrow>(source, target, count, [](int32_t value) {
    return static_cast<Narrow>(std::clamp<int32_t>(value, Limits::min(), Limits::max()));
  });
}

/// A 64-bit integer keeps 53 bits, with a sticky one for those lost, to be rounded only once.
template <class From>
float to_odd(From value) {
  if constexpr (std::is_integral_v<From> && sizeof(From) == 8) {
    const bool fits = value < (From{1} << 53) && (value >= 0 || value > -(From{1} << 53));
    if (!fits) value = (value & ~From{0x7FF}) | ((value & 0x7FF) != 0 ? 0x800 : 0);
  }
  return to_odd_float(static_cast<double>(value));
}

template <class From>
void to_half(const void* source, DType to, void* target, size_t count) {
  if constexpr (!std::is_same_v<From, float>) {
    float odd[kChunk];
    each<From, float>(source, odd, count, to_odd<From>);
    to_half<float>(odd, to, target, count);
  } else if (to == DType::kFloat16) {
    round_to_float16(static_cast<const float*>(source), static_cast<uint16_t*>(target), count);
  } else {
    each<float, uint16_t>(source, target, count, [](float x) { return float_to_bfloat16(x); });
  }
}

void narrow_int32(const void* source, DType to, void* target, size_t count, bool saturating) {
  if (!saturating) {
    return size_of(to) == 1 ? convert<int32_t, uint8_t>(source, target, count)
                            : convert<int32_t, uint16_t>(source, target, count);
  }
  if (to == DType::kInt8) return narrow_saturating<int8_t>(source, target, count);
  if (to == DType::kUInt8) return narrow_saturating<uint8_t>(source, target, count);
  if (to == DType::kInt16) return narrow_saturating<int16_t>(source, target, count);
  narrow_saturating<uint16_t>(source, target, count);
}

/// At most kChunk elements, unless the target is a hub too.
template <class From>
void from_hub(const void* source, DType to, void* target, size_t count) {
  switch (to) {
    case DType::kBool:
      return each<From, uint8_t>(source, target, count, [](From x) { return x != 0; });
    case DType::kInt32:
      return convert<From, int32_t>(source, target, count);
    case DType::kUInt32:
      return convert<From, uint32_t>(source, target, count);
    case DType::kInt64:
      return convert<From, int64_t>(source, target, count);
    case DType::kUInt64:
      return convert<From, uint64_t>(source, target, count);
    case DType::kFloat32:
      return convert<From, float>(source, target, count);
    case DType::kFloat64:
      return convert<From, double>(source, target, count);
    case DType::kFloat16:
    case DType::kBFloat16:
      return to_half<From>(source, to, target, count);
    case DType::kInt8:
    case DType::kInt16:
    case DType::kUInt8:
    case DType::kUInt16:
      int32_t wide[kChunk];
      convert<From, int32_t>(source, wide, count);
      narrow_int32(wide, to, target, count, std::is_floating_point_v<From>);
      return;
    case DType::kComplex64:
    case DType::kComplex128:
      trap_on_dtype();
  }
}

/// Into float32 for the 16-bit floats, and int32 for the rest.
void widen(DType from, const void* source, void* target, size_t count) {
  switch (from) {
    case DType::kFloat16:
      return widen_float16(static_cast<const uint16_t*>(source), static_cast<float*>(target),
                           count);
    case DType::kBFloat16:
      return each<uint16_t, float>(source, target, count, bfloat16_to_float);
    case DType::kInt8:
      return convert<int8_t, int32_t>(source, target, count);
    case DType::kInt16:
      return convert<int16_t, int32_t>(source, target, count);
    case DType::kUInt16:
      return convert<uint16_t, int32_t>(source, target, count);
    case DType::kBool:
    case DType::kUInt8:
      return convert<uint8_t, int32_t>(source, target, count);
    case DType::kInt32:
    case DType::kInt64:
    case DType::kUInt32:
    case DType::kUInt64:
    case DType::kFloat32:
    case DType::kFloat64:
    case DType::kComplex64:
    case DType::kComplex128:
      trap_on_dtype();
  }
}

/// One of the dtypes is complex. Of the real ones, only bool takes complex numbers.
void cast_complex(DType from, const void* source, DType to, void* target, size_t count) {
  if (is_complex(from) && is_complex(to)) {
    return cast(real_for(from), source, real_for(to), target, 2 * count);
  }
  double parts[2 * kChunk];
  if (is_complex(from)) {
    if (to != DType::kBool) trap_on_dtype();
    cast(real_for(from), source, DType::kFloat64, parts, 2 * count);
#pragma clang loop vectorize(disable) unroll(disable)
    for (size_t i = 0; i < count; ++i) {
      static_cast<bool*>(target)[i] = parts[2 * i] != 0 || parts[2 * i + 1] != 0;
    }
    return;
  }
  const size_t width = size_of(real_for(to));
  cast(from, source, real_for(to), parts, count);
  std::memset(target, 0, 2 * count * width);
  copy_row(reinterpret_cast<const std::byte*>(parts), static_cast<ptrdiff_t>(width),
           static_cast<std::byte*>(target), static_cast<ptrdiff_t>(2 * width), width, count);
}

void cast_chunk(DType from, const void* source, DType to, void* target, size_t count) {
  if (is_complex(to)) return cast_complex(from, source, to, target, count);
  switch (from) {
    case DType::kComplex64:
    case DType::kComplex128:
      return cast_complex(from, source, to, target, count);
    case DType::kInt32:
      return from_hub<int32_t>(source, to, target, count);
    case DType::kUInt32:
      return from_hub<uint32_t>(source, to, target, count);
    case DType::kInt64:
      return from_hub<int64_t>(source, to, target, count);
    case DType::kUInt64:
      return from_hub<uint64_t>(source, to, target, count);
    case DType::kFloat32:
      return from_hub<float>(source, to, target, count);
    case DType::kFloat64:
      return from_hub<double>(source, to, target, count);
    case DType::kBool:
    case DType::kInt8:
    case DType::kInt16:
    case DType::kUInt8:
    case DType::kUInt16:
    case DType::kFloat16:
    case DType::kBFloat16:
      const DType hub = is_half(from) ? DType::kFloat32 : DType::kInt32;
      if (hub == to) return widen(from, source, target, count);
      uint32_t wide[kChunk];
      widen(from, source, wide, count);
      cast_chunk(hub, wide, to, target, count);
  }
}

}  // namespace

void cast(DType from, const void* source, DType to, void* target, size_t count) {
  if (from == to || (is_integer(from) && is_integer(to) && size_of(from) == size_of(to))) {
    std::memcpy(target, source, count * size_of(from));
    return;
  }
  for (size_t done = 0; done < count;) {
    const size_t step = std::min(kChunk, count - done);
    cast_chunk(from, static_cast<const std::byte*>(source) + done * size_of(from), to,
               static_cast<std::byte*>(target) + done * size_of(to), step);
    done += step;
  }
}

}  // namespace nd::kernels
