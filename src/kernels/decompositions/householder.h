#pragma once

#include "kernels/decompositions/columns.h"

// A reflector is H = I - tau·v·vᵀ, where v[0] is 1 and is not stored. The matrices here have been
// normalized, so that no sum of squares overflows.
namespace nd::kernels {

/// Finds the reflector that takes x to a multiple of the first axis, with LAPACK's choice of sign.
/// Returns tau, and leaves that multiple in x[0] and the rest of v after it.
double make_reflector(double* x, size_t n);

/// C = H·C.
void reflect_columns(const double* v, double tau, Columns c);

/// Q = H₀·H₁·…, where reflector j lies in column j of `vectors`, from the diagonal down.
struct Reflectors {
  Columns vectors;
  const double* taus;

  /// C = Q·C.
  void apply(Columns c) const;
  /// The same, with less work, where C is the leading columns of the identity.
  void apply_to_identity(Columns c) const;
};

/// Overwrites A with R and the min(rows, count) reflectors of Q, such that A = Q·R.
Reflectors triangularize(Columns a, double* taus);

}  // namespace nd::kernels
