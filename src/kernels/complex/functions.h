#pragma once

#include "kernels/complex/number.h"

// Elementary functions, with the branch cuts and special values of C's Annex G, as NumPy has them.
namespace nd::kernels::complex {

Complex exp(Complex z);
Complex exp2(Complex z);
Complex expm1(Complex z);
Complex log(Complex z);
Complex log1p(Complex z);
Complex sqrt(Complex z);
Complex pow(Complex base, Complex exponent);

Complex sinh(Complex z);
Complex cosh(Complex z);
Complex tanh(Complex z);
Complex asin(Complex z);
Complex acos(Complex z);
Complex acosh(Complex z);
Complex atanh(Complex z);

}  // namespace nd::kernels::complex
