#include "kernels/fft/plan.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numbers>

namespace nd::kernels {
namespace {

/// exp(-2πi k/n), from an angle within an eighth of a turn, so that quarter turns are exact.
[[gnu::noinline]] Complex root_of_unity(int64_t k, int64_t n) {
  const int64_t quarters = (8 * k + n) / (2 * n);
  const double angle =
      std::numbers::pi / 2 * (static_cast<double>(4 * k - quarters * n) / static_cast<double>(n));
  Complex root = {std::cos(angle), -std::sin(angle)};
  if (quarters & 1) root = times_minus_i(root);
  return quarters & 2 ? -root : root;
}

[[gnu::noinline]] bool has_small_factors(size_t n) {
#pragma clang loop unroll(disable)
  for (size_t factor = 2; factor <= 7; ++factor) {
    while (n % factor == 0) n /= factor;
  }
  return n == 1;
}

/// The transform of kRadix elements, in place. `roots` are those of order kRadix.
template <size_t kRadix>
[[gnu::always_inline]] inline void butterfly(Complex* z, const Complex* roots) {
  if constexpr (kRadix == 2) {
    const Complex difference = z[0] - z[1];
    z[0] += z[1];
    z[1] = difference;
  } else if constexpr (kRadix == 4) {
    const Complex even_sum = z[0] + z[2];
    const Complex even_difference = z[0] - z[2];
    const Complex odd_sum = z[1] + z[3];
    const Complex odd_difference = times_minus_i(z[1] - z[3]);
    z[0] = even_sum + odd_sum;
    z[1] = even_difference + odd_difference;
    z[2] = even_sum - odd_sum;
    z[3] = even_difference - odd_difference;
  } else {
    constexpr size_t kPairs = kRadix / 2;
    Complex sums[kPairs];
    Complex differences[kPairs];
    const Complex first = z[0];
    for (size_t j = 0; j < kPairs; ++j) {
      sums[j] = z[j + 1] + z[kRadix - 1 - j];
      differences[j] = times_minus_i(z[kRadix - 1 - j] - z[j + 1]);
      z[0] += sums[j];
    }
    for (size_t k = 1; k <= kPairs; ++k) {
      Complex even = first + sums[0] * roots[k][0];
      Complex odd = differences[0] * roots[k][1];
      for (size_t j = 1; j < kPairs; ++j) {
        even += sums[j] * roots[(j + 1) * k % kRadix][0];
        odd += differences[j] * roots[(j + 1) * k % kRadix][1];
      }
      z[k] = even + odd;
      z[kRadix - k] = even - odd;
    }
  }
}

/// Splits each of `stride` interleaved transforms into kRadix shorter ones.
template <size_t kRadix>
[[gnu::noinline]] void run_pass(size_t length, size_t stride, const Complex* roots,
                                const Complex* x, Complex* y) {
  const size_t part = length / kRadix;
  Complex own_roots[kRadix];
  for (size_t r = 0; r < kRadix; ++r) own_roots[r] = roots[r * part];
  for (size_t start = 0; start < part; start += stride, y += (kRadix - 1) * stride) {
    Complex twiddles[kRadix];
    for (size_t r = 1; r < kRadix; ++r) twiddles[r] = roots[r * start];
#pragma clang loop unroll(disable)
    for (const Complex* end = x + stride; x < end; ++x, ++y) {
      Complex z[kRadix];
      for (size_t r = 0; r < kRadix; ++r) z[r] = x[r * part];
      butterfly<kRadix>(z, own_roots);
      y[0] = z[0];
      // The only pass of radix 2 is the last, whose twiddles are 1.
      for (size_t r = 1; r < kRadix; ++r) {
        y[r * stride] = kRadix == 2 ? z[r] : times(z[r], twiddles[r]);
      }
    }
  }
}

/// Multiplies x, or its conjugate, by the factors.
[[gnu::noinline]] void modulate(Complex* x, const Complex* factors, size_t count, bool conjugated) {
  const Complex signs = {1, conjugated ? -1.0 : 1.0};
#pragma clang loop unroll(disable)
  for (size_t k = 0; k < count; ++k) x[k] = times(x[k] * signs, factors[k]);
}

}  // namespace

[[gnu::noinline]] Complexes roots_of_unity(size_t n, size_t count) {
  Complexes roots = allocate_complexes(count);
  const size_t quarter = n % 4 == 0 ? n / 4 : 0;
#pragma clang loop unroll(disable)
  for (size_t k = 0; k < count; ++k) {
    if (quarter == 0 || 2 * k <= quarter) {
      roots[k] = root_of_unity(k, n);
    } else {
      roots[k] = times_minus_i(k < quarter ? conjugate(roots[quarter - k]) : roots[k - quarter]);
    }
  }
  return roots;
}

FftPlan::FftPlan(size_t length) : length_(length), padded_(length) {
  if (!has_small_factors(length)) {
    chirp_ = allocate_complexes(length);
    for (padded_ = 2 * length; !has_small_factors(padded_);) padded_ += 2;
  }
  roots_ = roots_of_unity(padded_, padded_);
  if (!chirp_) return;

  chirp_spectrum_ = allocate_complexes(padded_);
  Complexes spare = allocate_complexes(padded_);
  std::memset(chirp_spectrum_.get(), 0, padded_ * sizeof(Complex));
  const int64_t period = 2 * static_cast<int64_t>(length);
#pragma clang loop unroll(disable)
  for (size_t k = 0; k < length; ++k) {
    chirp_[k] = root_of_unity(static_cast<int64_t>(uint64_t{k} * k) % period, period);
    chirp_spectrum_[k] = conjugate(chirp_[k]) / static_cast<double>(padded_);
    chirp_spectrum_[(padded_ - k) % padded_] = chirp_spectrum_[k];
  }
  if (run_passes(chirp_spectrum_.get(), spare.get()) == spare.get()) chirp_spectrum_.swap(spare);
  // Conjugated, since transform() inverts by transforming the conjugate of the product.
#pragma clang loop unroll(disable)
  for (size_t k = 0; k < padded_; ++k) chirp_spectrum_[k] = conjugate(chirp_spectrum_[k]);
}

[[gnu::noinline]] Complex* FftPlan::run_passes(Complex* data, Complex* spare) const {
  for (size_t stride = 1; stride < padded_; std::swap(data, spare)) {
    const size_t rest = padded_ / stride;
    const auto run = [&]<size_t kRadix>() {
      if (rest % kRadix != 0) return false;
      run_pass<kRadix>(padded_, stride, roots_.get(), data, spare);
      stride *= kRadix;
      return true;
    };
    if (run.operator()<4>() || run.operator()<3>() || run.operator()<5>()) continue;
    if (!run.operator()<7>()) run.operator()<2>();
  }
  return data;
}

Complex* FftPlan::transform(Complex* data, Complex* spare) const {
  if (!chirp_) return run_passes(data, spare);
  modulate(data, chirp_.get(), length_, false);
  std::memset(data + length_, 0, (padded_ - length_) * sizeof(Complex));
  Complex* product = run_passes(data, spare);
  modulate(product, chirp_spectrum_.get(), padded_, true);
  Complex* result = run_passes(product, product == data ? spare : data);
  modulate(result, chirp_.get(), length_, true);
  return result;
}

}  // namespace nd::kernels
