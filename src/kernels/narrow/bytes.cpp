#include "kernels/narrow/bytes.h"

#include <algorithm>

#include "kernels/linalg/gemm_packed.h"
#include "kernels/linalg/pack.h"
#include "kernels/narrow/panels.h"
#include "kernels/parallel.h"

// A step of a strip is one vector: two rows of eight columns. Each int16 in it is 256 times a
// signed byte of the last four columns, plus an unsigned byte of the first four. So a product with
// the int16 and one with its high byte give both sums, and nothing is ever widened.
//
// Packed weights are blocks of an even number of rows. A block has its whole strips, and then its
// last few columns, row by row. An odd last row stays as it is.
namespace nd::kernels {
namespace {

using namespace narrow;
using Bytes = Vector<uint8_t>;
using Halves = Vector<uint64_t>;

/// So many strips stay in the first cache while each band of A meets them.
constexpr size_t kGroupStrips = 4;
/// The columns that are packed at once, of weights that were not packed ahead.
constexpr size_t kPanelColumns = 128;

/// Packing takes a copy of a block.
size_t block_rows(size_t k, size_t n) {
  constexpr size_t kMaxBytes = size_t{4} << 20;
  return 2 * even_part((k + 1) / 2, std::clamp<size_t>(kMaxBytes / 2 / n, 1, 320));
}

/// Gives each byte of a step the signedness that its place asks for.
[[gnu::always_inline]] inline Bytes flip_for(bool is_signed) {
  return bits_as<Bytes>(Words{} + (is_signed ? 0x00800080 : 0x80008000));
}

[[gnu::always_inline]] inline Bytes pack_step(uint64_t upper, uint64_t lower, Bytes flip) {
  const auto x = bits_as<Bytes>(Halves{upper, lower});
  return __builtin_shufflevector(x, x, 0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15) ^ flip;
}

/// Whole strips, from rows that lie `stride` apart.
[[gnu::always_inline]] inline void pack_strips(const uint8_t* rows, size_t stride, size_t steps,
                                               size_t strips, Bytes flip, uint8_t* packed) {
#pragma clang loop unroll(disable)
  for (size_t p = 0; p < steps; ++p, rows += 2 * stride) {
#pragma clang loop unroll(disable)
    for (size_t s = 0; s < strips; ++s) {
      const uint8_t* const upper = rows + s * kStripColumns;
      store_as(packed + (s * steps + p) * sizeof(Bytes),
               pack_step(load_as<uint64_t>(upper), load_as<uint64_t>(upper + stride), flip));
    }
  }
}

/// It calls nothing, so an overflow of the engine's stack cannot leave it halfway.
[[gnu::noinline]] void rearrange(size_t k, size_t n, size_t rows, bool is_signed, uint8_t* b,
                                 uint8_t* copy, bool& is_packed) {
  const Bytes flip = flip_for(is_signed);
  const size_t strips = n / kStripColumns;
  const size_t whole = strips * kStripColumns;
  for (size_t first = 0; first + 1 < k; first += rows, b += rows * n) {
    const size_t steps = std::min(rows, k - first) / 2;
    std::memcpy(copy, b, 2 * steps * n);
#pragma clang loop unroll(disable)
    for (size_t p = 0; p < 2 * steps; ++p) {
      const size_t plain = p * n + whole;
      const size_t packed = 2 * steps * whole + p * (n - whole);
      std::memcpy(b + (is_packed ? plain : packed), copy + (is_packed ? packed : plain), n - whole);
    }
    if (!is_packed) pack_strips(copy, n, steps, strips, flip, b);
#pragma clang loop unroll(disable)
    for (size_t i = 0; is_packed && i < strips * steps; ++i) {
      // The shuffle transposes 4 × 4 bytes, so it is its own inverse.
      const auto step = bits_as<Halves>(load_as<Bytes>(copy + i * sizeof(Bytes)) ^ flip);
      const auto pair = bits_as<Halves>(pack_step(step[0], step[1], Bytes{}));
      uint8_t* const upper = b + 2 * (i % steps) * n + i / steps * kStripColumns;
      store_as(upper, pair[0]);
      store_as(upper + n, pair[1]);
    }
  }
  is_packed = !is_packed;
}

/// A band of A times `count` runs of kStrips strips, which lie `count` strips apart: memory gives
/// several streams faster than one.
template <size_t kRows, size_t kStrips>
[[gnu::noinline]] void add_strips(const Tiles& tiles) {
  auto [count, steps, _, band, b, c, c_stride] = tiles;
  const uint32_t* const end = band + steps * kBandRows;
  const size_t gap = count * steps;
  for (const uint32_t* const last = c + count * kStripColumns; c != last; c += kStripColumns) {
    Words sums[kRows][kStrips][2] = {};
#pragma clang loop unroll(disable)
    for (const uint32_t* a = band; a != end; a += kBandRows, ++b) {
      for (size_t s = 0; s < kStrips; ++s) {
        const auto step = load_as<Shorts>(b + s * gap);
        for (size_t i = 0; i < kRows; ++i) {
          for (size_t v = 0; v < 2; ++v) {
            sums[i][s][v] = PairRule::add_product(sums[i][s][v], splat(a + i),
                                                  bits_as<Words>(v == 0 ? step : step >> 8));
          }
        }
      }
    }
    for (size_t i = 0; i < kRows; ++i) {
      for (size_t s = 0; s < kStrips; ++s) {
        uint32_t* const total = c + i * c_stride + s * count * kStripColumns;
        const auto [both, high] = sums[i][s];
        store_as(total, load_as<Words>(total) + both - (high << 8));
        store_as(total + 4, load_as<Words>(total + 4) + high);
      }
    }
  }
}

/// Adds that many rows times all of the tiles' strips.
void add_band(size_t rows, Tiles tiles) {
  static constexpr TileKernel kSingle[] = {add_strips<1, 1>, add_strips<2, 1>, add_strips<3, 1>,
                                           add_strips<4, 1>};
  const size_t streams = kBandRows / rows;
  if (streams > 1) {
    const size_t rest = tiles.count % streams;
    tiles.count /= streams;
    (rows == 1 ? add_strips<1, 4> : add_strips<2, 2>)(tiles);
    tiles.b += streams * tiles.count * tiles.steps;
    tiles.c += streams * tiles.count * kStripColumns;
    tiles.count = rest;
  }
  kSingle[rows - 1](tiles);
}

/// Some rows of B, and the steps of A that they meet.
struct Block {
  size_t m;
  size_t band_words;
  const uint32_t* bands;
  size_t rows;
  Bytes flip;

