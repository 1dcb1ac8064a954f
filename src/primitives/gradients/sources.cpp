#include "primitives/gradients/sources.h"

#include "kernels/index/positions.h"

namespace nd {

Sources Sources::in_order(const TapeEntry& entry, size_t output) {
  return {{entry.outputs[output].size()}, {1}};
}

bool Sources::keeps_order() const {
  return !table && offset == 0 && strides == contiguous_strides(shape);
}

NDArray Sources::locate(const NDArray& positions) const {
  if (positions && keeps_order()) return positions;
  const NDArray result =
      NDArray::empty(DType::kUInt32, {positions ? positions.size() : element_count(shape)});
  kernels::map_positions(positions ? positions.data<uint32_t>() : nullptr, result.size(),
                         {shape, strides, offset, table ? table.data<uint32_t>() : nullptr},
                         result.data<uint32_t>());
  return result;
}

}  // namespace nd
