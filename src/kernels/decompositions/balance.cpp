// Balancing, after Parlett and Reinsch. As James, Langou and Lowery advise in "On matrix balancing
// and eigenvector computation", the norms are 2-norms and include the diagonal.
#include <algorithm>
#include <utility>

#include "kernels/decompositions/schur.h"
#include "kernels/decompositions/vectors.h"

namespace nd::kernels::schur {
namespace {

/// Within this power of two of 1, a sum of products of two elements is safe.
constexpr int kSafeExponent = 400;

/// Scaling is only an aid, so it may stop before it has settled.
constexpr int kMaxPasses = 200;

}  // namespace

/// Permutes to block triangular form, in which the diagonal outside the span holds eigenvalues.
Form::Span Form::isolate_eigenvalues(SquareMatrix a) {
  Row* const rows = rows_.data();
  for (size_t i = 0; i < n; ++i) rows[i] = {i, 0};
  Span active{0, n};
  const auto is_alone = [&](size_t i, bool in_row) {
    for (size_t j = active.begin; j < active.end; ++j) {
      if (j != i && size_of(element_of(a, place(in_row ? i : j), place(in_row ? j : i))) != 0) {
        return false;
      }
    }
    return true;
  };
  for (size_t i = active.end; i-- > 0;) {
    if (!is_alone(i, true)) continue;
    std::swap(rows[i], rows[--active.end]);
    i = active.end;
  }
  for (size_t i = 0; i < active.end;) {
    if (!is_alone(i++, false)) continue;
    std::swap(rows[i - 1], rows[active.begin++]);
    i = active.begin;
  }
  return active;
}

void Form::equalize_norms(Span active) {
  // Z is not in use yet.
  Complex* const row = z(0);
  const auto norm = [active](const Complex* x) {
    return euclidean_norm(parts_of(x + active.begin), 2 * (active.end - active.begin));
  };
  bool has_changed = true;
  for (int pass = 0; has_changed && pass < kMaxPasses; ++pass) {
    has_changed = false;
    for (size_t i = active.begin; i < active.end; ++i) {
      for (size_t j = 0; j < n; ++j) row[j] = t(j)[i];
      const double down = norm(t(i));
      const double across = norm(row);
      if (down == 0 || across == 0 || std::isinf(down + across)) continue;
      const auto power = static_cast<int>(std::ceil((std::log2(across) - std::log2(down) - 1) / 2));
      if (std::ldexp(down, power) + std::ldexp(across, -power) >= 0.95 * (down + across)) continue;
      // The elements outside the span grow too.
      const double grown = largest_magnitude(parts_of(power > 0 ? t(i) : row), 2 * n);
      if (std::isinf(std::ldexp(grown, std::abs(power)))) continue;
      for (size_t j = 0; j < n; ++j) {
        if (j == i) continue;
        t(i)[j] = scaled(t(i)[j], power);
        t(j)[i] = scaled(row[j], -power);
      }
      rows_[i].scale += power;
      reach = std::max(reach, std::abs(scale(i)));
      has_changed = true;
    }
  }
}

/// Puts the balanced matrix in T and the identity in Z. Returns whether it is finite.
bool Form::load(SquareMatrix a, bool may_scale) {
  if (!std::isfinite(largest_magnitude(a.data, n * n * a.parts))) return false;
  const Span active = isolate_eigenvalues(a);
  is_real = true;
  reach = 0;
  for (size_t j = 0; j < n; ++j) {
    for (size_t i = 0; i < n; ++i) {
      t(j)[i] = element_of(a, place(i), place(j));
      is_real = is_real && t(j)[i][1] == 0;
    }
  }
  if (may_scale) equalize_norms(active);

  double largest = 0;
  for (size_t j = 0; j < n; ++j) {
    largest = std::max(largest, largest_magnitude(parts_of(t(j)), 2 * n));
  }
  // A large matrix shrinks no more than it must, to spare its small elements.
  const int power = largest == 0 ? 0 : std::ilogb(largest) / 2 * 2;
  exponent = power < -kSafeExponent / 4 ? power : std::max(power - kSafeExponent, 0);
  largest_ = std::ldexp(largest, -exponent);
  for (size_t j = 0; j < n; ++j) {
    for (size_t i = 0; i < n; ++i) {
      t(j)[i] = scaled(t(j)[i], -exponent);
      z(j)[i] = Complex{i == j ? 1.0 : 0.0, 0};
    }
  }
  return true;
}

}  // namespace nd::kernels::schur
