#include "primitives/index/gradients.h"

#include "core/error.h"
#include "primitives/index/gather.h"

namespace nd {
namespace {

Selection selection_of(const Backward& b) {
  return {b.input(1), static_cast<size_t>(b.saved()[0]), static_cast<size_t>(b.saved()[1])};
}

}  // namespace

NDArray gather_gradient(const Backward& b) {
  return scatter_add(b.input().shape(), selection_of(b), b.grad());
}

NDArray scatter_add_gradient(const Backward& b) { return gather(b.grad(), selection_of(b)); }

NDArray scatter_gradient(const Backward& b) {
  if (static_cast<Combine>(b.saved()[2]) != Combine::kAdd) {
    fail(ErrorCode::kUnsupported, "only a scatter that adds has a gradient");
  }
  return b.index() == 0 ? b.grad() : scatter_add_gradient(b);
}

}  // namespace nd
