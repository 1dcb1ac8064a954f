#include "kernels/narrow/halves.h"

#include "kernels/narrow/streams.h"
#include "kernels/value_range.h"

namespace nd::kernels {
namespace {

using namespace narrow;
using Bits = Vector<uint16_t>;

constexpr uint16_t kExponent = 0x7C00;
/// Moving a float16's fields to a float's places divides it by this, subnormal or not.
constexpr float kRebias = 0x1p112F;

/// Makes floats of the even or the odd ones among eight elements. It reads float16 as finite, and
/// leaves it to be rebiased.
template <bool kIsBfloat>
struct Widener {
  const Words fields = opaque(kIsBfloat ? 0xFFFF0000 : 0x8FFFE000);
  const Words shifter = opaque(1 << 13);

  [[gnu::always_inline]] Words even(Words x) const {
    return kIsBfloat ? x << 16 : PairRule::add_product({}, x, shifter) & fields;
  }
  [[gnu::always_inline]] Words odd(Words x) const {
    return (kIsBfloat ? x : shifted_right(x, 3)) & fields;
  }
};

/// Eight columns give their even sums, then their odd ones.
template <bool kIsBfloat>
[[gnu::noinline]] void add_streams(const Streams<float>& streams, size_t columns, float* c) {
  const Widener<kIsBfloat> widen;
  Words factors[kStreams];
  const uint8_t* rows[kStreams];
  for (size_t s = 0; s < kStreams; ++s) {
    const float factor = streams.factors[s] * (kIsBfloat ? 1 : kRebias);
    factors[s] = splat(&factor);
    rows[s] = streams.rows[s];
  }
#pragma clang loop unroll(disable)
  for (size_t j = 0; j < columns; j += 8) {
    Words even{};
    Words odd{};
    for (size_t s = 0; s < kStreams; ++s) {
      const auto x = load_as<Words>(rows[s] + 2 * j);
      even = FloatRule::add_product(even, factors[s], widen.even(x));
      odd = FloatRule::add_product(odd, factors[s], widen.odd(x));
    }
    store_as(c + j, load_as<Floats>(c + j) + bits_as<Floats>(even));
    store_as(c + j + 4, load_as<Floats>(c + j + 4) + bits_as<Floats>(odd));
  }
}

/// Exact for every value.
template <bool kIsBfloat>
struct Decoder {
  const Bits fields = opaque<Bits>(0x8FFF8FFF);
  const Bits exponent = opaque<Bits>(kExponent * 0x00010001);
  const Floats rebias = opaque<Floats>(bits_as<uint32_t>(kRebias));

  [[gnu::always_inline]] void operator()(Bits x, Words* out) const {
    const Bits low = kIsBfloat ? Bits{} : x << 13;
    const Bits overflow = bits_as<Bits>((x & exponent) == exponent) & ~fields;
    const Bits high = kIsBfloat ? x : (bits_as<Bits>(bits_as<Shorts>(x) >> 3) & fields) | overflow;
    const Bits halves[] = {__builtin_shufflevector(low, high, 0, 8, 1, 9, 2, 10, 3, 11),
                           __builtin_shufflevector(low, high, 4, 12, 5, 13, 6, 14, 7, 15)};
    for (size_t v = 0; v < 2; ++v) {
      const auto value = bits_as<Floats>(halves[v]);
      store_as(out + v, kIsBfloat ? value : value * rebias);
    }
  }
};

template <bool kIsBfloat>
[[gnu::noinline]] void decode(const uint16_t* b, size_t n, const Panel& panel) {
  const auto [first_step, steps, first_column, columns, strips] = panel;
  const Decoder<kIsBfloat> decode_run;
  b += first_step * n + first_column;
  prefetch_rows(b, steps, 2 * n, 2 * columns);
  for (size_t p = 0; p < steps; ++p, b += n) {
    Words* out = strips + 2 * p;
    size_t j = 0;
#pragma clang loop unroll(disable)
    for (; j + kStripColumns <= columns; j += kStripColumns, out += 2 * steps) {
      decode_run(load_as<Bits>(b + j), out);
    }
    if (j == columns) continue;
    Bits rest{};
    std::memcpy(&rest, b + j, 2 * (columns - j));
    decode_run(rest, out);
  }
}

}  // namespace

bool are_finite_halves(const uint16_t* bits, size_t count) {
  uint16_t largest = 0;
#pragma clang loop interleave_count(2)
  for (size_t i = 0; i < count; ++i) largest = std::max<uint16_t>(largest, bits[i] & kExponent);
  return largest != kExponent;
}

void multiply_halves(size_t m, size_t n, size_t k, const float* a, const HalfMatrix& b, float* c) {
  std::fill_n(c, m * n, 0.0F);
  size_t done = m == 1 && b.can_stream ? n / 16 * 16 : 0;
  if (done > 0) {
    for_each_streams(
        1, done, k, a, k, b.bits, n, 2, [&](const auto& streams, size_t, size_t j, size_t count) {
          (b.is_bfloat ? add_streams<true> : add_streams<false>)(streams, count, c + j);
        });
#pragma clang loop unroll(disable)
    for (float* eight = c; eight != c + done; eight += 8) {
      store_in_order(eight, load_as<Words>(eight), load_as<Words>(eight + 4));
    }
    // Only the panels are right for factors that overflow once rebiased.
    if (!all_finite({reinterpret_cast<std::byte*>(c),
                     DType::kFloat32,
                     {static_cast<int64_t>(done)},
                     {1}})) {
      std::fill_n(c, std::exchange(done, 0), 0.0F);
    }
  }
  add_by_panels({m, n, k, a, c, kTileKernels<FloatRule>}, done, [&](const Panel& panel) {
    (b.is_bfloat ? decode<true> : decode<false>)(b.bits, n, panel);
  });
}

}  // namespace nd::kernels
