// Transforms, windows and the mel scale. A signal's last axis has size 1 if real, and 2 if complex.
#include <bit>
#include <cmath>

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/image/patches.h"
#include "ops/nn/operands.h"
#include "ops/onnx/families.h"
#include "ops/signal/windows.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/exponential.h"
#include "primitives/elementwise/rounding.h"
#include "primitives/elementwise/selection.h"
#include "primitives/fft/fourier.h"
#include "primitives/index/sequence.h"
#include "primitives/nn/pointwise.h"
#include "primitives/reduce/reduce.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"

namespace nd::onnx {
namespace {

NDArray dft(const NDArray& x, std::optional<int64_t> length, std::optional<int64_t> given_axis,
            bool inverse, bool one_sided, int64_t opset) {
  const auto axis =
      static_cast<int64_t>(normalize_axis(given_axis.value_or(opset < 20 ? 1 : -2), x.ndim()));
  const bool is_real = x.dim(-1) == 1;
  if (is_real && one_sided && !inverse) {
    return fourier(squeeze(x, {-1}), Transform::kFromReal, length, axis);
  }
  const NDArray pairs = is_real ? concat({x, filled(x.shape(), 0, x.dtype())}, -1) : x;
  if (inverse && one_sided) {
    return expand_dims(fourier(pairs, Transform::kToReal, length, axis), {-1});
  }
  const NDArray y =
      fourier(pairs, inverse ? Transform::kInverse : Transform::kForward, length, axis);
  return one_sided ? narrow(y, axis, 0, y.dim(axis) / 2 + 1) : y;
}

/// Exporters write atan2 out in steps that give −π, not π, for a negative term whose imaginary part
/// is exactly 0, and NaN for a term that has cancelled to 0. This moves such terms of a real
/// signal's spectrum [batch, frames, terms, 2], by less than any float's rounding of its frames.
NDArray lifted_off_branch_cut(const NDArray& spectrum, const NDArray& frames) {
  constexpr double kTiny = 0x1p-60;
  const Arrays parts = split_into(spectrum, 3, {1, 1});
  const NDArray real = parts[0] + sum(abs(frames) * kTiny, Dims{2}, true);
  const NDArray first = relu(-narrow(parts[0], 2, 0, 1)) * kTiny;
  const NDArray others = split_into(parts[1], 2, {1, spectrum.dim(2) - 1})[1];
  return concat({real, concat({first, others}, 2)}, 3);
}

NDArray stft(const NDArray& given, int64_t step, const NDArray& window,
             std::optional<int64_t> given_length, bool one_sided) {
  // PyTorch exports a real signal without its last axis.
  const NDArray x = given.ndim() == 2 ? expand_dims(given, {2}) : given;
  require_axes_of("signal", x, 3, "[batch, length, 1 or 2]");
  const int64_t length = given_length.value_or(window ? window.size() : x.dim(1));
  require_shape_of("window", window, {length});
  const Precision precision({x});
  NDArray frames = frames_of(precision.widen(x), 1, length, step);
  if (window) frames = frames * expand_dims(precision.widen(window), {1});
  const NDArray spectrum = dft(frames, {}, 2, false, one_sided, 0);
  // For a power of two, onnxruntime gives the exact 0 too.
  const bool lifts = x.dim(2) == 1 && !std::has_single_bit(static_cast<uint64_t>(length));
  return precision.finish(lifts ? lifted_off_branch_cut(spectrum, frames) : spectrum);
}

NDArray hann(int64_t size, bool periodic, DType dtype) {
  return astype(cosine_window(size, periodic, 0.5, 0), dtype);
}

NDArray hamming(int64_t size, bool periodic, DType dtype) {
  return astype(cosine_window(size, periodic, 25.0 / 46, 0), dtype);
}

NDArray blackman(int64_t size, bool periodic, DType dtype) {
  return astype(cosine_window(size, periodic, 0.42, 0.08), dtype);
}

/// Triangles whose corners are evenly spaced in log(1 + hertz / 700), and rounded down to terms.
NDArray mel_weights(int64_t bands, int64_t length, int64_t rate, double low, double high,
                    DType dtype) {
  if (bands < 0 || length < 0 || rate < 1 || !(low >= 0 && low <= high)) {
    fail(ErrorCode::kArgument, "cannot make ", bands, " bands from ", low, " to ", high, " Hz for ",
         length, " samples at ", rate, " Hz");
  }
  const int64_t count = add_sizes(bands, 2);
  const NDArray growths = iota(count, DType::kFloat64) *
                          (std::log((700 + high) / (700 + low)) / static_cast<double>(count));
  const NDArray hertz = exp(growths) * (700 + low) - 700;
  const NDArray corners =
      floor(hertz * (static_cast<double>(length) + 1) / static_cast<double>(rate));
  const NDArray terms = expand_dims(iota(length / 2 + 1, DType::kFloat64), {1});
  const NDArray peaks = narrow(corners, 0, 1, bands);
  const NDArray feet =
      where(less(terms, peaks), narrow(corners, 0, 0, bands), narrow(corners, 0, 2, bands));
  const NDArray fall = except_where(equal(terms, peaks), abs(terms - peaks) / abs(feet - peaks));
  return astype(maximum(1 - fall, number(0)), dtype);
}

constexpr Op kOps[] = {
    {"onnx.DFT(input: array, dft_length: int?, axis: int?, *, inverse: bool = false, onesided: "
     "bool = false, opset: int) -> output: input",
     "", bind<dft>, 0, "fft"},
    {"onnx.STFT(signal: array, frame_step: int, fixed window: array?, frame_length: int?, *, "
     "onesided: bool = true) -> output: signal",
     "", bind<stft>, 0, "stft"},
    {"onnx.HannWindow(size: int, *, periodic: bool = true, output_datatype: dtype = float32) "
     "-> output: output_datatype",
     "", bind<hann>, 0, "window"},
    {"onnx.HammingWindow(size: int, *, periodic: bool = true, output_datatype: dtype = float32) "
     "-> output: output_datatype",
     "", bind<hamming>, 0, "window"},
    {"onnx.BlackmanWindow(size: int, *, periodic: bool = true, output_datatype: dtype = float32) "
     "-> output: output_datatype",
     "", bind<blackman>, 0, "window"},
    {"onnx.MelWeightMatrix(num_mel_bins: int, dft_length: int, sample_rate: int, "
     "lower_edge_hertz: float, upper_edge_hertz: float, *, output_datatype: dtype = float32) "
     "-> output: output_datatype",
     "", bind<mel_weights>},
};

}  // namespace

std::span<const Op> signal_ops() { return kOps; }

}  // namespace nd::onnx
