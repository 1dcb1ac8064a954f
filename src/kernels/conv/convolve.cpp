#include "kernels/conv/convolve.h"

#include "kernels/conv/depthwise_3x3.h"
#include "kernels/conv/patches.h"
#include "kernels/conv/split_window.h"
#include "kernels/linalg/gemm.h"
#include "kernels/parallel.h"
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

template <class T>
bool is_depthwise(const Convolution& convolution) {
  return convolution.inputs == 1 && convolution.outputs == 1 && convolution.groups >= kLanes<T>;
}

/// Calls `product(windows, first_pixel, first_output, multiply)` for each patch of each group,
/// where `multiply(a, b, destination)` is the product that suits the groups.
template <class T, class Product>
void for_each_product(const Convolution& convolution, const T* x, Product product) {
  const size_t groups = convolution.groups;
  const size_t outputs = convolution.outputs;
  const bool depthwise = is_depthwise<T>(convolution);
  const auto multiply = [&](const IndexedMatrix& a, const Weights<T>& b,
                            const Destination<T>& out) {
    if (depthwise) return multiply_by_channel(a, b.matrix.data, groups, out);
    multiply_indexed(a, b, outputs, out);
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

bool takes_packed_weights(const Convolution& convolution) {
  return takes_packed_weights(convolution.window.product(&WindowAxis::output), convolution.outputs);
}

template <class T>
void convolve(const Convolution& convolution, const T* x, const T* weights, bool are_packed,
              const TileEpilogue<T>& finish, T* y) {
  const auto& [window, groups, inputs, outputs] = convolution;
  const size_t width = groups * outputs;
  const size_t depth = window.product(&WindowAxis::size) * inputs;
  const auto weights_from = [&](size_t j) -> Weights<T> {
    return {by_rows(weights + j, width),
            are_packed ? weights + j / outputs * packed_size<T>(depth, outputs) : nullptr};
  };
  if (is_pointwise(convolution)) {
    return multiply_and_finish(window.product(&WindowAxis::output), width, depth, by_rows(x, depth),
                               weights_from(0), finish, y);
  }
  // One window, its offsets and a patch must fit in a task's working space.
  constexpr size_t kMaxWindow = Workspace::kTaskBytes / 32;
  const bool depthwise = is_depthwise<T>(convolution);
  const bool suits_tasks = depthwise ? static_cast<double>(depth) * groups <= kMaxWindow
                                     : depth <= kMaxWindow && outputs >= kMinIndexedColumns<T>;
  const double cycles = static_cast<double>(depth) * width / (depthwise ? 2 : 2 * kLanes<T>);
  split_window(window, suits_tasks ? cycles : 0, [&](const Window& part, size_t from, size_t to) {
    if constexpr (std::is_same_v<T, float>) {
      if (depthwise &&
          convolve_depthwise_3x3(part, groups, x + from * groups, weights, finish, y + to * groups))
        return;
    }
    const Convolution piece{part, groups, inputs, outputs};
    for_each_product(piece, x + from * groups * inputs,
                     [&](const IndexedMatrix& windows, size_t pixel, size_t j, auto multiply) {
                       multiply(windows, weights_from(j),
                                {y + (to + pixel) * width + j, width, false, finish.from(j)});
                     });
  });
}

template <class T>
void add_weight_gradient(const Convolution& convolution, const T* x, const T* dy, T* sums) {
  const size_t width = convolution.groups * convolution.outputs;
  if (is_pointwise(convolution)) {
    return gemm(GemmMode::kAdd, convolution.inputs, width,
                convolution.window.product(&WindowAxis::output),
                by_rows(x, convolution.inputs).transposed(), by_rows(dy, width), sums, width);
  }
  const size_t pixels = convolution.window.product(&WindowAxis::output);
  LongSum sum(sums, convolution.window.product(&WindowAxis::size) * convolution.inputs, width,
              width);
  for_each_product(convolution, x,
                   [&](const IndexedMatrix& windows, size_t pixel, size_t j, auto multiply) {
                     sum.before_term(pixel + windows.rows.count == pixels);
                     multiply(windows.transposed(), {by_rows(dy + pixel * width + j, width)},
                              {sums + j, width, true});
                   });
}

template void convolve(const Convolution&, const float*, const float*, bool,
                       const TileEpilogue<float>&, float*);
template void convolve(const Convolution&, const double*, const double*, bool,
                       const TileEpilogue<double>&, double*);
template void add_weight_gradient(const Convolution&, const float*, const float*, float*);
template void add_weight_gradient(const Convolution&, const double*, const double*, double*);

}  // namespace nd::kernels
