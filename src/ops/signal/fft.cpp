#include <cmath>

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/families.h"
#include "ops/image/patches.h"
#include "ops/nn/operands.h"
#include "ops/registry/call.h"
#include "ops/signal/windows.h"
#include "primitives/complex.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/selection.h"
#include "primitives/fft/fourier.h"
#include "primitives/index/gather.h"
#include "primitives/index/sequence.h"
#include "primitives/reduce/reduce.h"
#include "primitives/reduce/statistics.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

using enum Transform;

/// A real transform is real along the last of the axes, and complex along the others.
[[gnu::noinline]] NDArray transform_axes(const NDArray& x, const std::optional<Dims>& sizes,
                                         const std::optional<Dims>& given_axes, Norm norm,
                                         Transform transform) {
  const size_t ndim = transform == kFromReal ? x.ndim() : std::max<size_t>(x.ndim(), 1) - 1;
  const Dims axes = normalize_axes(
      given_axes ? *given_axes
                 : Dims::iota(ndim).from(sizes ? ndim - std::min(sizes->size(), ndim) : 0),
      ndim);
  if (axes.empty() || (sizes && sizes->size() != axes.size())) {
    fail(ErrorCode::kArgument, "expected one or more axes, and a size in s for each, got axes ",
         axes, " of shape ", x.shape());
  }
  const Precision precision({x});
  const Transform complex = transform == kInverse || transform == kToReal ? kInverse : kForward;
  NDArray y = precision.widen(x);
  for (size_t step = 0; step < axes.size(); ++step) {
    const size_t i = transform == kToReal ? step : axes.size() - 1 - step;
    std::optional<int64_t> size;
    // A size of -1 stands for the whole axis.
    if (sizes) size = (*sizes)[i] == -1 ? x.dim(axes[i]) : (*sizes)[i];
    y = fourier(y, i + 1 == axes.size() ? transform : complex, size, axes[i], norm);
  }
  return precision.finish(y);
}

/// Lets a transform of pairs take real or complex numbers, and give complex ones.
[[gnu::noinline]] NDArray on_numbers(const NDArray& x, Transform transform,
                                     FunctionRef<NDArray(const NDArray&)> run) {
  const DType dtype = complex_for(x.dtype());
  if (x.ndim() == 0) fail(ErrorCode::kShape, "expected an array with an axis, got a scalar");
  const NDArray y =
      run(transform == kFromReal ? astype(x, real_for(dtype)) : view_as_real(as_complex(x)));
  return transform == kToReal ? astype(y, real_for(statistic_dtype(x.dtype())))
                              : view_as_complex(y);
}

[[gnu::noinline]] NDArray transform_axis(const NDArray& x, std::optional<int64_t> n, int64_t axis,
                                         Norm norm, Transform transform) {
  return on_numbers(x, transform,
                    [&](const NDArray& y) { return fourier(y, transform, n, axis, norm); });
}

template <Transform kTransform>
NDArray along_one(const NDArray& x, std::optional<int64_t> n, int64_t axis, Norm norm) {
  return transform_axis(x, n, axis, norm, kTransform);
}

template <Transform kTransform>
NDArray along_many(const NDArray& x, const std::optional<Dims>& sizes,
                   const std::optional<Dims>& axes, Norm norm) {
  return on_numbers(x, kTransform, [&](const NDArray& y) {
    return transform_axes(y, sizes, axes, norm, kTransform);
  });
}

Norm reversed(Norm norm) { return static_cast<Norm>(2 - static_cast<int>(norm)); }

NDArray hfft(const NDArray& x, std::optional<int64_t> n, int64_t axis, Norm norm) {
  return transform_axis(conj(x), n, axis, reversed(norm), kToReal);
}

NDArray ihfft(const NDArray& x, std::optional<int64_t> n, int64_t axis, Norm norm) {
  return conj(transform_axis(x, n, axis, reversed(norm), kFromReal));
}

NDArray pairs_along_one(const NDArray& x, std::optional<int64_t> n, int64_t axis, Norm norm,
                        Transform transform) {
  return fourier(x, transform, n, axis, norm);
}

template <bool kInverts>
NDArray shifted(const NDArray& x, const std::optional<Dims>& given) {
  const Dims axes = given.value_or(Dims::iota(x.ndim()));
  Dims shifts = normalize_axes(axes, x.ndim());
  if (inferring()) return NDArray::without_data(x.dtype(), x.shape());
  for (int64_t& shift : shifts) shift = x.dim(shift) / (kInverts ? -2 : 2);
  return call("roll", {x, shifts, axes});
}

void require_float(DType dtype) {
  if (!is_float(dtype)) fail(ErrorCode::kDType, "expected a float dtype, got ", dtype);
}

