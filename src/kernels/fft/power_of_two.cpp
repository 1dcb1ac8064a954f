// Stockham passes of radix 8 over vectors that hold two complex64 or one complex128. A signal that
// outgrows the cache is read as a matrix, and transformed a few columns at a time, twice (Bailey's
// four-step method).
#include "kernels/fft/power_of_two.h"

#include <algorithm>
#include <cstring>
#include <numbers>

#include "kernels/copy_bytes.h"
#include "kernels/fft/plan.h"
#include "kernels/fft/recent_plans.h"
#include "kernels/parallel.h"

namespace nd::kernels {
namespace {

constexpr size_t kLongestDirect = 65536;
/// The vectors across a block of columns. A power of two would crowd a pass into one cache set.
constexpr size_t kBlockWidth = 7;
/// A column's twiddles are products from two tables, the finer of which has this many.
constexpr size_t kFine = 32;

using Bits = Vector<uint32_t>;
/// A vector of either precision. All but the loops below only move these.
using Slot = Complex;

template <class T>
struct Numbers {
  using V = Vector<T>;
  static constexpr size_t kCount = kLanes<T> / 2;

  /// For the product z·w = z·cosines + swap(z)·sines.
  struct Twiddle {
    T cosines[2];
    T sines[2];
  };

  static V read(const void* source) {
    V z;
    std::memcpy(&z, source, sizeof(z));
    return z;
  }
  static void write(void* target, V z) { std::memcpy(target, &z, sizeof(z)); }

  /// A vector of these two numbers, or just the first.
  static V join(const T* first, const T* second) {
    if constexpr (kCount == 1) return read(first);
    double numbers[2];
    std::memcpy(numbers, first, sizeof(double));
    std::memcpy(numbers + 1, second, sizeof(double));
    return __builtin_bit_cast(V, (Vector<double>{numbers[0], numbers[1]}));
  }

  static V swap(V z) {
    if constexpr (kCount == 1) {
      return __builtin_shufflevector(z, z, 1, 0);
    } else {
      return __builtin_shufflevector(z, z, 1, 0, 3, 2);
    }
  }

  static V turn(V z, const Twiddle& w) {
    return z * join(w.cosines, w.cosines) + swap(z) * join(w.sines, w.sines);
  }

  /// z·(-i), or z·i, by the sign bits that it flips.
  static V quarter(V z, Bits signs) {
    return __builtin_bit_cast(V, __builtin_bit_cast(Bits, swap(z)) ^ signs);
  }

  static void put_twiddle(Slot* table, size_t index, Complex w) {
    reinterpret_cast<Twiddle*>(table)[index] = {{static_cast<T>(w[0]), static_cast<T>(w[0])},
                                                {static_cast<T>(-w[1]), static_cast<T>(w[1])}};
  }

  template <size_t kRadix>
  [[gnu::always_inline]] static void butterfly(V* z, Bits signs) {
    if constexpr (kRadix > 1) {
      constexpr size_t kHalf = kRadix / 2;
      constexpr T kRoot = std::numbers::sqrt2 / 2;
      V evens[kHalf];
      V odds[kHalf];
      for (size_t r = 0; r < kHalf; ++r) {
        evens[r] = z[r] + z[r + kHalf];
        const V d = z[r] - z[r + kHalf];
        const size_t eighths = 8 * r / kRadix;
        odds[r] = eighths == 0   ? d
                  : eighths == 1 ? (quarter(d, signs) + d) * kRoot
                  : eighths == 2 ? quarter(d, signs)
                                 : (quarter(d, signs) - d) * kRoot;
      }
      butterfly<kHalf>(evens, signs);
      butterfly<kHalf>(odds, signs);
      for (size_t r = 0; r < kHalf; ++r) {
        z[2 * r] = evens[r];
        z[2 * r + 1] = odds[r];
      }
    }
  }

  /// Splits each of `stride` interleaved transforms, of kRadix × groups vectors, into kRadix.
  template <size_t kRadix, bool kIsLast>
  static void pass(size_t groups, size_t stride, const Slot* table, const Bits& flipped,
                   const Slot* x, Slot* y) {
    const auto* twiddles = reinterpret_cast<const Twiddle*>(table);
    const Bits signs = flipped;
    const size_t part = groups * stride;
#pragma clang loop unroll(disable)
    for (size_t group = 0; group < groups;
         ++group, y += (kRadix - 1) * stride, twiddles += kRadix - 1) {
#pragma clang loop unroll(disable)
      for (const Slot* end = x + stride; x < end; ++x, ++y) {
        V z[kRadix];
        for (size_t r = 0; r < kRadix; ++r) z[r] = read(x + r * part);
        butterfly<kRadix>(z, signs);
        for (size_t r = 0; r < kRadix; ++r) {
          write(y + r * stride, kIsLast || r == 0 ? z[r] : turn(z[r], twiddles[r - 1]));
        }
      }
    }
  }