  size_t steps() const { return (rows + 1) / 2; }

  [[gnu::noinline]] void add_packed(const void* strips, size_t count, uint32_t* c, size_t n) const {
    const size_t group = m <= kBandRows ? count : kGroupStrips;
    for (size_t s = 0; s < count; s += group) {
      for (size_t i = 0; i < m; i += kBandRows) {
        add_band(
            std::min(kBandRows, m - i),
            {std::min(group, count - s), steps(), 0, bands + i / kBandRows * band_words,
             static_cast<const Words*>(strips) + s * steps(), c + i * n + s * kStripColumns, n});
      }
    }
  }

  /// The same for rows that lie `stride` apart. An odd last row meets zeros with its missing mate.
  [[gnu::noinline]] void add_plain(const uint8_t* b, size_t stride, size_t count, uint32_t* c,
                                   size_t n) const {
    const Workspace panel(kPanelColumns * 2 * steps());
    for (size_t s = 0; s < count; s += kPanelColumns / kStripColumns) {
      const size_t strips = std::min(kPanelColumns / kStripColumns, count - s);
      const uint8_t* const first = b + s * kStripColumns;
      prefetch_rows(first, rows, stride, strips * kStripColumns);
      pack_strips(first, rows == 1 ? 0 : stride, steps(), strips, flip, panel.as<uint8_t>());
      add_packed(panel.as<uint8_t>(), strips, c + s * kStripColumns, n);
    }
  }

