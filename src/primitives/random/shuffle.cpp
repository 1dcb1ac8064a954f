#include "primitives/random/shuffle.h"

#include "primitives/index/gather.h"
#include "primitives/random/classes.h"

namespace nd {

NDArray shuffle(const NDArray& x, RandomStream& stream) {
  if (x.ndim() > 0 && x.size() != 0) return take(x, random_order(x.dim(0), stream), 0);
  random_order(0, stream);  // the fast stream takes a step for every call
  return x;
}

}  // namespace nd
