#pragma once

#include "core/function_ref.h"
#include "kernels/conv/window.h"

namespace nd::kernels {

/// Calls `task(part, first_input_pixel, first_output_pixel)` for parts that cover the output: some
/// of the images, or if they are few, some rows of one.
void split_window(const Window& window, double cycles_per_pixel,
                  FunctionRef<void(const Window&, size_t, size_t)> task);

}  // namespace nd::kernels
