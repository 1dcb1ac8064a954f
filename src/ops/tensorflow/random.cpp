// The ops with which a graph asks for its stateless generator.
#include "array/elements.h"
#include "ops/tensorflow/families.h"
#include "primitives/random/stateless.h"

namespace nd::tensorflow {
namespace {

NDArray algorithm() {
  constexpr int kPhilox = 1;
  return scalar(kPhilox, DType::kInt32);
}

Arrays key_counter_and_algorithm(const NDArray& seed) {
  Arrays results = key_and_counter(seed);
  results.push_back(algorithm());
  return results;
}

constexpr Op kOps[] = {
    {"tf.StatelessRandomGetAlg() -> alg: int32", "", bind<algorithm>},
    {"tf.StatelessRandomGetKeyCounterAlg(seed: array) -> key: uint64, counter: uint64, alg: int32",
     "", bind<key_counter_and_algorithm>},
};

}  // namespace

std::span<const Op> random_ops() { return kOps; }

}  // namespace nd::tensorflow
