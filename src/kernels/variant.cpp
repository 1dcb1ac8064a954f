#include "kernels/variant.h"

namespace nd::kernels {

bool is_relaxed() {
#ifdef __wasm_relaxed_simd__
  return true;
#else
  return false;
#endif
}

}  // namespace nd::kernels
