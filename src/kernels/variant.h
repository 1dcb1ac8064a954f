#pragma once

namespace nd::kernels {

/// Whether this is the build with relaxed SIMD's multiply-add.
bool is_relaxed();

}  // namespace nd::kernels
