#include "primitives/complex.h"

#include "ops/families.h"
#include "primitives/convert.h"
#include "primitives/elementwise/trigonometric.h"
#include "primitives/reduce/statistics.h"

namespace nd {
namespace {

NDArray angle(const NDArray& z) {
  const NDArray inexact = astype(z, statistic_dtype(z.dtype()));
  return atan2(imag(inexact), real(inexact));
}

constexpr Op kOps[] = {
    {"complex(re: array, im: array = 0) -> z: complex(re, im)",
     "re + i·im. float64 and integers give complex128, and narrower floats complex64.",
     bind<make_complex>, kDirectOut},
    {"real(z: array) -> re: real(z)", "A view of the real parts.", bind<real>,
     kMethod | kView | kComplex},
    {"imag(z: array) -> im: real(z)", "A view of the imaginary parts, or zeros for real z.",
     bind<imag>, kMethod | kView | kComplex},
    {"conj(z: array) -> y: z", "The complex conjugate.", bind<conj>, kMethod | kComplex},
    {"angle(z: array) -> angle: magnitude(z)", "The phase, in [−π, π].", bind<angle>, kComplex},
    {"viewAsReal(z: array) -> pairs: real(z)",
     "A view of complex numbers as real and imaginary pairs [..., 2].", bind<view_as_real>,
     kView | kComplex},
    {"viewAsComplex(pairs: array) -> z: complex(pairs)",
     "The inverse of `viewAsReal`: a view where the strides allow one.", bind<view_as_complex>,
     kView},
};

}  // namespace

std::span<const Op> complex_ops() { return kOps; }

}  // namespace nd