  /// Writes a column of the block as a row, times fine[k % kFine]·coarse[k / kFine], which follow
  /// each other in the table.
  static void write_turned(const Slot* block, size_t width, size_t index, size_t length,
                           const Slot* table, Slot* target) {
    const size_t step = width * kLanes<T>;
    const T* column = reinterpret_cast<const T*>(block) + 2 * index;
    T* row = reinterpret_cast<T*>(target);
    const auto* fine = reinterpret_cast<const Twiddle*>(table);
    const Twiddle* coarse = fine + kFine;
    for (const T* end = row + 2 * length; row < end; ++coarse) {
#pragma clang loop unroll(disable)
      for (size_t k = 0; k < kFine; k += kCount, column += kCount * step, row += 2 * kCount) {
        const V z = turn(join(column, column + step), *coarse);
        const Twiddle& next = fine[k + kCount - 1];
        write(row,
              z * join(fine[k].cosines, next.cosines) + swap(z) * join(fine[k].sines, next.sines));
      }
    }
  }

  static void scale_all(Slot* values, size_t count, double scale) {
#pragma clang loop unroll(disable)
    for (size_t i = 0; i < count; ++i) write(values + i, read(values + i) * static_cast<T>(scale));
  }
};

/// A pass of radix 2 that leaves one complex64 signal as two, side by side in each vector. The
/// table has a vector of cosines and one of sines for each step.
[[gnu::noinline]] void halve(size_t count, const Slot* table, const Slot* x, Slot* y) {
  using N = Numbers<float>;
#pragma clang loop unroll(disable)
  for (const Slot* end = x + count; x < end; ++x, y += 2, table += 2) {
    const N::V sum = N::read(x) + N::read(x + count);
    const N::V d = N::read(x) - N::read(x + count);
    const N::V turned = d * N::read(table) + N::swap(d) * N::read(table + 1);
    N::write(y, __builtin_shufflevector(sum, turned, 0, 1, 4, 5));
    N::write(y + 1, __builtin_shufflevector(sum, turned, 2, 3, 6, 7));
  }
}

[[gnu::noinline]] void copy_rows(const Slot* source, size_t source_step, Slot* target,
                                 size_t target_step, size_t rows, size_t width) {
#pragma clang loop unroll(disable)
  for (; rows > 0; --rows, source += source_step, target += target_step) {
    if (width == kBlockWidth) {
      std::memcpy(target, source, kBlockWidth * sizeof(Slot));
    } else {
      copy_bytes(reinterpret_cast<const std::byte*>(source), reinterpret_cast<std::byte*>(target),
                 width * sizeof(Slot));
    }
  }
}

struct Precision {
  size_t numbers;                                      // in a vector
  decltype(&Numbers<float>::pass<8, true>) passes[4];  // the last, then by the radix's logarithm
  decltype(&Numbers<float>::put_twiddle) put_twiddle;
  decltype(&Numbers<float>::write_turned) write_turned;
  decltype(&Numbers<float>::scale_all) scale_all;
};

template <class N>
constexpr Precision kPrecision{N::kCount,
                               {N::template pass<8, true>, N::template pass<2, false>,
                                N::template pass<4, false>, N::template pass<8, false>},
                               N::put_twiddle,
                               N::write_turned,
                               N::scale_all};

/// The logarithm of the next pass's radix. Only the first may be less than 8.
size_t radix_bits(size_t length) { return (std::countr_zero(length) - 1) % 3 + 1; }

/// The signal is a matrix of rows_ × columns_. A short one is a single column.
class Plan : public CachedPlan {
 public:
  Plan(size_t length, Kind kind)
      : CachedPlan(length, kind),
        loops_(kind < Kind::kDouble ? kPrecision<Numbers<float>> : kPrecision<Numbers<double>>),
        direction_{1, kind == Kind::kSingle || kind == Kind::kDouble ? 1.0 : -1.0},
        columns_(length <= kLongestDirect ? 1 : size_t{1} << std::countr_zero(length) / 2),
        rows_(length / columns_),
        roots_(roots_of_unity(rows_, rows_)),
        fine_roots_(roots_of_unity(length, columns_)),
        down_(table_for(is_halved() ? rows_ / 2 : rows_)),
        across_(table_for(columns_)),
        halves_(allocate_complexes(is_halved() ? length / 2 : 0)) {
    const Complex negated = direction_[1] > 0 ? Complex{0, -0.0} : Complex{-0.0, 0};
    const auto narrow = __builtin_convertvector(
        __builtin_shufflevector(negated, negated, 0, 1, 0, 1), Vector<float>);
    signs_ =
        loops_.numbers == 2 ? __builtin_bit_cast(Bits, narrow) : __builtin_bit_cast(Bits, negated);
#pragma clang loop unroll(disable)
    for (size_t k = 0; is_halved() && k < length / 2; k += 2) {
      Slot* const pair = halves_.get() + k;
      loops_.put_twiddle(pair, 0, root(k));
      loops_.put_twiddle(pair, 1, root(k + 1));
      auto* const words = reinterpret_cast<std::byte*>(pair);
      std::swap_ranges(words + 8, words + 16, words + 16);
    }
  }

  size_t vectors() const { return length / loops_.numbers; }

