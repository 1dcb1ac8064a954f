#include "kernels/elementwise/batched.h"

#include <cstring>

namespace nd::kernels {

void finish_tail(Loop loop, const void* const* inputs, size_t arity, void* output, size_t done,
                 size_t count, size_t width) {
  constexpr size_t kVectorBytes = sizeof(Batch<float>);
  const size_t offset = done * width;
  const size_t size = (count - done) * width;
  alignas(kVectorBytes) std::byte padded[2][kVectorBytes] = {};
  for (size_t i = 0; i < arity; ++i) {
    std::memcpy(padded[i], static_cast<const std::byte*>(inputs[i]) + offset, size);
  }
  const void* const copies[] = {padded[0], padded[1]};
  loop(copies, padded[0], kVectorBytes / width);
  std::memcpy(static_cast<std::byte*>(output) + offset, padded[0], size);
}

}  // namespace nd::kernels
