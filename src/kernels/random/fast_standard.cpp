#include "kernels/random/fast_standard.h"

#include <cmath>
#include <numbers>

#include "kernels/random/frozen_lanes.h"
#include "kernels/random/frozen_math.h"

// A float takes one bulk word, and a double two, of which the first is the low one.
namespace nd::kernels {
namespace {

/// A uniform whose leading 16 bits are zero has too few digits left to shape a tail.
constexpr int kTailBits = 16;

template <class T>
void fill_bits(FastChunk& chunk, size_t part, size_t count, BitsOf<T>* bits) {
  chunk.fill(part, reinterpret_cast<uint32_t*>(bits), count * (sizeof(T) / 4));
}

/// 1 plus the leading 52 bits as a fraction.
Doubles one_to_two(Longs bits) {
  return bits_as<Doubles>(bits >> 12 | constant<std::bit_cast<uint64_t>(1.0)>());
}

Floats uniform_of(Words bits) { return as_floats(bits_as<Ints>(bits >> 8)) * constant<0x1p-24F>(); }
Doubles uniform_of(Longs bits) { return one_to_two(bits) - constant<1.0>(); }

/// The uniform in (0, 1) at the middle of the interval that the leading 31 or 52 bits name.
frozen::Split<float> split_uniform(Words bits) {
  const auto middle = [](Words words) {
    return (as_floats(bits_as<Ints>(words >> 1)) + constant<0.5F>()) * constant<0x1p-31F>();
  };
  // Near 1, rounding would take the digits that the logarithm needs.
  const auto [exponent, excess] = frozen::split<float>(middle(bits));
  return {exponent, exponent == 0 ? -middle(~bits) : excess};
}
frozen::Split<double> split_uniform(Longs bits) {
  return frozen::split<double>(one_to_two(bits) - constant<1 - 0x1p-53>());
}

/// In (-pi / 4, pi / 4), from all but the last two bits.
Floats angle_of(Words bits) {
  const Words odd = (bits & constant<~3U>()) | constant<2U>();
  return as_floats(bits_as<Ints>(odd)) * constant<std::numbers::pi_v<float> * 0x1p-33F>();
}
Doubles angle_of(Longs bits) {
  const Doubles centred = one_to_two(bits) - constant<1.5>() + constant<0x1p-53>();
  return centred * constant<std::numbers::pi / 2>();
}

/// An exponential known to exceed 16 ln 2. It has no memory, so the excess is a fresh exponential.
double exponential_tail(ElementWords words) {
  for (double reached = 0;;) {
    reached += kTailBits * std::numbers::ln2;
    const double uniform = next_uniform(words);
    if (uniform >= 1.0 / (1 << kTailBits)) return reached - frozen_log(uniform);
  }
}

/// One for every `spacing` elements of the chunk.
template <class T>
[[gnu::noinline]] void spaced_exponentials(FastChunk& chunk, size_t part, size_t spacing,
                                           T* values) {
  constexpr int kShift = 8 * sizeof(T) - kTailBits;
  const size_t count = padded(chunk.count) / spacing;
  BitsOf<T> bits[kDrawChunk];
  fill_bits<T>(chunk, part, count, bits);
  // Two loops, since the processor cannot overlap turns of one with so long a chain of steps.
  T exponents[kDrawChunk];
  Words least = ~Words{};
  for (size_t i = 0; i < count; i += kLanes<T>) {
    const auto lanes = load_lanes(bits + i);
    const auto [exponent, excess] = split_uniform(lanes);
    store_lanes(exponents + i, exponent);
    store_lanes(values + i, excess);
    least = smaller(least, bits_as<Words>(lanes));
  }
  for (size_t i = 0; i < count; i += kLanes<T>) {
    store_lanes(values + i, -frozen::log<T>({load_lanes(exponents + i), load_lanes(values + i)}));
  }
  if (sign_bits(bits_as<Ints>(bits_as<Vector<BitsOf<T>>>(least) >> kShift == 0)) == 0) return;
#pragma clang loop unroll(disable)
  for (size_t i = 0; i < count; ++i) {
    if (bits[i] >> kShift == 0) values[i] = exponential_tail(chunk.own_words(i * spacing, part));
  }
}

}  // namespace

template <class T>
void fast_uniforms(FastChunk& chunk, size_t part, T* values) {
  const size_t count = padded(chunk.count);
  BitsOf<T> bits[kDrawChunk];
  fill_bits<T>(chunk, part, count, bits);
  for (size_t i = 0; i < count; i += kLanes<T>) {
    store_lanes(values + i, uniform_of(load_lanes(bits + i)));
  }
}

template <class T>
void fast_exponentials(FastChunk& chunk, size_t part, T* values) {
  spaced_exponentials(chunk, part, 1, values);
}

// Box and Muller's method. The last two bits of an angle reflect it around the whole circle.
template <class T>
void fast_normals(FastChunk& chunk, size_t part, T* values) {
  using Bits = Vector<BitsOf<T>>;
  using Signed = Vector<std::make_signed_t<BitsOf<T>>>;
  constexpr int kSignBit = 8 * sizeof(T) - 1;
  const size_t pairs = padded(chunk.count) / 2;
  T exponentials[kDrawChunk / 2];
  BitsOf<T> angles[kDrawChunk / 2];
  spaced_exponentials(chunk, part, 2, exponentials);
  fill_bits<T>(chunk, part + 1, pairs, angles);
  for (size_t i = 0; i < pairs; i += kLanes<T>) {
    const Bits bits = load_lanes(angles + i);
    const Vector<T> exponential = load_lanes(exponentials + i);
    const Bits length = bits_as<Bits>(square_root(exponential + exponential));
    const auto radius = bits_as<Vector<T>>(length | bits << kSignBit);
    const auto [sine, cosine] = frozen::direction<T>(angle_of(bits));
    const auto swapped = bits_as<Signed>(bits << (kSignBit - 1)) < 0;
    store_interleaved(values + 2 * i, radius * (swapped ? cosine : sine),
                      radius * (swapped ? sine : cosine));
  }
}

template void fast_uniforms(FastChunk&, size_t, float*);
template void fast_uniforms(FastChunk&, size_t, double*);
template void fast_exponentials(FastChunk&, size_t, float*);
template void fast_exponentials(FastChunk&, size_t, double*);
template void fast_normals(FastChunk&, size_t, float*);
template void fast_normals(FastChunk&, size_t, double*);

double next_uniform(ElementWords& words) {
  const uint32_t high = words.next();
  return uniform_from_words(high, words.next()) + 0x1p-53;
}

// Marsaglia's polar method.
double next_normal(ElementWords& words) {
  for (;;) {
    const double x = 2 * next_uniform(words) - 1;
    const double y = 2 * next_uniform(words) - 1;
    const double square = x * x + y * y;
    if (square < 1) return x * std::sqrt(-2 * frozen_log(square) / square);
  }
}

}  // namespace nd::kernels
