#include "ops/nd4j/windows.h"

#include "array/apply.h"
#include "ops/checks.h"
#include "ops/nd4j/choice.h"
#include "primitives/shape/views.h"

namespace nd::nd4j {

WindowArguments::WindowArguments(OpCall& call, size_t rank, bool has_causal)
    : window{.size = call.ints(0, rank),
             .stride = call.ints(rank, rank),
             .dilation = call.ints(3 * rank, rank),
             .before = call.ints(2 * rank, rank)},
      mode(choice<Mode>("a padding mode", call.i(4 * rank), 3)) {
  if (mode == Mode::kCausal && !has_causal) mode = Mode::kSame;
  window.padding = mode == Mode::kValid ? Window::Padding::kExplicit : Window::Padding::kSame;
  window.after = window.before;
}

NDArray WindowArguments::images(OpCall& call, size_t layout_argument) {
  if (choice("a data format", call.i(layout_argument, 0), 2) == 0) {
    layout = ImageLayout::kChannelsFirst;
  }
  require_images(call[0], window.rank());
  return to_channels_last(call[0], layout);
}

NDArray WindowArguments::fit(const NDArray& x) {
  if (mode == Mode::kValid || inferring()) return x;
  const Sliding same = window.over(spatial_sizes_of(x.shape()));
  if (same.input.contains(0)) return x;
  window.padding = Window::Padding::kExplicit;
  NDArray kept = x;
  for (size_t axis = 0; axis < window.rank(); ++axis) {
    const int64_t reach = (same.size[axis] - 1) * same.dilation[axis];
    const int64_t total =
        (same.output[axis] - 1) * same.stride[axis] + reach + 1 - same.input[axis];
    const int64_t before = mode == Mode::kCausal ? reach : total / 2;
    window.before[axis] = std::max<int64_t>(before, 0);
    window.after[axis] = std::max<int64_t>(total - before, 0);
    if (before < 0) kept = narrow(kept, axis + 1, -before, same.input[axis] + before);
  }
  return kept;
}

void require_images(const NDArray& x, size_t rank) { require_rank_of("the input", x, rank + 2); }

}  // namespace nd::nd4j