NDArray frequencies(int64_t count, int64_t first, int64_t n, double spacing, DType dtype) {
  require_float(dtype);
  if (n < 1) fail(ErrorCode::kArgument, "expected a length of 1 or more, got ", n);
  return astype((iota(count, DType::kFloat64) + static_cast<double>(first)) /
                    (static_cast<double>(n) * spacing),
                dtype);
}

NDArray fftfreq(int64_t n, double spacing, DType dtype) {
  return shifted<true>(frequencies(n, -(n / 2), n, spacing, dtype), {});
}

NDArray rfftfreq(int64_t n, double spacing, DType dtype) {
  return frequencies(n / 2 + 1, 0, n, spacing, dtype);
}

enum class WindowKind : uint8_t { kHann, kHamming, kBlackman };

NDArray make_window(WindowKind kind, int64_t size, bool periodic, DType dtype) {
  require_float(dtype);
  constexpr double kMeans[] = {0.5, 0.54, 0.42};
  return astype(cosine_window(size, periodic && size > 1, kMeans[static_cast<size_t>(kind)],
                              kind == WindowKind::kBlackman ? 0.08 : 0),
                dtype);
}

NDArray pairs_stft(const NDArray& x, const NDArray& window, int64_t step,
                   std::optional<int64_t> n) {
  require_axes_of("window", window, 1, "[length]");
  const Precision precision({x});
  const NDArray frames =
      frames_of(precision.widen(x), normalize_axis(-1, x.ndim()), window.size(), step);
  return precision.finish(fourier(frames * precision.widen(window), kFromReal, n, -1));
}

NDArray stft(const NDArray& x, const NDArray& window, int64_t step, std::optional<int64_t> n) {
  return on_numbers(x, kFromReal, [&](const NDArray& y) { return pairs_stft(y, window, step, n); });
}

/// The least-squares inverse: frames are weighted by the window again, and added where they
/// overlap.
NDArray istft(const NDArray& spectra, const NDArray& window, int64_t step,
              std::optional<int64_t> n) {
  constexpr double kNegligible = 1e-24;
  require_axes_of("window", window, 1, "[length]");
  if (step < 1) fail(ErrorCode::kArgument, "expected a step of 1 or more, got ", step);
  const DType dtype = real_for(statistic_dtype(spectra.dtype()));
  if (inferring() && (window.size() == kUnknown || spectra.shape().contains(kUnknown)))
    throw ShapeNotKnown();
  const int64_t length = window.size();
  const int64_t size = n.value_or(length);
  if (spectra.ndim() < 2 || spectra.dim(-2) == 0 || spectra.dim(-1) != size / 2 + 1 ||
      size < length) {
    fail(ErrorCode::kShape,
         "expected one or more frames of n / 2 + 1 terms, and an n of at least the window's "
         "length, got ",
         spectra.shape(), " for n = ", size);
  }
  const int64_t count = spectra.dim(-2);
  const size_t axis = spectra.ndim() - 2;
  const Shape total{add_sizes(multiply_sizes(count - 1, step), length)};
  const NDArray positions = expand_dims(iota(count, DType::kInt64) * integer_number(step), {1}) +
                            iota(length, DType::kInt64);
  const NDArray places = select_slices(total, positions, 0).positions;
  const NDArray weights = astype(window, DType::kFloat64);
  const NDArray frames =
      narrow(transform_axis(spectra, size, -1, Norm::kBackward, kToReal), axis + 1, 0, length);
  const NDArray sums =
      scatter_add(spectra.shape().first(axis) + total, {places, axis, axis + 1}, frames * weights);
  const NDArray energy = scatter_add(total, {places, 0, 1}, square(weights));
  const NDArray is_lost = less_equal(energy, max(energy.alias()) * kNegligible);
  return astype(sums / where(is_lost, number(INFINITY), energy), dtype);
}

#define ND_TRANSFORM "transform: 'fft'|'ifft'|'rfft'|'irfft'"
#define ND_NORM "norm: 'backward'|'ortho'|'forward' = 'backward'"

