#pragma once

#include "kernels/decompositions/columns.h"

namespace nd::kernels::schur {

/// One step of Francis's double-shift QR iteration, on rows and columns `first` to `last` of a real
/// Hessenberg matrix. They are at least three. The shifts are real ± i·imaginary.
///
/// If `is_whole`, the rest of H is kept up to date, and so are the Schur vectors, which lie
/// directly above H in the same columns.
void francis_step(Columns h, size_t first, size_t last, double real, double imaginary,
                  bool is_whole);

}  // namespace nd::kernels::schur
