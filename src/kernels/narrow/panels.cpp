#include "kernels/narrow/panels.h"

#include <algorithm>

#include "kernels/parallel.h"

namespace nd::kernels::narrow {
namespace {

/// Up to this many rows, a panel is read too seldom to be worth a trip to the second cache.
constexpr size_t kFewRows = 12;
/// Strips that lay a power of two apart would compete for the same lines of the cache.
constexpr size_t kDeepSteps = 208;
/// A shallow panel is wide, and so reads long runs of B's rows.
constexpr size_t kShallowSteps = 16;
constexpr size_t kPairColumns = 2 * kStripColumns;

[[gnu::noinline]] void interleave_band(size_t rows, size_t steps, const uint32_t* a,
                                       uint32_t* band) {
  const uint32_t* sources[kBandRows];
  for (size_t i = 0; i < kBandRows; ++i) sources[i] = a + std::min(i, rows - 1) * steps;
#pragma clang loop unroll(disable) vectorize(disable)
  for (size_t p = 0; p < steps; ++p, band += kBandRows) {
    store_as(band, Words{sources[0][p], sources[1][p], sources[2][p], sources[3][p]});
  }
}

[[gnu::noinline]] void copy_rows(size_t rows, size_t columns, const uint32_t* from,
                                 size_t from_stride, uint32_t* to, size_t to_stride) {
#pragma clang loop unroll(disable)
  for (size_t i = 0; i < rows; ++i)
    std::copy_n(from + i * from_stride, columns, to + i * to_stride);
}

void add_panel(const PanelProduct& product, const uint32_t* bands, const Panel& panel) {
  const size_t whole = panel.columns / kStripColumns;
  const size_t rest = panel.columns % kStripColumns;
  for (size_t i = 0; i < product.m; i += kBandRows) {
    const size_t rows = std::min(kBandRows, product.m - i);
    const uint32_t* const a = bands + i * product.steps + panel.first_step * kBandRows;
    uint32_t* c = static_cast<uint32_t*>(product.c) + i * product.n + panel.first_column;
    const TileKernel kernel = product.kernels[rows - 1];
    kernel({whole, panel.steps, product.group, a, panel.strips, c, product.n});
    if (rest == 0) continue;
    uint32_t edge[kBandRows * kStripColumns] = {};
    c += whole * kStripColumns;
    copy_rows(rows, rest, c, product.n, edge, kStripColumns);
    kernel({1, panel.steps, product.group, a, panel.strips + whole * 2 * panel.steps, edge,
            kStripColumns});
    copy_rows(rows, rest, edge, kStripColumns, c, product.n);
  }
}

}  // namespace

Scratch<uint32_t> interleave_bands(size_t m, size_t steps, const void* a) {
  Scratch<uint32_t> bands((uint64_t{m} + kBandRows - 1) * steps);
  for (size_t i = 0; i < m; i += kBandRows) {
    interleave_band(m - i, steps, static_cast<const uint32_t*>(a) + i * steps, &bands[i * steps]);
  }
  return bands;
}

void add_by_panels(const PanelProduct& product, size_t first_column,
                   FunctionRef<void(const Panel&)> decode) {
  const size_t m = product.m;
  const size_t steps = product.steps;
  if (first_column == product.n) return;
  const Scratch<uint32_t> bands = interleave_bands(m, steps, product.a);
  const bool has_few_rows = m <= kFewRows;
  const size_t unit = product.group + product.trailer;
  const size_t max_depth = has_few_rows && product.is_row_major ? kShallowSteps : kDeepSteps;
  const size_t depth = std::min(steps, max_depth / unit * unit);
  const size_t width = !has_few_rows ? 128 : product.is_row_major ? 256 : kPairColumns;
  const double cycles = static_cast<double>(steps) * (m + 2) / 8;
  split(product.n - first_column, kPairColumns, cycles, [&](size_t first, size_t count) {
    const Workspace space(depth * width * sizeof(uint32_t));
    const size_t end = first_column + first + count;
    for (size_t j = first_column + first; j < end; j += width) {
      for (size_t p = 0; p < steps; p += depth) {
        const Panel panel{p, std::min(depth, steps - p), j, std::min(width, end - j),
                          space.as<Words>()};
        decode(panel);
        add_panel(product, bands.data(), panel);
      }
    }
  });
}

[[gnu::noinline]] void prefetch_rows(const void* first, size_t rows, size_t stride, size_t bytes) {
  constexpr size_t kCacheLine = 64;
  const auto* row = static_cast<const volatile uint8_t*>(first);
  for (; rows > 0; --rows, row += stride) {
#pragma clang loop unroll(disable)
    for (size_t j = 0; j < bytes; j += kCacheLine) static_cast<void>(row[j]);
  }
}

}  // namespace nd::kernels::narrow
