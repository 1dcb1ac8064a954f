#pragma once

namespace nd::kernels {

/// Calls off the job of a split() that will never return, and waits for the parts in progress.
void reset_split();

}  // namespace nd::kernels
