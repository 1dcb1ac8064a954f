#pragma once

#include "kernels/linalg/layer.h"
#include "kernels/linalg/multiply_add.h"

namespace nd::kernels {

/// Under V8 on x64, 4 rows of 2 vectors run at 89% of the rate of a register-only loop. 5×2 and 3×3
/// gain 3% and 6% but fit neither vectors nor powers of two; 6×2 and 4×3 spill and lose 40%.
inline constexpr size_t kTileRows = 4;
inline constexpr size_t kTileVectors = 2;
template <class T>
inline constexpr size_t kTileColumns = kTileVectors * kLanes<T>;

/// A block of C held in registers. It only adds: to subtract, the caller negates one factor.
template <class T>
class Tile {
 public:
  [[gnu::always_inline]] Tile(GemmMode mode, const T* c, size_t c_stride) {
    for_each([](Batch<T>& sum, size_t, size_t) { sum = T{0}; });
    if (mode != GemmMode::kSubtractInOrder) return;
    for_each([&](Batch<T>& sum, size_t i, size_t j) { sum = load(c + i * c_stride + j); });
  }

  /// Adds the outer product of a column of A and a row of B.
  [[gnu::always_inline]] void add_product(const T* a, const T* b) {
    Batch<T> row[kTileVectors];
    for (size_t v = 0; v < kTileVectors; ++v) row[v] = load(b + v * kLanes<T>);
    for_each([&](Batch<T>& sum, size_t i, size_t j) {
      sum = multiply_add(Batch<T>(a[i]), row[j / kLanes<T>], sum);
    });
  }

  [[gnu::always_inline]] void write(GemmMode mode, const TileEpilogue<T>* finish, T* c,
                                    size_t c_stride) {
    if (mode == GemmMode::kAdd || mode == GemmMode::kSubtract) {
      for_each([&](Batch<T>& sum, size_t i, size_t j) { sum += load(c + i * c_stride + j); });
    }
    if (finish) {
      const TileEpilogue<T> rule = *finish;
      const auto finish_all = [&](bool has_all_rows) __attribute__((always_inline)) {
        for_each([&](Batch<T>& sum, size_t, size_t j) {
          sum = as_batch<T>(rule.of(as_vector(sum), j, has_all_rows));
        });
      };
      rule.stride != 0 ? finish_all(true) : finish_all(false);
    }
    for_each([&](Batch<T>& sum, size_t i, size_t j) { store(c + i * c_stride + j, sum); });
  }

 private:
  template <class Visit>
  [[gnu::always_inline]] void for_each(Visit visit) {
    for (size_t i = 0; i < kTileRows; ++i) {
      for (size_t v = 0; v < kTileVectors; ++v) visit(sums_[i][v], i, v * kLanes<T>);
    }
  }

  Batch<T> sums_[kTileRows][kTileVectors];
};

/// The microkernel: a packed strip of A times `count` packed strips of B, along a row of tiles.
template <class T>
[[gnu::noinline]] void multiply_tiles(GemmMode mode, size_t count, size_t depth, const T* a,
                                      const T* b, T* c, size_t c_stride,
                                      const TileEpilogue<T>* finish, size_t column) {
  const T* const a_end = a + depth * kTileRows;
  TileEpilogue<T> here = finish ? finish->from(column) : TileEpilogue<T>{};
  for (; count > 0; --count, c += kTileColumns<T>) {
    Tile<T> tile(mode, c, c_stride);
    // Unrolled, V8 hoists the loads and spills the sums.
#pragma clang loop unroll(disable)
    for (const T* values = a; values != a_end; values += kTileRows, b += kTileColumns<T>) {
      tile.add_product(values, b);
    }
    if (!finish) {
      tile.write(mode, nullptr, c, c_stride);
      continue;
    }
    tile.write(mode, &here, c, c_stride);
    here = here.from(kTileColumns<T>);
  }
}

}  // namespace nd::kernels
