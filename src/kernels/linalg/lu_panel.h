#pragma once

#include <cstddef>

#include "kernels/linalg/pack.h"

namespace nd::kernels {

/// Wider panels slow small matrices, and narrower ones gain nothing on large ones.
inline constexpr size_t kPanelColumns = 16;

/// A few columns of a matrix, copied so that each is contiguous, where vectors can search and
/// eliminate them. It never fuses a multiply and an add: that would stop equal rows cancelling.
template <class T>
class LuPanel {
 public:
  /// The elements of working space for a panel of up to this many rows.
  static size_t space_for(size_t rows) { return padded(rows) * kPanelColumns; }

  /// Copies rows×columns elements of a row-major matrix, with columns <= rows, into `space`.
  LuPanel(const T* source, size_t stride, size_t rows, size_t columns, T* space);

  /// Eliminates the next column, j, and returns the row that it exchanged with row j.
  size_t eliminate(size_t j);

  void copy_to(T* target, size_t stride) const;

 private:
  /// Loops take this many elements at a time, and run on into padding below each column.
  static constexpr size_t kVectors = 4;
  static constexpr size_t kStep = kVectors * kLanes<T>;
  static size_t padded(size_t rows) { return round_up(rows, kLanes<T>) + kStep; }

  T* column(size_t j) const { return data_ + j * height_; }
  T update_column(size_t j);
  size_t find_magnitude(size_t j, T magnitude) const;
  void divide_column(size_t j);
  void update_row(size_t j);

  T* data_;
  size_t rows_;
  size_t columns_;
  size_t height_;
};

}  // namespace nd::kernels
