#pragma once

#include "ops/nn/window.h"

// As the public ops, in the window's layout. x has two axes more than the window.
namespace nd {

NDArray max_pooling(const NDArray& x, const Window& window);
NDArray average_pooling(const NDArray& x, const Window& window, bool counts_padding);

}  // namespace nd
