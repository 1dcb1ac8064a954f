#include "kernels/linalg/cholesky.h"

#include <cmath>
#include <cstring>

#include "core/buffer.h"
#include "kernels/linalg/pack.h"
#include "kernels/transpose.h"

namespace nd::kernels {
namespace {

constexpr size_t kLeafSize = 16;

/// Factors A = Uᵀ·U a row at a time, with U's rows `down` apart and its columns `across`. Returns
/// the first bad pivot's index, leaving its value in place, or else the size. With kSize above
/// zero every loop unrolls; zero leaves the size to run time.
template <size_t kSize, class T>
[[gnu::noinline]] size_t factor_leaf(size_t size, T* u, size_t down, size_t across) {
  const size_t n = kSize > 0 ? kSize : size;
  constexpr size_t kUnroll = kSize > 0 ? kSize : 1;
  const auto at = [&](size_t i, size_t j) -> T& { return u[i * down + j * across]; };
  const auto reduced = [&](size_t i, size_t j) __attribute__((always_inline)) {
    T value = at(i, j);
#pragma clang loop unroll_count(kUnroll)
    for (size_t p = 0; p < i; ++p) value -= at(p, i) * at(p, j);
    return value;
  };
#pragma clang loop unroll_count(kUnroll)
  for (size_t i = 0; i < n; ++i) {
    const T pivot = at(i, i) = reduced(i, i);
    if (pivot <= 0) return i;
    const T root = at(i, i) = std::sqrt(pivot);
#pragma clang loop unroll_count(kUnroll)
    for (size_t j = i + 1; j < n; ++j) {
      at(i, j) = reduced(i, j) / root;
      at(j, i) = 0;
    }
  }
  return n;
}

/// C -= Uᵀ·U on and above the diagonal, and in small blocks across it, for U of depth×n.
template <class T>
void subtract_gram(size_t n, size_t depth, StridedMatrix<T> u, T* c, size_t stride) {
  if (n <= 2 * kLeafSize) {
    return gemm(GemmMode::kSubtract, n, n, depth, u.transposed(), u, c, stride);
  }
  const size_t half = round_up(n / 2, kLeafSize);
  subtract_gram(half, depth, u, c, stride);
  gemm(GemmMode::kSubtract, half, n - half, depth, u.transposed(), u.from(0, half), c + half,
       stride);
  subtract_gram(n - half, depth, u.from(0, half), c + half * (stride + 1), stride);
}

/// factor_leaf for a large upper triangle, by halves, which leaves nearly all the work to gemm.
template <class T>
size_t factor_upper(size_t n, T* u, size_t stride) {
  if (n <= kLeafSize) return factor_leaf<0>(n, u, stride, 1);
  const size_t half = round_up(n / 2, kLeafSize);
  if (const size_t done = factor_upper(half, u, stride); done < half) return done;
  const StridedMatrix<T> whole{u, static_cast<ptrdiff_t>(stride), 1};
  T* const corner = u + half * (stride + 1);
  triangular_solve(Triangle::kLower, Diagonal::kStored, half, n - half, whole.transposed(),
                   u + half, stride, GemmMode::kSubtract);
  subtract_gram(n - half, half, whole.from(0, half), corner, stride);
  return half + factor_upper(n - half, corner, stride);
}

/// The same in either triangle, since gemm writes only along rows.
template <class T>
[[gnu::noinline]] size_t factor_large(size_t n, T* matrix, size_t down, size_t /*across*/) {
  const bool lower = down == 1;
  const Scratch<T> transposed(lower ? n * n : 0);
  const auto transpose_into = [n](const T* source, T* target) {
    const auto step = static_cast<ptrdiff_t>(n * sizeof(T));
    transpose(reinterpret_cast<const std::byte*>(source), step,
              reinterpret_cast<std::byte*>(target), step, sizeof(T), n, n);
  };
  T* const u = lower ? transposed.data() : matrix;
  if (lower) transpose_into(matrix, u);
  const size_t done = factor_upper(n, u, n);
  for (size_t i = 1; i < n; ++i) std::memset(u + i * n, 0, i * sizeof(T));
  if (lower) transpose_into(u, matrix);
  return done;
}

}  // namespace

template <class T>
std::optional<BadPivot> cholesky_factor(Triangle triangle, size_t batch, size_t n, T* matrices) {
  const auto factor = n == 2           ? factor_leaf<2, T>
                      : n == 3         ? factor_leaf<3, T>
                      : n == 4         ? factor_leaf<4, T>
                      : n <= kLeafSize ? factor_leaf<0, T>
                                       : factor_large<T>;
  const bool lower = triangle == Triangle::kLower;
  for (size_t matrix = 0; matrix < batch; ++matrix, matrices += n * n) {
    const size_t done = factor(n, matrices, lower ? 1 : n, lower ? n : 1);
    if (done < n) return BadPivot{matrix, done, matrices[done * (n + 1)]};
  }
  return std::nullopt;
}

template std::optional<BadPivot> cholesky_factor(Triangle, size_t, size_t, float*);
template std::optional<BadPivot> cholesky_factor(Triangle, size_t, size_t, double*);

}  // namespace nd::kernels
