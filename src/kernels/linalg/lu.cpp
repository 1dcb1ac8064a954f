#include "kernels/linalg/lu.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>
#include <span>

#include "kernels/linalg/gemm.h"
#include "kernels/linalg/lu_panel.h"
#include "kernels/linalg/lu_tiny.h"
#include "kernels/linalg/triangular_solve.h"
#include "kernels/parallel.h"

namespace nd::kernels {
namespace {

/// A shorter batch leaves lanes idle, which only pays for smaller matrices. The bits are the same.
constexpr size_t kFullBatch = 8;
constexpr size_t kLoneTinySize = 6;
/// Its panel and gemm's block fit in a task's working space.
constexpr size_t kMaxInTask = 1024;
constexpr size_t kMinLookAhead = 384;

template <class T>
[[gnu::noinline]] void swap_rows(T* a, T* b, size_t n) {
  size_t j = 0;
  for (; j + kLanes<T> <= n; j += kLanes<T>) {
    const Batch<T> from_a = load(a + j);
    store(a + j, load(b + j));
    store(b + j, from_a);
  }
#pragma clang loop unroll(disable) vectorize(disable)
  for (; j < n; ++j) std::swap(a[j], b[j]);
}

/// Factors one matrix in place by halving its columns, which leaves nearly all the work to gemm.
template <class T>
struct RecursiveLu {
  size_t n;
  T* matrix;
  int32_t* permutation;
  T* panel_space;
  /// The row that each pivot came from, if columns from `begin` to `end` alone are exchanged at
  /// once.
  uint32_t* pivots = nullptr;
  size_t begin = 0;
  size_t end = n;

  T* at(size_t row, size_t column) const { return matrix + row * n + column; }
  StridedMatrix<T> from(size_t row, size_t column) const {
    return {at(row, column), static_cast<ptrdiff_t>(n), 1};
  }

  /// Factors `count` columns, from which all earlier ones have been eliminated.
  void factor_columns(size_t first, size_t count) const {
    if (count <= kPanelColumns) return factor_panel(first, count);
    const size_t left = round_up(count / 2, kPanelColumns);
    const size_t right = count - left;
    const size_t middle = first + left;
    factor_columns(first, left);
    eliminate(first, left, middle, right);
    factor_columns(middle, right);
  }

  /// Eliminates `count` factored columns from `width` later ones.
  void eliminate(size_t first, size_t count, size_t column, size_t width) const {
    const size_t below = first + count;
    triangular_solve(Triangle::kLower, Diagonal::kUnit, count, width, from(first, first),
                     at(first, column), n);
    gemm(GemmMode::kSubtractInOrder, n - below, width, count, from(below, first),
         from(first, column), at(below, column), n);
  }

  void exchange(size_t first, std::span<const uint32_t> rows, size_t column, size_t width) const {
    for (size_t j = 0; j < rows.size(); ++j) {
      if (rows[j] != first + j) swap_rows(at(first + j, column), at(rows[j], column), width);
    }
  }

  void factor_panel(size_t first, size_t count) const {
    LuPanel<T> panel(at(first, first), n, n - first, count, panel_space);
    uint32_t own[kPanelColumns];
    const std::span<uint32_t> rows(pivots ? pivots + first : own, count);
    for (size_t j = 0; j < count; ++j) {
      rows[j] = first + panel.eliminate(j);
      std::swap(permutation[first + j], permutation[rows[j]]);
    }
    // Rows are contiguous, so exchanging them whole is cheaper than putting off any part.
    if (count < end - begin) {
      split(end - begin, kPanelColumns, 8.0 * count,
            [&](size_t column, size_t width) { exchange(first, rows, begin + column, width); });
    }
    panel.copy_to(at(first, first), n);
  }
};

/// One thread factors the next block of columns while the others eliminate the last block from the
/// rest, so that none waits for a panel. Each element meets the same terms in the same order.
template <class T>
void factor_looking_ahead(RecursiveLu<T> lu) {
  constexpr size_t kBlock = 96;
  const size_t n = lu.n;
  const Scratch<uint32_t> pivots(n);
  lu.pivots = pivots.data();
  const auto factor_block = [&](size_t first) {
    RecursiveLu<T> block = lu;
    block.begin = first;
    block.end = std::min(n, first + kBlock);
    block.factor_columns(first, block.end - first);
  };
  factor_block(0);
  for (size_t first = 0; first < n; first += kBlock) {
    const std::span<const uint32_t> rows(lu.pivots + first, std::min(kBlock, n - first));
    const size_t next = first + rows.size();
    const size_t blocks = (n - next + kBlock - 1) / kBlock;
    share_in_order(blocks + 1, static_cast<double>(n * kBlock * kBlock), [&](size_t job) {
      if (job == blocks) return lu.exchange(first, rows, 0, first);
      const size_t column = next + job * kBlock;
      const size_t width = std::min(kBlock, n - column);
      lu.exchange(first, rows, column, width);
      lu.eliminate(first, rows.size(), column, width);
      if (job == 0) factor_block(next);
    });
  }
}

/// NaN and infinity never leave an element, so finite factors mean that the input was finite.
template <class T>
std::optional<ZeroPivot> find_zero_pivot(const T* factors, size_t batch, size_t n) {
  for (size_t matrix = 0; matrix < batch; ++matrix, factors += n * n) {
    size_t column = 0;
    while (column < n && factors[column * (n + 1)] != 0) ++column;
    if (column < n && std::all_of(factors, factors + n * n, [](T x) { return std::isfinite(x); })) {
      return ZeroPivot{matrix, column};
    }
  }
  return std::nullopt;
}

}  // namespace

template <class T>
std::optional<ZeroPivot> lu_factor(const T* input, size_t batch, size_t n, T* factors,
                                   int32_t* permutation) {
  if (batch == 0 || n == 0) return std::nullopt;
  const double cycles = static_cast<double>(n * n) * (n / 8.0 + 2);
  if (n == 1) {
    if (input != factors) std::copy_n(input, batch, factors);
    std::fill_n(permutation, batch, 0);
  } else if (n <= (batch >= kFullBatch ? kTinyLuSize<T> : kLoneTinySize)) {
    std::atomic<bool> any_zero = false;
    split(batch, kFullBatch, cycles, [&](size_t i, size_t count) {
      if (lu_factor_tiny(input + i * n * n, count, n, factors + i * n * n, permutation + i * n)) {
        any_zero = true;
      }
    });
    if (!any_zero) return std::nullopt;
  } else {
    split_batch(batch, n <= kMaxInTask ? cycles : 0, [&](size_t first, size_t count) {
      const Workspace panel_space(LuPanel<T>::space_for(n) * sizeof(T));
      for (size_t i = first; i < first + count; ++i) {
        const RecursiveLu<T> lu{n, factors + i * n * n, permutation + i * n, panel_space.as<T>()};
        const auto copy_rows = [&](size_t row, size_t rows) {
          std::copy_n(input + (i * n + row) * n, rows * n, lu.at(row, 0));
        };
        if (input != factors) split(n, 1, n, copy_rows);
        std::iota(lu.permutation, lu.permutation + n, 0);
        if (thread_count() > 1 && n >= kMinLookAhead) {
          factor_looking_ahead(lu);
        } else {
          lu.factor_columns(0, n);
        }
      }
    });
  }
  return find_zero_pivot(factors, batch, n);
}

template std::optional<ZeroPivot> lu_factor(const float*, size_t, size_t, float*, int32_t*);
template std::optional<ZeroPivot> lu_factor(const double*, size_t, size_t, double*, int32_t*);

}  // namespace nd::kernels
