#pragma once

#include "kernels/strided.h"

// Reading and writing chosen rows of a contiguous [outer, rows, inner] array. The positions have
// been checked, and no size is 0.
namespace nd::kernels {

struct RowChoice {
  size_t outer;
  size_t rows;
  size_t inner;
  const uint32_t* positions;
  size_t count;
};

/// How an update meets the value that is there. The order is that of the ops' choices.
enum class Combine : uint8_t { kUpdate, kAdd, kMultiply, kMin, kMax };

/// Fills a contiguous [outer, count, inner] target.
void gather_rows(const std::byte* source, const RowChoice& choice, size_t width, std::byte* target);

/// Picks single elements of `size`. A position beyond them, which none should be, picks the last.
void gather_elements(const std::byte* source, size_t size, const uint32_t* positions, size_t count,
                     size_t width, std::byte* target);

/// The dtype in which scatter_rows() can combine values of this one.
DType combining_dtype(Combine combine, DType dtype);

/// Applies [outer, count, inner] updates of any dtype in order, to a target of a combining dtype.
void scatter_rows(const StridedView& updates, const RowChoice& choice, Combine combine, DType dtype,
                  std::byte* target);

}  // namespace nd::kernels
