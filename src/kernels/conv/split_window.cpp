#include "kernels/conv/split_window.h"

#include "kernels/parallel.h"

namespace nd::kernels {

void split_window(const Window& window, double cycles_per_pixel,
                  FunctionRef<void(const Window&, size_t, size_t)> task) {
  const auto images = static_cast<size_t>(window.axes[0].output);
  const size_t inputs = window.product(&WindowAxis::input) / images;
  const size_t outputs = window.product(&WindowAxis::output) / images;
  const double cycles = cycles_per_pixel * outputs;
  size_t axis = 1;
  while (axis + 1 < Window::kAxes && window.axes[axis].output == 1) ++axis;
  const auto rows = static_cast<size_t>(window.axes[axis].output);
  split_batch(images, cycles, [&](size_t first, size_t count) {
    const size_t together = thread_count() == 1 || cycles == 0 ? count : 1;
    for (size_t image = first; image < first + count; image += together) {
      split(rows, 1, cycles / rows, [&](size_t row, size_t height) {
        Window part = window;
        part.axes[0].input = part.axes[0].output = static_cast<int64_t>(together);
        part.axes[axis].before -= static_cast<int64_t>(row) * part.axes[axis].stride;
        part.axes[axis].output = static_cast<int64_t>(height);
        task(part, image * inputs, image * outputs + row * (outputs / rows));
      });
    }
  });
}

}  // namespace nd::kernels
