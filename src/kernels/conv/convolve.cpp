#include "kernels/conv/convolve.h"

#include "kernels/conv/patches.h"
#include "kernels/copy_bytes.h"
#include "kernels/linalg/gemm.h"
#include "kernels/simd.h"

namespace nd::kernels {
namespace {

/// Whether it is a plain product of matrices.
bool is_pointwise(const Convolution& convolution) {
  return convolution.groups == 1 &&
         std::ranges::all_of(convolution.window.axes, [](const WindowAxis& axis) {
           return axis.size == 1 && axis.stride == 1 && axis.before == 0 &&
                  axis.input == axis.output;
         });
}

/// Calls `product(windows, first_pixel, first_output, multiply)` for each patch of each group,
/// where `multiply(a, b, destination)` is the product that suits the groups.
template <class T, class Product>
void for_each_product(const Convolution& convolution, const T* x, Product product) {
  const size_t groups = convolution.groups;
  const size_t outputs = convolution.outputs;
  const bool depthwise = convolution.inputs == 1 && outputs == 1 && groups >= kLanes<T>;
  const auto multiply = [&](const IndexedMatrix& a, const T* b, const Destination<T>& out) {
    if (depthwise) return multiply_by_channel(a, b, groups, out);
    multiply_indexed(a, b, groups * outputs, outputs, out);
  };
  const size_t all_channels = groups * convolution.inputs;
  const size_t channels = depthwise ? all_channels : convolution.inputs;
  for (size_t group = 0; group * channels < all_channels; ++group) {
    const ChannelSlice slice{reinterpret_cast<const std::byte*>(x + group * channels), sizeof(T),
                             channels, all_channels};
    for_each_patch(convolution.window, slice,
                   depthwise ? PatchColumns::kTap : PatchColumns::kTapAndChannel,
                   [&](const IndexedMatrix& windows, size_t first_pixel) {
                     product(windows, first_pixel, group * outputs, multiply);
                   });
  }
}

template <class T>
StridedMatrix<T> by_rows(const T* data, size_t width) {
  return {data, static_cast<ptrdiff_t>(width), 1};
}

}  // namespace

template <class T>
void convolve(const Convolution& convolution, const T* x, const T* weights, const T* bias, T* y) {
  const size_t width = convolution.groups * convolution.outputs;
  if (!is_pointwise(convolution)) {
    return for_each_product(
        convolution, x, [&](const IndexedMatrix& windows, size_t pixel, size_t j, auto multiply) {
          multiply(windows, weights + j, {y + pixel * width + j, width, bias + j, 0});
        });
  }
  // In bands, so that the product finds the rows of bias still in the cache.
  constexpr size_t kBand = 512;
  const size_t pixels = convolution.window.product(&WindowAxis::output);
  const size_t depth = convolution.inputs;
  for (size_t first = 0; first < pixels; first += kBand) {
    const size_t rows = std::min(kBand, pixels - first);
    for (size_t i = first; i < first + rows; ++i) {
      copy_bytes(reinterpret_cast<const std::byte*>(bias),
                 reinterpret_cast<std::byte*>(y + i * width), width * sizeof(T));
    }
    gemm(GemmMode::kAdd, rows, width, depth, by_rows(x + first * depth, depth),
         by_rows(weights, width), y + first * width, width);
  }
}

template <class T>
void add_weight_gradient(const Convolution& convolution, const T* x, const T* dy, T* sums) {
  const size_t width = convolution.groups * convolution.outputs;
  if (is_pointwise(convolution)) {
    return gemm(GemmMode::kAdd, convolution.inputs, width,
                convolution.window.product(&WindowAxis::output),
                by_rows(x, convolution.inputs).transposed(), by_rows(dy, width), sums, width);
  }
  for_each_product(
      convolution, x, [&](const IndexedMatrix& windows, size_t pixel, size_t j, auto multiply) {
        multiply(windows.transposed(), dy + pixel * width + j, {sums + j, width, sums + j, width});
      });
}

template void convolve(const Convolution&, const float*, const float*, const float*, float*);
template void convolve(const Convolution&, const double*, const double*, const double*, double*);
template void add_weight_gradient(const Convolution&, const float*, const float*, float*);
template void add_weight_gradient(const Convolution&, const double*, const double*, double*);

}  // namespace nd::kernels
