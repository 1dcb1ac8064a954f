// A matrix as RGBA pixels, for `toPixels`. JavaScript has checked the arguments.
#include "kernels/image/color_map.h"

#include <emscripten/bind.h>

#include "array/elements.h"
#include "boundary.h"

namespace nd::bindings {
namespace {

/// The values are float32 or float64, and the colours up to 65,536 contiguous rows of four bytes.
Handle map_colors(Handle values, double low, double high, Handle colors) {
  const NDArray x = packed(borrow(values));
  const NDArray table = borrow(colors);
  const NDArray pixels = NDArray::empty(DType::kUInt32, x.shape());
  const auto map = [&]<class T>(const T* elements) {
    kernels::map_colors<T>({elements, static_cast<size_t>(x.size())}, low, high,
                           {table.data<uint32_t>(), static_cast<size_t>(table.dim(0))},
                           pixels.data<uint32_t>());
  };
  x.dtype() == DType::kFloat32 ? map(x.data<float>()) : map(x.data<double>());
  check_room_for_handles(1);
  return give_away(pixels);
}

}  // namespace

EMSCRIPTEN_BINDINGS(color_map) { emscripten::function("mapColors", guarded<map_colors>); }

}  // namespace nd::bindings
