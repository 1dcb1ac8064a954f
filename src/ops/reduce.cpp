#include "primitives/reduce/reduce.h"

#include "ops/families.h"

namespace nd {
namespace {

constexpr Op kOps[] = {
    {"sum(x: array, axis: ints?, *, keepdims: bool = false) -> y: accumulate(x)",
     "The pairwise sum over the axes, or over all.", bind<sum>, kMethod, "reduce_sum"},
};

}  // namespace

std::span<const Op> reduce_ops() { return kOps; }

}  // namespace nd
