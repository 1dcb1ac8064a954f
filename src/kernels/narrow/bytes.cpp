#include "kernels/narrow/bytes.h"

#include "kernels/narrow/streams.h"

namespace nd::kernels {
namespace {

using namespace narrow;
using Bytes = Vector<int8_t>;

constexpr size_t kRun = sizeof(Bytes);
/// More rows gain from decoding the weights once, into panels.
constexpr size_t kMaxStreamedRows = 5;

/// A pair of bytes is read as one int16, which is 256 times the signed second plus the unsigned
/// first. So 8 columns give 4 sums of such pairs, then 4 of their second bytes. `flip` gives each
/// byte that signedness.
[[gnu::noinline]] void add_streams(const Streams<int16_t>& streams, size_t columns, int16_t flip,
                                   uint32_t* c) {
  const Streams<int16_t> own = streams;
  Words factors[kStreams / 2];
  for (size_t s = 0; s < kStreams; s += 2) factors[s / 2] = splat(own.factors + s);
#pragma clang loop unroll(disable)
  for (size_t j = 0; j < columns; j += kRun) {
    Words sums[4];
    for (size_t v = 0; v < 4; ++v) sums[v] = load_as<Words>(c + j + 4 * v);
    for (size_t s = 0; s < kStreams; s += 2) {
      const Shorts x = load_as<Shorts>(own.rows[s] + j) ^ flip;
      const Shorts y = load_as<Shorts>(own.rows[s + 1] + j) ^ flip;
      const Shorts pairs[] = {__builtin_shufflevector(x, y, 0, 8, 1, 9, 2, 10, 3, 11),
                              __builtin_shufflevector(x, y, 4, 12, 5, 13, 6, 14, 7, 15)};
      for (size_t v = 0; v < 4; ++v) {
        const Shorts b = v % 2 == 0 ? pairs[v / 2] : pairs[v / 2] >> 8;
        sums[v] = PairRule::add_product(sums[v], factors[s / 2], bits_as<Words>(b));
      }
    }
    for (size_t v = 0; v < 4; ++v) store_as(c + j + 4 * v, sums[v]);
  }
}

/// Turns what add_streams() has summed into products with B's bytes made unsigned.
void finish_row(size_t n, uint32_t a_sum, uint32_t* c) {
#pragma clang loop unroll(disable)
  for (size_t j = 0; j < n; j += 8) {
    const auto seconds = load_as<Words>(c + j + 4);
    const Words even = load_as<Words>(c + j) - (seconds << 8);
    store_in_order(c + j, even, seconds + 128 * a_sum);
  }
}

/// One step of two strips, from two rows of unsigned bytes.
[[gnu::always_inline]] inline void decode_run(Bytes x, Bytes y, Words* out, size_t strip) {
  const Bytes halves[] = {
      __builtin_shufflevector(x, y, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23),
      __builtin_shufflevector(x, y, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31)};
  for (const Bytes half : halves) {
    const auto wide = __builtin_convertvector(bits_as<Vector<uint8_t>>(half), Vector<int16_t, 16>);
    store_as(out, wide);
    out += strip;
  }
}

[[gnu::noinline]] void decode(const ByteMatrix& b, size_t n, size_t k, const Panel& panel) {
  const auto [first_step, steps, first_column, columns, strips] = panel;
  const Bytes flip = Bytes{} + static_cast<int8_t>(b.is_signed ? INT8_MIN : 0);
  const uint8_t* const end = b.levels + k * n;
  const uint8_t* upper = b.levels + 2 * first_step * n + first_column;
  prefetch_rows(upper, std::min(2 * steps, k - 2 * first_step), n, columns);
  for (size_t p = 0; p < steps; ++p, upper += 2 * n) {
    // What stands in for a row or column past the last meets a zero, or is dropped.
    const uint8_t* const lower = 2 * (first_step + p) + 1 < k ? upper + n : upper;
    const size_t safe =
        static_cast<size_t>(end - lower) < columns + kRun ? columns / kRun * kRun : columns;
    Words* out = strips + 2 * p;
    size_t j = 0;
#pragma clang loop unroll(disable)
    for (; j < safe; j += kRun, out += 4 * steps) {
      decode_run(load_as<Bytes>(upper + j) ^ flip, load_as<Bytes>(lower + j) ^ flip, out,
                 2 * steps);
    }
    if (j >= columns) continue;
    Bytes rest[2] = {};
    std::memcpy(rest, upper + j, columns - j);
    std::memcpy(rest + 1, lower + j, columns - j);
    decode_run(rest[0] ^ flip, rest[1] ^ flip, out, 2 * steps);
  }
}

template <class Level>
void centre(const void* const* inputs, void* output, size_t count) {
  const Level* __restrict levels = static_cast<const Level*>(inputs[0]);
  const Level* __restrict zeros = static_cast<const Level*>(inputs[1]);
  auto* __restrict out = static_cast<int16_t*>(output);
#pragma clang loop interleave(disable)
  for (size_t i = 0; i < count; ++i) out[i] = static_cast<int16_t>(levels[i] - zeros[i]);
}

}  // namespace

constexpr Loops kCentre =
    Loops{}.with(DType::kInt8, centre<int8_t>).with(DType::kUInt8, centre<uint8_t>);

void multiply_bytes(size_t m, size_t n, size_t k, const int16_t* a, const ByteMatrix& b,
                    int32_t* result) {
  auto* const c = reinterpret_cast<uint32_t*>(result);
  const size_t steps = (k + 1) / 2;
  const size_t done = m <= kMaxStreamedRows ? n / kRun * kRun : 0;
  std::fill_n(c, m * n, 0);
  for_each_streams(m, done, k, a, 2 * steps, b.levels, n, 1,
                   [&](const auto& streams, size_t i, size_t j, size_t count) {
                     add_streams(streams, count, b.is_signed ? 0x0080 : INT16_MIN, c + i * n + j);
                   });
  // The kernels see unsigned bytes, so signed zero points move up with the levels.
  const uint8_t flip = b.is_signed ? 0x80 : 0;
  const Scratch<uint8_t> no_zeros(b.zeros ? 0 : n);
  if (!b.zeros) std::fill_n(no_zeros.data(), n, 0);
  const uint8_t* const zeros = b.zeros ? b.zeros : no_zeros.data();
  for (size_t i = 0; i < m; ++i) {
    uint32_t a_sum = 0;
#pragma clang loop interleave(disable)
    for (size_t p = 0; p < k; ++p) a_sum += a[i * 2 * steps + p];
    uint32_t* const row = c + i * n;
    finish_row(done, a_sum, row);
#pragma clang loop interleave(disable)
    for (size_t j = 0; j < n; ++j) row[j] -= a_sum * (zeros[j] ^ flip);
  }
  add_by_panels({m, n, steps, a, c, kTileKernels<PairRule>}, done,
                [&](const Panel& panel) { decode(b, n, k, panel); });
}

}  // namespace nd::kernels