  /// The same for the last few columns.
  [[clang::minsize]] void add_edge(const uint8_t* b, size_t stride, size_t columns, uint32_t* c,
                                   size_t n) const {
    const Scratch<uint8_t> padded(rows * kStripColumns);
    const Scratch<uint32_t> sums(uint64_t{m} * kStripColumns);
    std::memset(padded.data(), 0, rows * kStripColumns);
    std::memset(sums.data(), 0, m * kStripColumns * sizeof(uint32_t));
    for (size_t p = 0; p < rows; ++p)
      std::memcpy(&padded[p * kStripColumns], b + p * stride, columns);
    add_plain(padded.data(), kStripColumns, 1, sums.data(), kStripColumns);
    for (size_t i = 0; i < m; ++i) {
      for (size_t j = 0; j < columns; ++j) c[i * n + j] += sums[i * kStripColumns + j];
    }
  }
};

/// Starts C with what undoes the flips of B's bytes, and takes its zero points off.
[[gnu::noinline]] void start_sums(size_t m, size_t n, size_t steps, const int16_t* a,
                                  const ByteMatrix& b, uint32_t* c) {
  const Scratch<uint8_t> zeros(round_up(n, kStripColumns));
  const Scratch<uint32_t> offsets(round_up(n, kStripColumns));
  std::memset(zeros.data(), 0, round_up(n, kStripColumns));
  if (b.zeros) std::memcpy(zeros.data(), b.zeros, n);
  const uint8_t flip = b.is_signed ? 0x80 : 0;
#pragma clang loop unroll(disable)
  for (size_t j = 0; j < n; j += 4) {
    const auto unsigned_zeros = load_as<Vector<uint8_t, 4>>(&zeros[j]) ^ flip;
    store_as(&offsets[j],
             (j % kStripColumns == 0 ? 0U : 128U) - __builtin_convertvector(unsigned_zeros, Words));
  }
  for (size_t i = 0; i < m; ++i, a += 2 * steps, c += n) {
    uint32_t sum = 0;
#pragma clang loop interleave(disable)
    for (size_t p = 0; p < 2 * steps; ++p) sum += a[p];
    const uint32_t* __restrict const factors = offsets.data();
#pragma clang loop interleave(disable)
    for (size_t j = 0; j < n; ++j) c[j] = sum * factors[j];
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

void toggle_byte_strips(size_t k, size_t n, bool is_signed, uint8_t* b, bool& is_packed) {
  const size_t rows = block_rows(k, n);
  const Scratch<uint8_t> copy(uint64_t{rows} * n);
  rearrange(k, n, rows, is_signed, b, copy.data(), is_packed);
}

void multiply_bytes(size_t m, size_t n, size_t k, const int16_t* a, const ByteMatrix& b,
                    int32_t* result) {
  auto* const c = reinterpret_cast<uint32_t*>(result);
  const size_t steps = (k + 1) / 2;
  const size_t strips = n / kStripColumns;
  const size_t whole = strips * kStripColumns;
  start_sums(m, n, steps, a, b, c);
  const Scratch<uint32_t> bands = interleave_bands(m, steps, a);
  const size_t max_rows = block_rows(k, n);
  const auto for_each_block = [&](FunctionRef<void(const Block&, const uint8_t*, bool)> visit) {
    for (size_t p = 0, rows = 0; p < k; p += rows) {
      rows = std::max<size_t>(1, std::min(max_rows, k - p) / 2 * 2);
      visit({m, steps * kBandRows, &bands[p / 2 * kBandRows], rows, flip_for(b.is_signed)},
            b.levels + p * n, b.is_packed && rows > 1);
    }
  };
  split(strips, kGroupStrips, static_cast<double>(steps) * (m + 1),
        [&](size_t first, size_t count) {
          const size_t j = first * kStripColumns;
          for_each_block([&](const Block& block, const uint8_t* levels, bool is_packed) {
            if (is_packed) return block.add_packed(levels + j * block.rows, count, c + j, n);
            block.add_plain(levels + j, n, count, c + j, n);
          });
        });
  if (whole == n) return;
  for_each_block([&](const Block& block, const uint8_t* levels, bool is_packed) {
    block.add_edge(levels + whole * (is_packed ? block.rows : 1), is_packed ? n - whole : n,
                   n - whole, c + whole, n);
  });
}

}  // namespace nd::kernels
