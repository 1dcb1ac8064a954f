#include "primitives/conv/pool.h"

#include "array/apply.h"
#include "array/elements.h"
#include "kernels/conv/pool.h"
#include "kernels/linalg/long_sum.h"
#include "primitives/batch.h"
#include "primitives/index/gather.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

template <class T, class Out = T>
using Kernel = void (*)(const kernels::Pooling&, const T*, Out*);

template <class Narrow, class Wide>
void run(Kernel<float, Narrow> narrow, Kernel<double, Wide> wide, const NDArray& x,
         const NDArray& out, const Sliding& sliding, bool counts_padding = false) {
  const NDArray image = packed(x);
  const kernels::Pooling pooling{sliding.window(x.dim(0)), static_cast<size_t>(x.dim(-1)),
                                 counts_padding};
  if (x.dtype() == DType::kFloat64) return wide(pooling, image.data<double>(), out.data<Wide>());
  narrow(pooling, image.data<float>(), out.data<Narrow>());
}

Shape with_spatial(const NDArray& x, const Dims& spatial) {
  return image_shape(x.dim(0), spatial, x.dim(-1));
}

/// Whether so many windows overlap along an axis that float32 could not add up their shares.
bool has_long_sums(const Sliding& sliding) {
  for (size_t axis = 0; axis < sliding.size.size(); ++axis) {
    const int64_t span = (sliding.size[axis] - 1) * sliding.dilation[axis] + 1;
    const int64_t overlap =
        std::min({sliding.size[axis], span / sliding.stride[axis], sliding.output[axis]});
    if (std::cmp_greater(overlap, kernels::LongSum::kRun)) return true;
  }
  return false;
}

struct MaxPool {
  static constexpr Traits traits{"max_pool"};
  Sliding sliding;

  Type infer(ArraySpan inputs) const {
    return {inputs[0].dtype(), with_spatial(inputs[0], sliding.output)};
  }
  void eval(ArraySpan inputs, const NDArray& out) const {
    run(kernels::pool_maxima<float>, kernels::pool_maxima<double>, inputs[0], out, sliding);
  }
  NDArray vjp(const Backward& b) const {
    if (b.grad().size() == 0) return {};
    const NDArray& x = b.input();
    const NDArray positions = ravel(max_positions(x, sliding));
    const Shape flat{x.size()};
    return reshape(scatter_add(flat, select_slices(flat, positions, 0), ravel(b.grad())),
                   x.shape());
  }
  NDArray batch(const Batch& batch) const { return batch_of_images(*this, batch); }
  Form form(ArraySpan inputs) const {
    return layer_form(Form::Layer::kMaximum, sliding, inputs[0]);
  }
  Dims attributes() const { return sliding.attributes(); }
};

struct MaxPositions {
  static constexpr Traits traits{"max_positions"};
  Sliding sliding;

  Type infer(ArraySpan inputs) const {
    return {DType::kInt32, with_spatial(inputs[0], sliding.output)};
  }
  void eval(ArraySpan inputs, const NDArray& out) const {
    run(kernels::locate_maxima<float>, kernels::locate_maxima<double>, inputs[0], out, sliding);
  }
  Dims attributes() const { return sliding.attributes(); }
};

/// The averages, or their transpose, which shares each value out over its window.
struct AveragePool {
  static constexpr Traits traits{"average_pool"};
  Sliding sliding;
  bool counts_padding;
  bool is_transposed;

  Type infer(ArraySpan inputs) const {
    return {inputs[0].dtype(),
            with_spatial(inputs[0], is_transposed ? sliding.input : sliding.output)};
  }
  void eval(ArraySpan inputs, const NDArray& out) const {
    if (!is_transposed) {
      return run(kernels::pool_averages<float>, kernels::pool_averages<double>, inputs[0], out,
                 sliding, counts_padding);
    }
    fill_with_sums(out, has_long_sums(sliding), [&](const NDArray& sums) {
      clear(sums);
      run(kernels::average_gradient<float>, kernels::average_gradient<double>,
          packed(inputs[0], sums.dtype()), sums, sliding, counts_padding);
    });
  }
  NDArray vjp(const Backward& b) const {
    if (b.grad().size() == 0) return {};
    return apply(AveragePool{sliding, counts_padding, !is_transposed}, {b.grad()});
  }
  NDArray batch(const Batch& batch) const { return batch_of_images(*this, batch); }
  Form form(ArraySpan) const { return {Form::Kind::kStrided}; }
  Dims attributes() const {
    return sliding.attributes() + integers_of(counts_padding, is_transposed);
  }
};

}  // namespace

NDArray max_pool(const NDArray& x, const Sliding& sliding) { return apply(MaxPool{sliding}, {x}); }

NDArray max_positions(const NDArray& x, const Sliding& sliding) {
  return apply(MaxPositions{sliding}, {x});
}

NDArray average_pool(const NDArray& x, const Sliding& sliding, bool counts_padding) {
  return apply(AveragePool{sliding, counts_padding, false}, {x});
}

}  // namespace nd