constexpr Op kOps[] = {
    {"fft.fft(x: array, n: int?, axis: int = -1, *, " ND_NORM ") -> y: complex(x)",
     "The Fourier transform along an axis, which is cut or padded to length n.",
     bind<along_one<kForward>>, kComplex},
    {"fft.ifft(x: array, n: int?, axis: int = -1, *, " ND_NORM ") -> y: complex(x)",
     "The inverse of fft.", bind<along_one<kInverse>>, kComplex},
    {"fft.rfft(x: array, n: int?, axis: int = -1, *, " ND_NORM ") -> y: complex(x)",
     "The first n / 2 + 1 terms of fft for real x.", bind<along_one<kFromReal>>},
    {"fft.irfft(x: array, n: int?, axis: int = -1, *, " ND_NORM ") -> y: magnitude(x)",
     "The inverse of rfft. Without n, the length is even.", bind<along_one<kToReal>>, kComplex},
    {"fft.fft2(x: array, s: ints?, axes: ints = [-2, -1], *, " ND_NORM ") -> y: complex(x)",
     "fft along two axes.", bind<along_many<kForward>>, kComplex},
    {"fft.ifft2(x: array, s: ints?, axes: ints = [-2, -1], *, " ND_NORM ") -> y: complex(x)",
     "The inverse of fft2.", bind<along_many<kInverse>>, kComplex},
    {"fft.rfft2(x: array, s: ints?, axes: ints = [-2, -1], *, " ND_NORM ") -> y: complex(x)",
     "rfft along the last of two axes, and fft along the other.", bind<along_many<kFromReal>>},
    {"fft.irfft2(x: array, s: ints?, axes: ints = [-2, -1], *, " ND_NORM ") -> y: magnitude(x)",
     "The inverse of rfft2.", bind<along_many<kToReal>>, kComplex},
    {"fft.fftn(x: array, s: ints?, axes: ints?, *, " ND_NORM ") -> y: complex(x)",
     "fft along the axes, or all.", bind<along_many<kForward>>, kComplex},
    {"fft.ifftn(x: array, s: ints?, axes: ints?, *, " ND_NORM ") -> y: complex(x)",
     "The inverse of fftn.", bind<along_many<kInverse>>, kComplex},
    {"fft.rfftn(x: array, s: ints?, axes: ints?, *, " ND_NORM ") -> y: complex(x)",
     "rfft along the last of the axes, and fft along the others.", bind<along_many<kFromReal>>},
    {"fft.irfftn(x: array, s: ints?, axes: ints?, *, " ND_NORM ") -> y: magnitude(x)",
     "The inverse of rfftn.", bind<along_many<kToReal>>, kComplex},
    {"fft.hfft(x: array, n: int?, axis: int = -1, *, " ND_NORM ") -> y: magnitude(x)",
     "The real spectrum of a signal with Hermitian symmetry, from the signal's first half.",
     bind<hfft>, kComplex},
    {"fft.ihfft(x: array, n: int?, axis: int = -1, *, " ND_NORM ") -> y: complex(x)",
     "The inverse of hfft.", bind<ihfft>},
    {"fft.fftshift(x: array, axes: ints?) -> y: x",
     "Rolls frequency 0 to the middle of the axes, or all.", bind<shifted<false>>, kComplex},
    {"fft.ifftshift(x: array, axes: ints?) -> y: x", "The inverse of fftshift.",
     bind<shifted<true>>, kComplex},
    {"fft.fftfreq(n: int, d: float = 1, *, dtype: dtype = float64) -> y: dtype",
     "The frequency of each term of fft, for n samples d apart.", bind<fftfreq>},
    {"fft.rfftfreq(n: int, d: float = 1, *, dtype: dtype = float64) -> y: dtype",
     "fftfreq for the terms of rfft.", bind<rfftfreq>},
    {"fft.window(kind: 'hann'|'hamming'|'blackman', size: int, *, periodic: bool = true, dtype: "
     "dtype = float64) -> y: dtype",
     "A periodic window suits stft; the other kind is symmetric.", bind<make_window>},
    {"fft.stft(x: array, window: array, step: int, *, n: int?) -> y: complex(x)",
     "rfft of each whole frame along the last axis, times the window: [..., frames, terms].",
     bind<stft>},
    {"fft.istft(x: array, window: array, step: int, *, n: int?) -> y: magnitude(x)",
     "The inverse of stft with the same arguments. A sample that no window weighs comes back as 0.",
     bind<istft>, kComplex},
    // Saved graphs of the formats that held complex numbers as pairs [..., 2] name these.
    {"pairsFft(x: array, n: int?, axis: int = -1, *, " ND_NORM ", " ND_TRANSFORM
     ") -> y: quotient(x)",
     "", bind<pairs_along_one>, kHidden},
    {"pairsFftn(x: array, s: ints?, axes: ints?, *, " ND_NORM ", " ND_TRANSFORM
     ") -> y: quotient(x)",
     "", bind<transform_axes>, kHidden},
    {"pairsStft(x: array, window: array, step: int, *, n: int?) -> y: quotient(x)", "",
     bind<pairs_stft>, kHidden},
};

}  // namespace

std::span<const Op> fft_ops() { return kOps; }

}  // namespace nd
