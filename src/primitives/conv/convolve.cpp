#include "primitives/conv/convolve.h"

#include <numeric>

#include "array/apply.h"
#include "array/elements.h"
#include "kernels/conv/convolve.h"
#include "kernels/conv/winograd.h"
#include "primitives/batch.h"
#include "program/epilogue.h"
#include "program/packed_weights.h"

namespace nd {
namespace {

kernels::Convolution plan(const NDArray& x, const NDArray& y, const Sliding& sliding,
                          int64_t groups) {
  return {sliding.window(x.dim(0)), static_cast<size_t>(groups),
          static_cast<size_t>(x.dim(-1) / groups), static_cast<size_t>(y.dim(-1) / groups)};
}

/// The weights as the kernel likes them best, if they can be kept so; otherwise null.
template <class T>
NDArray arranged(const NDArray& weights, const kernels::Convolution& convolution, bool packs) {
  if (!packs) {
    if (weights.is_contiguous()) return weights;
    return packed_weights(weights, 0, weights.size(), [&](const NDArray& out) {
      write_elements(weights, out.view(weights.shape(), contiguous_strides(weights.shape())));
    });
  }
  const auto [_, groups, inputs, outputs] = convolution;
  const auto depth = static_cast<size_t>(weights.size() / weights.dim(-1));
  const size_t size = kernels::packed_size<T>(depth, outputs);
  return packed_weights(weights, groups, int64_t{1} * groups * size, [&](const NDArray& out) {
    const NDArray rows = packed(weights);
    for (size_t group = 0; group < groups; ++group) {
      kernels::pack_weights<T>(
          depth, outputs,
          {rows.data<T>() + group * outputs, static_cast<ptrdiff_t>(groups * outputs), 1},
          out.data<T>() + group * size);
    }
  });
}

/// Null unless they are a graph's float32 weights. If there is no room to keep them, they are
/// transformed for each run, so that a result does not depend on how full the memory is.
NDArray winograd_weights(const NDArray& weights, const kernels::Convolution& convolution,
                         size_t tile) {
  /// Apart from the numbers of groups, and from the forms of matrices.
  constexpr int64_t kFirstForm = -16;
  if (tile == 0 || weights.dtype() != DType::kFloat32 || !can_keep_packed(weights)) return {};
  // Beyond this, the size of the transformed weights may not fit in size_t.
  if (weights.size() > 1 << 26) return {};
  const auto size = static_cast<int64_t>(kernels::winograd_weights_size(convolution, tile));
  const auto transform = [&](const NDArray& out) {
    kernels::transform_weights(convolution, tile, packed(weights).data<float>(), out.data<float>());
  };
  NDArray result =
      packed_weights(weights, kFirstForm - static_cast<int64_t>(tile), size, transform);
  if (!result) transform(result = NDArray::empty(DType::kFloat32, {size}));
  return result;
}

/// With `keeps`, weights are arranged once for all calls.
void convolve_into(const NDArray& y, const NDArray& x, const NDArray& weights,
                   const Epilogue& epilogue, const Sliding& sliding, int64_t groups,
                   bool keeps = false) {
  const NDArray image = packed(x);
  const kernels::Convolution convolution = plan(x, y, sliding, groups);
  const size_t tile = keeps ? kernels::winograd_tile(convolution) : 0;
  if (const NDArray transformed = winograd_weights(weights, convolution, tile)) {
    if (kernels::convolve_by_winograd(convolution, tile, image.data<float>(),
                                      transformed.data<float>(), epilogue.finish<float>(),
                                      y.data<float>())) {
      return;
    }
    keeps = false;
  }
  const bool packs = kernels::takes_packed_weights(convolution);
  const auto run = [&]<class T>(T* out) {
    const NDArray kept = keeps ? arranged<T>(weights, convolution, packs) : NDArray();
    const NDArray w = kept ? kept : packed(weights);
    kernels::convolve(convolution, image.data<T>(), w.data<T>(), kept && packs,
                      epilogue.finish<T>(), out);
  };
  y.dtype() == DType::kFloat64 ? run(y.data<double>()) : run(y.data<float>());
}

/// Positions of x that are a whole number of strides apart are reached by the same taps. Each such
/// phase is a convolution of y, at stride 1, with those taps reversed: no product is spent on the
/// zeros that a stride would put between y's pixels. Returns false past the last phase.
bool write_phase(const NDArray& x, const NDArray& y, const NDArray& weights, const Sliding& sliding,
                 int64_t groups, int64_t phase) {
  Sliding part = sliding;
  part.input = sliding.output;
  Dims x_strides = x.strides();
  Dims tap_strides;
  int64_t x_offset = 0;
  int64_t tap_offset = 0;
  for (size_t axis = 0; axis < sliding.size.size(); ++axis) {
    const int64_t stride = sliding.stride[axis];
    const int64_t divisor = std::gcd(stride, sliding.dilation[axis]);
    const int64_t tap_step = stride / divisor;
    const int64_t phases = std::min(tap_step, sliding.size[axis]);
    const int64_t first_tap = phase % phases;
    phase /= phases;
    const int64_t later_taps = (sliding.size[axis] - 1 - first_tap) / tap_step;
    const int64_t reach = first_tap * sliding.dilation[axis] - sliding.before[axis];
    const int64_t first = (reach % stride + stride) % stride;

    part.size[axis] = later_taps + 1;
    part.stride[axis] = 1;
    part.dilation[axis] /= divisor;
    part.before[axis] = (reach - first) / stride + later_taps * part.dilation[axis];
    part.output[axis] = (sliding.input[axis] - first + stride - 1) / stride;
    if (part.output[axis] > 0) x_offset += first * x_strides[axis + 1];
    if (part.output[axis] > 1) x_strides[axis + 1] *= stride;
    tap_offset += (first_tap + later_taps * tap_step) * weights.strides()[axis];
    tap_strides.push_back(later_taps > 0 ? -tap_step * weights.strides()[axis] : 0);
  }
  if (phase > 0) return false;
  if (part.output.contains(0)) return true;

  const int64_t outputs = y.dim(-1) / groups;
  const int64_t input_stride = weights.strides()[weights.ndim() - 2];
  const int64_t output_stride = weights.strides().back();
  const NDArray taps = weights.view(
      part.size + Shape{outputs, groups, weights.dim(-2)},
      tap_strides + Dims{output_stride, outputs * output_stride, input_stride}, tap_offset);
  const NDArray target = x.view(image_shape(x.dim(0), part.output, x.dim(-1)), x_strides, x_offset);
  const bool direct = target.is_contiguous();
  const NDArray result = direct ? target : NDArray::empty(x.dtype(), target.shape());
  convolve_into(result, y, taps, {x.dtype(), x.dim(-1)}, part, groups);
  if (!direct) write_elements(result, target);
  return true;
}

// The three primitives are the partial derivatives of one trilinear form in x, the weights and y,
// so each one's gradients are the other two.

/// The inputs are x, the weights, and perhaps a bias.
struct Convolve {
  static constexpr Traits traits{"convolve", Coupling::kProduct};
  Sliding sliding;
  int64_t groups;

