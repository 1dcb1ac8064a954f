#include "kernels/narrow/transposed.h"

#include <algorithm>

#include "kernels/cast.h"
#include "kernels/linalg/pack.h"
#include "kernels/narrow/block_coding.h"
#include "kernels/narrow/panels.h"

namespace nd::kernels {
namespace {

using namespace narrow;

constexpr size_t kRun = 8;
/// The rows that are read side by side, and the most of each that is widened at once.
constexpr size_t kRowsAtOnce = 128;
constexpr size_t kWidenedSteps = 64;

/// Writes that many runs of some rows, a multiple of 4, as the columns of strips.
[[gnu::noinline]] void transpose_runs(const RowOfRuns* rows, size_t count, size_t runs,
                                      size_t strip_size, float* strips) {
#pragma clang loop unroll(disable)
  for (size_t run = 0; run < runs; ++run, strips += kRun * kStripColumns) {
#pragma clang loop unroll(disable)
    for (size_t j = 0; j < count; j += 4) {
      float* const out = strips + j / kStripColumns * strip_size + j % kStripColumns;
      Batch<float> squares[2][4];
      for (size_t i = 0; i < 4; ++i) {
        const float* const values = rows[j + i].first + run * rows[j + i].stride;
        squares[0][i] = load(values);
        squares[1][i] = load(values + 4);
      }
      for (size_t half = 0; half < 2; ++half) {
        xsimd::transpose(squares[half], squares[half] + 4);
        for (size_t p = 0; p < 4; ++p)
          store(out + (4 * half + p) * kStripColumns, squares[half][p]);
      }
    }
  }
}

void multiply(size_t m, size_t n, size_t k, const float* a, bool is_row_major, float* c,
              FunctionRef<void(const Panel&)> decode) {
  std::fill_n(c, m * n, 0.0F);
  add_by_panels({m, n, k, a, c, kTileKernels<FloatRule>, is_row_major}, 0, decode);
}

using Widen = FunctionRef<void(size_t row, size_t first, size_t count, float* out)>;

void widen_panel(const Panel& panel, Widen widen) {
  float widened[kStripColumns][kWidenedSteps] = {};
  RowOfRuns rows[kStripColumns];
  for (size_t i = 0; i < kStripColumns; ++i) rows[i] = {widened[i], kRun};
  for (size_t j = 0; j < panel.columns; j += kStripColumns) {
    for (size_t p = 0; p < panel.steps; p += kWidenedSteps) {
      const size_t steps = std::min(kWidenedSteps, panel.steps - p);
      for (size_t i = 0; i < std::min(kStripColumns, panel.columns - j); ++i)
        widen(panel.first_column + j + i, panel.first_step + p, steps, widened[i]);
      float* const out =
          reinterpret_cast<float*>(panel.strips) + j * panel.steps + p * kStripColumns;
      transpose_runs(rows, kStripColumns, steps / kRun, 0, out);
#pragma clang loop unroll(disable) vectorize(disable)
      for (size_t i = steps / kRun * kRun * kStripColumns; i < steps * kStripColumns; ++i)
        out[i] = widened[i % kStripColumns][i / kStripColumns];
    }
  }
}

void multiply_widened(size_t m, size_t n, size_t k, const float* a, float* c, Widen widen) {
  multiply(m, n, k, a, false, c, [&](const Panel& panel) { widen_panel(panel, widen); });
}

}  // namespace

void multiply_transposed(size_t m, size_t n, size_t k, const float* a,
                         FunctionRef<RowOfRuns(size_t row)> row_at, float* c) {
  multiply(m, n, k, a, false, c, [&](const Panel& panel) {
    for (size_t j = 0; j < panel.columns; j += kRowsAtOnce) {
      RowOfRuns rows[kRowsAtOnce];
      const size_t count = round_up(std::min(kRowsAtOnce, panel.columns - j), kStripColumns);
      for (size_t i = 0; i < count; ++i) {
        rows[i] = row_at(std::min(panel.first_column + j + i, n - 1));
        rows[i].first += panel.first_step / kRun * rows[i].stride;
      }
      transpose_runs(rows, count, panel.steps / kRun, kStripColumns * panel.steps,
                     reinterpret_cast<float*>(panel.strips) + j * panel.steps);
    }
  });
}

void multiply_transposed(size_t m, size_t n, size_t k, const float* a, const HalfMatrix& w,
                         float* c) {
  const DType dtype = w.is_bfloat ? DType::kBFloat16 : DType::kFloat16;
  multiply_widened(m, n, k, a, c, [&](size_t row, size_t first, size_t count, float* out) {
    cast(dtype, w.bits + row * k + first, DType::kFloat32, out, count);
  });
}

void multiply_transposed(size_t m, size_t n, size_t k, const float* a, const ByteMatrix& w,
                         const float* zeros, const float* scales, float* c) {
  const DType dtype = w.is_signed ? DType::kInt8 : DType::kUInt8;
  multiply_widened(m, n, k, a, c, [&](size_t row, size_t first, size_t count, float* out) {
    cast(dtype, w.levels + row * k + first, DType::kFloat32, out, count);
#pragma clang loop unroll(disable) interleave(disable)
    for (size_t i = 0; i < count; ++i) out[i] = (out[i] - zeros[first + i]) * scales[first + i];
  });
}

void multiply_transposed(size_t m, size_t n, size_t k, const float* a, const BlockMatrix& w,
                         float* c) {
  multiply(m, n, k, a, true, c, [&](const Panel& panel) {
    for (size_t p = 0; p < panel.steps; ++p) {
      decode_runs(w, panel.first_step + p, panel.first_column, panel.columns,
                  kStripColumns * panel.steps, reinterpret_cast<float*>(panel.strips + 2 * p));
    }
  });
}

}  // namespace nd::kernels
