#pragma once

#include "kernels/linalg/gemm.h"

namespace nd::kernels {

/// Matrices of one layout, `step` elements apart. With a step of zero they are all the same one.
template <class T>
struct MatrixRun {
  StridedMatrix<T> first;
  ptrdiff_t step;

  StridedMatrix<T> operator[](size_t i) const {
    return {first.data + static_cast<ptrdiff_t>(i) * step, first.row_stride, first.column_stride};
  }
};

}  // namespace nd::kernels