  Type infer(ArraySpan inputs) const {
    return {inputs[0].dtype(), image_shape(inputs[0].dim(0), sliding.output, inputs[1].dim(-1))};
  }
  void eval(ArraySpan inputs, const NDArray& y) const {
    const bool has_bias = inputs.size() > 2;
    if (inputs[0].size() == 0) return has_bias ? write_elements(inputs[2], y) : clear(y);
    Epilogue epilogue(y.dtype(), y.dim(-1));
    if (has_bias) epilogue.set_row(Epilogue::kBias, inputs[2]);
    eval(inputs, y, epilogue);
  }
  void eval(ArraySpan inputs, const NDArray& y, const Epilogue& epilogue) const {
    convolve_into(y, inputs[0], inputs[1], epilogue, sliding, groups, true);
  }
  NDArray vjp(const Backward& b) const {
    if (b.index() == 2) return b.grad();
    return b.index() == 0 ? convolve_transposed(b.grad(), b.input(1), sliding, groups)
                          : correlate(b.input(0), b.grad(), sliding, groups);
  }
  NDArray batch(const Batch& batch) const { return batch_of_images(*this, batch); }
  Form form(ArraySpan inputs) const {
    Form form = layer_form(Form::Layer::kProduct, sliding, inputs[0]);
    form.takes_epilogue = true;
    return form;
  }
  Dims attributes() const { return sliding.attributes(); }
};

/// The inputs are y and the weights.
struct ConvolveTransposed {
  static constexpr Traits traits{"convolve_transposed", Coupling::kProduct};
  Sliding sliding;
  int64_t groups;

