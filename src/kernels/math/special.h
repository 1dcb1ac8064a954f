#pragma once

#include "kernels/elementwise/loops.h"

// The special functions of floats, as SciPy defines them. They compute in double, and give NaN
// outside their domains.
namespace nd::kernels {

extern const Loops kLgamma, kDigamma, kErfinv, kNdtri;

/// polygamma(n, x), and Hurwitz's zeta(x, q).
extern const Loops kPolygamma, kZeta;

/// Of (a, x): the regularised incomplete gamma function, its complement, and its derivative by a.
extern const Loops kIgamma, kIgammac, kIgammaGradA;

/// Of (a, b, x): the regularised incomplete beta function, and its derivatives by a and by b.
extern const Loops kBetainc, kBetaincGradA, kBetaincGradB;

}  // namespace nd::kernels
