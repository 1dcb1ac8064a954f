#include "primitives/conv/sliding.h"

#include <cstring>

#include "array/apply.h"
#include "array/elements.h"
#include "primitives/batch.h"

namespace nd {
namespace {

using kernels::WindowAxis;

constexpr std::pair<Dims Sliding::*, int64_t WindowAxis::*> kFields[] = {
    {&Sliding::size, &WindowAxis::size},         {&Sliding::stride, &WindowAxis::stride},
    {&Sliding::dilation, &WindowAxis::dilation}, {&Sliding::before, &WindowAxis::before},
    {&Sliding::after, &WindowAxis::after},       {&Sliding::input, &WindowAxis::input},
    {&Sliding::output, &WindowAxis::output},
};

}  // namespace

kernels::Window Sliding::window(int64_t batch) const {
  kernels::Window window{{{.input = batch, .output = batch}}};
  WindowAxis* const spatial = std::end(window.axes) - size.size();
  for (const auto& [list, field] : kFields) {
    for (size_t axis = 0; axis < size.size(); ++axis) spatial[axis].*field = (this->*list)[axis];
  }
  return window;
}

Form layer_form(Form::Layer layer, const Sliding& sliding, const NDArray& x) {
  const kernels::Window window = sliding.window(x.dim(0));
  return {.kind = Form::Kind::kStrided,
          .layer = layer,
          .window = {std::begin(window.axes), std::end(window.axes)}};
}

NDArray batch_of_images(const Primitive& primitive, const Batch& batch) {
  Arrays inputs{batch.input(0)};
  for (size_t i = 1; i < batch.input_count(); ++i) {
    if (batch.varies(i)) return {};
    inputs.push_back(batch.input(i));
  }
  inputs[0] = merge_examples(inputs[0]);
  return split_examples(nd::apply(primitive, inputs), batch.input(0));
}

void clear(const NDArray& x) { std::memset(x.data(), 0, x.size() * size_of(x.dtype())); }

void fill_with_sums(const NDArray& out, bool are_long, FunctionRef<void(const NDArray&)> fill) {
  if (!are_long || out.dtype() == DType::kFloat64) return fill(out);
  const NDArray wide = NDArray::empty(DType::kFloat64, out.shape());
  fill(wide);
  write_elements(wide, out);
}

}  // namespace nd
