#include "ops/families.h"
#include "primitives/random/counts.h"

namespace nd {
namespace {

constexpr Op kOps[] = {
    {"random.bernoulli(shape: shape, p: array, *, dtype: dtype = float32, stream: stream) "
     "-> samples: dtype",
     "1 with probability p, otherwise 0.", bind<bernoulli>, kDirectOut,
     "=random_bernoulli bernoulli",
     R"({"inputs":["shape","p"],"iArgs":["seeds"],"tArgs":["p"],"dArgs":["dtype"],)"
     R"("dtypeFromOutput":true})"},
    {"random.poisson(shape: shape, rate: array, *, dtype: dtype = float32, validate: bool = true, "
     "stream: stream) -> samples: dtype",
     "Poisson counts. Without validate, a negative rate gives 0 and NaN gives NaN.", bind<poisson>,
     kDirectOut, "=random_poisson poisson",
     R"({"inputs":["shape","rate"],"iArgs":["seeds"],"dArgs":["dtype"],)"
     R"("defaults":{"seeds":[0,0],"validate":false}})"},
};

}  // namespace

std::span<const Op> random_ops() { return kOps; }

}  // namespace nd
