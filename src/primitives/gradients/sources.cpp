#include "primitives/gradients/sources.h"

#include "array/apply.h"
#include "array/elements.h"
#include "kernels/index/positions.h"

namespace nd {
namespace {

/// The inputs are the positions and the table, either of which may be null.
struct MapPositions {
  static constexpr Traits traits{"source_positions"};
  Layout layout;

  Type infer(ArraySpan inputs) const {
    return {DType::kUInt32, {inputs[0] ? inputs[0].size() : element_count(layout.shape)}};
  }
  void eval(ArraySpan inputs, const NDArray& out) const {
    const NDArray positions = inputs[0] ? packed(inputs[0]) : NDArray();
    const NDArray table = inputs[1] ? packed(inputs[1]) : NDArray();
    kernels::map_positions(
        positions ? positions.data<uint32_t>() : nullptr, out.size(),
        {layout.shape, layout.strides, layout.offset, table ? table.data<uint32_t>() : nullptr},
        out.data<uint32_t>());
  }
};

}  // namespace

Sources Sources::in_order(const Step& step, size_t output) {
  return {{step.outputs[output].size()}, {1}};
}

bool Sources::keeps_order() const {
  return !table && offset == 0 && strides == contiguous_strides(shape);
}

NDArray Sources::locate(const NDArray& positions) const {
  if (positions && keeps_order()) return positions;
  return apply(MapPositions{{shape, strides, offset}}, {positions, table});
}

}  // namespace nd
