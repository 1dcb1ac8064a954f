#include "kernels/narrow/few_rows.h"

#include <array>

#include "kernels/linalg/gemm.h"
#include "kernels/narrow/streams.h"

namespace nd::kernels {
namespace {

using namespace narrow;

/// More rows are faster with packed weights.
constexpr size_t kMaxRows = 4;
/// The sums are plain, so a much longer one would lose accuracy.
constexpr size_t kMaxDepth = 4096;
/// Fewer weights are likely to be in the cache.
constexpr size_t kMinWeights = 65536;

using Column = std::array<float, kMaxRows>;

template <size_t kRows>
[[gnu::noinline]] void add_streams(const Streams<Column>& streams, size_t columns, float* c,
                                   size_t c_stride) {
  constexpr size_t kVectors = kRows == 2 ? 4 : 2;
  const size_t count = streams.count;
  for (size_t j = 0; j < columns; j += 4 * kVectors) {
    Words sums[kRows][kVectors] = {};
    size_t s = 0;
#pragma clang loop unroll(disable)
    do {
      const auto* const row = reinterpret_cast<const float*>(streams.rows[s]) + j;
      for (size_t i = 0; i < kRows; ++i) {
        for (size_t v = 0; v < kVectors; ++v) {
          sums[i][v] = FloatRule::add_product(sums[i][v], splat(&streams.factors[s][i]),
                                              load_as<Words>(row + 4 * v));
        }
      }
    } while (++s != count);
    for (size_t i = 0; i < kRows; ++i) {
      for (size_t v = 0; v < kVectors; ++v) {
        float* const total = c + i * c_stride + j + 4 * v;
        store_as(total, load_as<Floats>(total) + bits_as<Floats>(sums[i][v]));
      }
    }
  }
}

constexpr decltype(&add_streams<2>) kKernels[] = {add_streams<2>, add_streams<3>, add_streams<4>};

}  // namespace

bool has_few_rows(size_t m, size_t n, size_t k) {
  return m >= 2 && m <= kMaxRows && n >= 64 && k <= kMaxDepth && n * k >= kMinWeights;
}

void multiply_few_rows(size_t m, size_t n, size_t k, const float* a, const float* b, float* c) {
  const Scratch<Column> columns(k);
  for (size_t p = 0; p < k; ++p) {
#pragma clang loop unroll(disable) vectorize(disable)
    for (size_t i = 0; i < m; ++i) columns[p][i] = a[i * k + p];
  }
  const size_t whole = n / 16 * 16;
  std::fill_n(c, m * n, 0.0F);
  for_each_streams(1, whole, k, columns.data(), k, b, n, sizeof(float),
                   [&](const auto& streams, size_t, size_t j, size_t count) {
                     kKernels[m - 2](streams, count, c + j, n);
                   });
  gemm<float>(GemmMode::kAssign, m, n - whole, k, {a, static_cast<ptrdiff_t>(k), 1},
              {b + whole, static_cast<ptrdiff_t>(n), 1}, c + whole, n);
}

}  // namespace nd::kernels
