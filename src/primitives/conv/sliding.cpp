#include "primitives/conv/sliding.h"

#include <cstring>

#include "array/elements.h"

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

Dims Sliding::save(int64_t extra) const {
  Dims saved;
  for (const auto& [list, field] : kFields) {
    for (int64_t value : this->*list) saved.push_back(value);
  }
  saved.push_back(extra);
  return saved;
}

Sliding Sliding::restore(const Dims& saved) {
  const size_t rank = saved.size() / std::size(kFields);
  Sliding sliding;
  const int64_t* next = saved.begin();
  for (const auto& [list, field] : kFields) {
    sliding.*list = Dims(next, next + rank);
    next += rank;
  }
  return sliding;
}

kernels::Window Sliding::window(int64_t batch) const {
  kernels::Window window{{{.input = batch, .output = batch}}};
  WindowAxis* const spatial = std::end(window.axes) - size.size();
  for (const auto& [list, field] : kFields) {
    for (size_t axis = 0; axis < size.size(); ++axis) spatial[axis].*field = (this->*list)[axis];
  }
  return window;
}

void clear(const NDArray& x) { std::memset(x.data(), 0, x.size() * size_of(x.dtype())); }

void fill_with_sums(const NDArray& out, bool are_long, FunctionRef<void(const NDArray&)> fill) {
  if (!are_long || out.dtype() == DType::kFloat64) return fill(out);
  const NDArray wide = NDArray::empty(DType::kFloat64, out.shape());
  fill(wide);
  write_elements(wide, out);
}

}  // namespace nd