  [[gnu::noinline]] void transform(const Slot* x, Slot* y, double scale) const {
    if (columns_ == 1) {
      const Workspace space(vectors() * sizeof(Slot));
      Slot* const spare = space.as<Slot>();
      // The passes alternate so that the last writes y.
      const bool begins_in_y = (std::countr_zero(vectors()) + 2) / 3 % 2 == 1;
      Slot* const first = begins_in_y ? y : spare;
      Slot* const second = begins_in_y ? spare : y;
      if (is_halved()) halve(vectors() / 2, halves_.get(), x, second);
      run_passes(vectors(), 1, down_.get(), is_halved() ? second : x, first, second);
      if (scale != 1) loops_.scale_all(y, vectors(), scale);
      return;
    }
    for (const bool is_first : {true, false}) {
      const size_t height = is_first ? rows_ : columns_;
      const size_t step = vectors() / height;
      split(step, kBlockWidth, 30.0 * static_cast<double>(height), [&](size_t start, size_t count) {
        const Workspace space(2 * height * kBlockWidth * sizeof(Slot));
        for (size_t j = start; j < start + count; j += kBlockWidth) {
          const size_t width = std::min(kBlockWidth, start + count - j);
          Slot* const block = space.as<Slot>();
          copy_rows((is_first ? x : y) + j, step, block, width, height, width);
          const Slot* const done = run_passes(height, width, (is_first ? down_ : across_).get(),
                                              block, block + height * kBlockWidth, block);
          if (is_first) {
            write_rows(done, width, j * loops_.numbers, scale, y);
          } else {
            copy_rows(done, width, y + j, step, height, width);
          }
        }
      });
    }
  }

 private:
  bool is_halved() const { return columns_ == 1 && loops_.numbers == 2; }

  /// The kth root of unity of the signal's length.
  [[gnu::noinline]] Complex root(size_t k) const {
    return times(roots_[k / columns_ % rows_], fine_roots_[k % columns_]) * direction_;
  }

  /// The twiddles of each pass but the last, for a transform of that size.
  [[gnu::noinline]] Complexes table_for(size_t size) const {
    Complexes table = allocate_complexes(2 * size / loops_.numbers);
    for (size_t next = 0; size > 8; size >>= radix_bits(size)) {
      const size_t radix = size_t{1} << radix_bits(size);
#pragma clang loop unroll(disable)
      for (size_t i = 0; i < size; ++i) {
        if (i % radix != 0)
          loops_.put_twiddle(table.get(), next++, root(i / radix * (i % radix) * (length / size)));
      }
    }
    return table;
  }

  /// Transforms `stride` interleaved signals of vectors. Gives the buffer that was written last.
  [[gnu::noinline]] const Slot* run_passes(size_t size, size_t stride, const Slot* table,
                                           const Slot* x, Slot* first, Slot* second) const {
    for (; size > 1; x = first, std::swap(first, second)) {
      const size_t bits = radix_bits(size);
      const size_t groups = size >> bits;
      loops_.passes[groups == 1 ? 0 : bits](groups, stride, table, signs_, x, first);
      if (groups > 1) table += (size - groups) * 2 / loops_.numbers;
      size = groups;
      stride <<= bits;
    }
    return x;
  }

  /// Writes the block's transformed columns, twiddled and scaled, as rows of the transposed matrix.
  [[gnu::noinline]] void write_rows(const Slot* block, size_t width, size_t first, double scale,
                                    Slot* y) const {
    constexpr size_t kMaxRows = 4096;
    Slot table[2 * (kFine + kMaxRows / kFine)];
    for (size_t i = 0; i < width * loops_.numbers; ++i) {
      const size_t column = first + i;
#pragma clang loop unroll(disable)
      for (size_t k = 0; k < kFine + rows_ / kFine; ++k) {
        loops_.put_twiddle(
            table, k, k < kFine ? root(column * k) : root(column * (k - kFine) * kFine) * scale);
      }
      loops_.write_turned(block, width, i, rows_, table, y + column * rows_ / loops_.numbers);
    }
  }

  const Precision& loops_;
  Complex direction_;
  Bits signs_;
  size_t columns_;
  size_t rows_;
  Complexes roots_;
  Complexes fine_roots_;
  Complexes down_;
  Complexes across_;
  Complexes halves_;
};

}  // namespace

void fourier_of_power_of_two(bool is_inverse, size_t length, double scale, size_t signals,
                             DType dtype, const std::byte* x, std::byte* y) {
  using enum CachedPlan::Kind;
  auto plan =
      plan_for<Plan>(length, dtype == DType::kFloat32 ? (is_inverse ? kSingleInverse : kSingle)
                                                      : (is_inverse ? kDoubleInverse : kDouble));
  const size_t size = plan->vectors();
  split_batch(signals, 10.0 * static_cast<double>(size), [&](size_t first, size_t count) {
    for (size_t i = first; i < first + count; ++i) {
      plan->transform(reinterpret_cast<const Slot*>(x) + i * size,
                      reinterpret_cast<Slot*>(y) + i * size, scale);
    }
  });
  CachedPlan::keep(std::move(plan));
}

}  // namespace nd::kernels
