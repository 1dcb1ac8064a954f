#include "kernels/decompositions/householder.h"

#include <algorithm>
#include <cmath>

#include "kernels/decompositions/vectors.h"
#include "kernels/linalg/gemm.h"

namespace nd::kernels {
namespace {

/// The reflectors that are applied together, as three matrix products.
constexpr size_t kBlock = 24;

/// With fewer columns or reflectors, gathering a block costs more than it saves.
constexpr size_t kMinForBlock = 16;

enum class Product : uint8_t { kQ, kTransposedQ };

StridedMatrix<double> strided(Columns a) { return {a.data, 1, static_cast<ptrdiff_t>(a.stride)}; }

/// gemm writes rows, so it is given the transposed product.
void multiply(GemmMode mode, StridedMatrix<double> a, StridedMatrix<double> b, size_t depth,
              Columns c) {
  gemm(mode, c.count, c.rows, depth, b.transposed(), a.transposed(), c.data, c.stride);
}

/// Turns Vᵀ·V into the upper triangle T for which the product of the reflectors is I - V·T·Vᵀ.
void make_block_factor(Columns t, const double* taus) {
  for (size_t j = 0; j < t.count; ++j) {
    for (size_t i = 0; i < j; ++i) {
      double sum = 0;
      for (size_t k = i; k < j; ++k) sum += t(i, k) * t(k, j);
      t(i, j) = -taus[j] * sum;
    }
    t(j, j) = taus[j];
    std::fill(t[j] + j + 1, t[j] + t.rows, 0.0);
  }
}

void apply_block(Product product, Columns vectors, const double* taus, Columns c) {
  const size_t count = vectors.count;
  if (std::min(count, c.count) < kMinForBlock) {
    for (size_t step = 0; step < count; ++step) {
      const size_t j = product == Product::kQ ? count - 1 - step : step;
      reflect_columns(&vectors(j, j), taus[j], c.from(j, 0));
    }
    return;
  }
  const OwnedColumns v(c.rows, count, OwnedColumns::Start::kIdentity);
  for (size_t j = 0; j < count; ++j) {
    std::copy(vectors[j] + j + 1, vectors[j] + c.rows, v[j] + j + 1);
  }
  const OwnedColumns t(count, count);
  multiply(GemmMode::kAssign, strided(v).transposed(), strided(v), c.rows, t);
  make_block_factor(t, taus);

  const OwnedColumns projections(count, c.count);
  const OwnedColumns weights(count, c.count);
  multiply(GemmMode::kAssign, strided(v).transposed(), strided(c), c.rows, projections);
  multiply(GemmMode::kAssign, product == Product::kQ ? strided(t) : strided(t).transposed(),
           strided(projections), count, weights);
  multiply(GemmMode::kSubtract, strided(v), strided(weights), count, c);
}

void apply_blocks(const Reflectors& q, Columns c, bool is_identity) {
  for (size_t end = q.vectors.count; end > 0;) {
    const size_t first = (end - 1) / kBlock * kBlock;
    apply_block(Product::kQ, q.vectors.corner(c.rows, end).from(first, first), q.taus + first,
                c.from(first, is_identity ? first : 0));
    end = first;
  }
}

}  // namespace

double make_reflector(double* x, size_t n) {
  constexpr double kMinSafeSum = 0x1p-500;
  double tail = dot(x + 1, x + 1, n - 1);
  int exponent = 0;
  // Squares that have underflowed would give a reflector that is not orthogonal.
  if (x[0] * x[0] + tail < kMinSafeSum) {
    exponent = normalize(x, n);
    tail = dot(x + 1, x + 1, n - 1);
  }
  double tau = 0;
  if (tail > 0) {
    const double multiple = -std::copysign(std::sqrt(x[0] * x[0] + tail), x[0]);
    const double factor = 1 / (x[0] - multiple);
    for (size_t i = 1; i < n; ++i) x[i] *= factor;
    tau = (multiple - x[0]) / multiple;
    x[0] = multiple;
  }
  scale_by_power_of_two(exponent, x, 1);
  return tau;
}

[[gnu::noinline]] void reflect_columns(const double* v, double tau, Columns c) {
  if (tau == 0) return;
  for (size_t j = 0; j < c.count; ++j) {
    double* const x = c[j];
    const double weight = -tau * (x[0] + dot(v + 1, x + 1, c.rows - 1));
    x[0] += weight;
    add_scaled(weight, v + 1, x + 1, c.rows - 1);
  }
}

void Reflectors::apply(Columns c) const { apply_blocks(*this, c, false); }
void Reflectors::apply_to_identity(Columns c) const { apply_blocks(*this, c, true); }

Reflectors triangularize(Columns a, double* taus) {
  const size_t count = std::min(a.rows, a.count);
  for (size_t first = 0; first < count; first += kBlock) {
    const size_t end = std::min(first + kBlock, count);
    const Columns done = a.corner(a.rows, end);
    for (size_t j = first; j < end; ++j) {
      taus[j] = make_reflector(&a(j, j), a.rows - j);
      reflect_columns(&a(j, j), taus[j], done.from(j, j + 1));
    }
    apply_block(Product::kTransposedQ, done.from(first, first), taus + first, a.from(first, end));
  }
  return {a.corner(a.rows, count), taus};
}

}  // namespace nd::kernels