  Type infer(ArraySpan inputs) const {
    return {inputs[0].dtype(), image_shape(inputs[0].dim(0), sliding.input,
                                           multiply_sizes(inputs[1].dim(-2), groups))};
  }
  void eval(ArraySpan inputs, const NDArray& x) const {
    if (inputs[0].size() == 0) return clear(x);
    if (std::ranges::max(sliding.stride) > 1) clear(x);
    const NDArray image = packed(inputs[0]);
    for (int64_t phase = 0; write_phase(x, image, inputs[1], sliding, groups, phase);) ++phase;
  }
  NDArray vjp(const Backward& b) const {
    return b.index() == 0 ? convolve(b.grad(), b.input(1), {}, sliding, groups)
                          : correlate(b.grad(), b.input(0), sliding, groups);
  }
  NDArray batch(const Batch& batch) const { return batch_of_images(*this, batch); }
  Form form(ArraySpan) const { return {Form::Kind::kStrided}; }
  Dims attributes() const { return sliding.attributes(); }
};

/// The inputs are x and y.
struct Correlate {
  static constexpr Traits traits{"convolve_weight_gradient", Coupling::kProduct};
  Sliding sliding;
  int64_t groups;

  Type infer(ArraySpan inputs) const {
    return {inputs[0].dtype(), sliding.size + Shape{inputs[0].dim(-1) / groups, inputs[1].dim(-1)}};
  }
  void eval(ArraySpan inputs, const NDArray& out) const {
    clear(out);
    if (inputs[0].size() == 0 || inputs[1].size() == 0) return;
    const NDArray image = packed(inputs[0]);
    const NDArray dy = packed(inputs[1]);
    const kernels::Convolution convolution = plan(image, dy, sliding, groups);
    const auto run = [&]<class T>(T* sums) {
      kernels::add_weight_gradient(convolution, image.data<T>(), dy.data<T>(), sums);
    };
    out.dtype() == DType::kFloat64 ? run(out.data<double>()) : run(out.data<float>());
  }
  NDArray vjp(const Backward& b) const {
    return b.index() == 0 ? convolve_transposed(b.input(1), b.grad(), sliding, groups)
                          : convolve(b.input(0), b.grad(), {}, sliding, groups);
  }
  Form form(ArraySpan) const { return {Form::Kind::kStrided}; }
  Dims attributes() const { return sliding.attributes(); }
};

}  // namespace

NDArray convolve(const NDArray& x, const NDArray& weights, const NDArray& bias,
                 const Sliding& sliding, int64_t groups) {
  const NDArray inputs[] = {x, weights, bias};
  return apply(Convolve{sliding, groups}, {inputs, bias ? 3U : 2U});
}

NDArray convolve_transposed(const NDArray& y, const NDArray& weights, const Sliding& sliding,
                            int64_t groups) {
  return apply(ConvolveTransposed{sliding, groups}, {y, weights});
}

NDArray correlate(const NDArray& x, const NDArray& y, const Sliding& sliding, int64_t groups) {
  return apply(Correlate{sliding, groups}, {x, y});
}

}  // namespace nd
