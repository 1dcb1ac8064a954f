#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/families.h"
#include "ops/image/patches.h"
#include "ops/nn/operands.h"
#include "ops/registry/call.h"
#include "ops/signal/windows.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/fft/fourier.h"
#include "primitives/index/sequence.h"

namespace nd {
namespace {

using enum Transform;

template <Transform kTransform>
NDArray along_one(const NDArray& x, std::optional<int64_t> n, int64_t axis, Norm norm) {
  return fourier(x, kTransform, n, axis, norm);
}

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
    y = fourier(y, i + 1 == axes.size() ? transform : complex,
                sizes ? std::optional((*sizes)[i]) : std::nullopt, axes[i], norm);
  }
  return precision.finish(y);
}

template <Transform kTransform>
NDArray along_many(const NDArray& x, const std::optional<Dims>& sizes,
                   const std::optional<Dims>& axes, Norm norm) {
  return transform_axes(x, sizes, axes, norm, kTransform);
}

template <bool kInverts>
NDArray shifted(const NDArray& x, const Dims& axes) {
  Dims shifts = normalize_axes(axes, x.ndim());
  if (inferring()) return NDArray::without_data(x.dtype(), x.shape());
  for (int64_t& shift : shifts) shift = x.dim(shift) / (kInverts ? -2 : 2);
  return call("roll", {x, shifts, axes});
}

NDArray frequencies(int64_t count, int64_t first, int64_t n, double spacing) {
  if (n < 1) fail(ErrorCode::kArgument, "expected a length of 1 or more, got ", n);
  return (iota(count, DType::kFloat64) + static_cast<double>(first)) /
         (static_cast<double>(n) * spacing);
}

NDArray fftfreq(int64_t n, double spacing) {
  return shifted<true>(frequencies(n, -(n / 2), n, spacing), {0});
}

NDArray rfftfreq(int64_t n, double spacing) { return frequencies(n / 2 + 1, 0, n, spacing); }

enum class WindowKind : uint8_t { kHann, kHamming, kBlackman };

NDArray make_window(WindowKind kind, int64_t size, bool periodic, DType dtype) {
  if (!is_float(dtype)) fail(ErrorCode::kDType, "expected a float dtype, got ", dtype);
  constexpr double kMeans[] = {0.5, 0.54, 0.42};
  return astype(cosine_window(size, periodic && size > 1, kMeans[static_cast<size_t>(kind)],
                              kind == WindowKind::kBlackman ? 0.08 : 0),
                dtype);
}

NDArray stft(const NDArray& x, const NDArray& window, int64_t step, std::optional<int64_t> n) {
  require_axes_of("window", window, 1, "[length]");
  const Precision precision({x});
  const NDArray frames =
      frames_of(precision.widen(x), normalize_axis(-1, x.ndim()), window.size(), step);
  return precision.finish(fourier(frames * precision.widen(window), kFromReal, n, -1));
}

#define ND_NORM "norm: 'backward'|'ortho'|'forward' = 'backward'"

constexpr Op kOps[] = {
    {"fft.fft(x: array, n: int?, axis: int = -1, *, " ND_NORM ") -> y: quotient(x)",
     "The Fourier transform of real and imaginary pairs [..., 2], cut or padded to length n. The "
     "axis does not count that of the pairs.",
     bind<along_one<kForward>>},
    {"fft.ifft(x: array, n: int?, axis: int = -1, *, " ND_NORM ") -> y: quotient(x)",
     "The inverse of fft.", bind<along_one<kInverse>>},
    {"fft.rfft(x: array, n: int?, axis: int = -1, *, " ND_NORM ") -> y: quotient(x)",
     "The first n / 2 + 1 terms of fft for real x, as pairs.", bind<along_one<kFromReal>>},
    {"fft.irfft(x: array, n: int?, axis: int = -1, *, " ND_NORM ") -> y: quotient(x)",
     "The inverse of rfft. Without n, the length is even.", bind<along_one<kToReal>>},
    {"fft.fft2(x: array, s: ints?, axes: ints = [-2, -1], *, " ND_NORM ") -> y: quotient(x)",
     "fft along two axes.", bind<along_many<kForward>>},
    {"fft.ifft2(x: array, s: ints?, axes: ints = [-2, -1], *, " ND_NORM ") -> y: quotient(x)",
     "The inverse of fft2.", bind<along_many<kInverse>>},
    {"fft.rfft2(x: array, s: ints?, axes: ints = [-2, -1], *, " ND_NORM ") -> y: quotient(x)",
     "rfft along the last of two axes, and fft along the other.", bind<along_many<kFromReal>>},
    {"fft.irfft2(x: array, s: ints?, axes: ints = [-2, -1], *, " ND_NORM ") -> y: quotient(x)",
     "The inverse of rfft2.", bind<along_many<kToReal>>},
    {"fft.fftn(x: array, s: ints?, axes: ints?, *, " ND_NORM ") -> y: quotient(x)",
     "fft along the axes, or all.", bind<along_many<kForward>>},
    {"fft.ifftn(x: array, s: ints?, axes: ints?, *, " ND_NORM ") -> y: quotient(x)",
     "The inverse of fftn.", bind<along_many<kInverse>>},
    {"fft.rfftn(x: array, s: ints?, axes: ints?, *, " ND_NORM ") -> y: quotient(x)",
     "rfft along the last of the axes, and fft along the others.", bind<along_many<kFromReal>>},
    {"fft.irfftn(x: array, s: ints?, axes: ints?, *, " ND_NORM ") -> y: quotient(x)",
     "The inverse of rfftn.", bind<along_many<kToReal>>},
    {"fft.fftshift(x: array, axes: ints) -> y: x",
     "Rolls frequency 0 to the middle of the axes, which count all that x has.",
     bind<shifted<false>>},
    {"fft.ifftshift(x: array, axes: ints) -> y: x", "The inverse of fftshift.",
     bind<shifted<true>>},
    {"fft.fftfreq(n: int, d: float = 1) -> y: float64",
     "The frequency of each term of fft, for n samples d apart.", bind<fftfreq>},
    {"fft.rfftfreq(n: int, d: float = 1) -> y: float64", "fftfreq for the terms of rfft.",
     bind<rfftfreq>},
    {"fft.window(kind: 'hann'|'hamming'|'blackman', size: int, *, periodic: bool = true, dtype: "
     "dtype = float64) -> y: dtype",
     "A periodic window suits stft; the other kind is symmetric.", bind<make_window>},
    {"fft.stft(x: array, window: array, step: int, *, n: int?) -> y: quotient(x)",
     "rfft of each whole frame along the last axis, times the window: [..., frames, terms, 2].",
     bind<stft>},
};

}  // namespace

std::span<const Op> fft_ops() { return kOps; }

}  // namespace nd
