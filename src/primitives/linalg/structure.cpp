#include "primitives/linalg/structure.h"

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "primitives/complex.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/linalg/matrices.h"

namespace nd {
namespace {

/// A Hermitian matrix comes as its real blocks.
void refuse_stray(const NDArray& a, Structure structure, bool is_hermitian,
                  const char* to_name_lower, const char* to_name_upper) {
  const bool is_symmetric = structure == Structure::kSymmetric;
  const int64_t n = square_size(a);
  if (a.size() == 0) return;
  // A transposed view is read in place, from its other side.
  const NDArray transposed = matrix_transpose(a.alias());
  const bool is_flipped = !a.is_contiguous() && transposed.is_contiguous();
  const bool is_single = widen_half(a.dtype()) == DType::kFloat32;
  const NDArray matrices =
      packed(is_flipped ? transposed : a, is_single ? DType::kFloat32 : DType::kFloat64);
  const auto find = [&](const auto* data) {
    return kernels::find_stray(data, a.size() / (n * n), n, !is_flipped, structure,
                               resolution_of(a.dtype()));
  };
  const auto stray = is_single ? find(matrices.data<float>()) : find(matrices.data<double>());
  if (!stray) return;
  const auto [row, column] = std::minmax(stray->row, stray->column);
  fail(ErrorCode::kArgument, name_in_batch(a, stray->matrix),
       is_hermitian   ? " is not Hermitian: element ["
       : is_symmetric ? " is not symmetric: element ["
                      : " is not lower triangular: element [",
       row >> is_hermitian, ", ", column >> is_hermitian, "]",
       is_symmetric ? " differs from its mirror image" : " is not 0",
       "; to read one triangle alone, pass ", to_name_upper, " for the upper or ", to_name_lower,
       " for the lower");
}

}  // namespace

void check_upper_triangle(const NDArray& a, Structure structure, const char* to_name_lower,
                          const char* to_name_upper) {
  if (inferring()) return;
  square_size(a);
  const bool is_hermitian = structure == Structure::kSymmetric && is_complex(a.dtype());
  const NDArray reals = is_hermitian            ? to_real_blocks(a.alias())
                        : is_complex(a.dtype()) ? abs(a.alias())
                                                : a;
  verify({reals}, [=](ArraySpan given) {
    refuse_stray(given[0], structure, is_hermitian, to_name_lower, to_name_upper);
  });
}

}  // namespace nd
