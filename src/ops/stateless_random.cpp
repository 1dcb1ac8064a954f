#include "core/error.h"
#include "ops/families.h"
#include "primitives/random/classes.h"
#include "primitives/random/continuous.h"
#include "primitives/random/counts.h"
#include "primitives/random/integers.h"
#include "primitives/random/resolution.h"
#include "primitives/random/shuffle.h"
#include "primitives/random/stateless.h"

namespace nd {
namespace {

/// Runs a sampler with the stream that the last four parameters name, in the place of the first.
void run_stateless(OpFunction sampler, const Arguments& arguments, Arrays& results) {
  constexpr int64_t kPhilox = 1;
  constexpr int64_t kAutomatic = 3;
  const size_t seed = arguments.values().size() - 4;
  const int64_t algorithm = arguments.integer(seed + 3);
  if (algorithm != kPhilox && algorithm != kAutomatic && algorithm != kUnknown) {
    fail(ErrorCode::kArgument, "expected alg 1 (Philox) or 3 (automatic), got ", algorithm);
  }
  std::vector<Value> values(arguments.values().begin(), arguments.values().end());
  values[seed] =
      stateless_stream(arguments.array(seed), arguments.array(seed + 1), arguments.array(seed + 2));
  sampler(Arguments(arguments.schema(), values), results);
}

template <auto kSampler>
void stateless_op(const Arguments& arguments, Arrays& results) {
  run_stateless(bind<kSampler>, arguments, results);
}

/// The sampler's last parameter is its stream.
template <auto kSampler>
constexpr Binding stateless{stateless_op<kSampler>,
                            bind<kSampler>.parameters.first(bind<kSampler>.parameters.size() - 1),
                            4};

/// What is left of a result's whole shape without the parameter's, with which it must end.
Shape leading_shape(const Shape& whole, const Shape& parameter) {
  const size_t leading = whole.size() - parameter.size();
  if (whole.size() < parameter.size() || !shapes_agree(whole.from(leading), parameter)) {
    fail(ErrorCode::kShape, "expected a shape that ends with the parameter's, ", parameter,
         ", got ", whole);
  }
  return whole.first(leading);
}

NDArray poisson_of_shape(const Shape& shape, const NDArray& rate, DType dtype, bool whole_shape,
                         bool validate, RandomStream& stream) {
  return poisson(whole_shape ? leading_shape(shape, rate.shape()) : shape, rate, dtype, validate,
                 stream);
}

NDArray gamma_of_shape(const Shape& shape, const NDArray& alpha, const NDArray& scale, DType dtype,
                       bool whole_shape, bool validate, RandomStream& stream) {
  if (validate) require_resolution(Distribution::kGamma, alpha, scale, dtype);
  const Shape both = broadcast_shapes(alpha.shape(), scale.shape());
  return sample_gamma(whole_shape ? leading_shape(shape, both) : shape, alpha, scale, dtype,
                      stream);
}

// A macro, since it is joined to each signature's text.
#define ND_START "seed: indices?, key: indices?, counter: indices?, alg: size = 1"

constexpr Op kOps[] = {
    {"random.statelessUniform(shape: shape, low: array = 0, high: array = 1, *, dtype: dtype = "
     "float32, validate: bool = true, " ND_START ") -> samples: dtype",
     "uniform as TensorFlow's stateless op gives it, for a seed pair or a key and counter.",
     stateless<validated<uniform, Distribution::kUniform>>, kDirectOut},
    {"random.statelessNormal(shape: shape, fixed mean: array = 0, std: array = 1, *, "
     "dtype: dtype = float32, validate: bool = true, " ND_START ") -> samples: dtype",
     "normal as TensorFlow's stateless op gives it.",
     stateless<validated<normal, Distribution::kNormal>>, kDirectOut},
    {"random.statelessTruncatedNormal(shape: shape, fixed mean: array = 0, std: array = 1, *, "
     "dtype: dtype = float32, validate: bool = true, " ND_START ") -> samples: dtype",
     "truncatedNormal as TensorFlow's stateless op gives it.",
     stateless<validated<truncated_normal, Distribution::kTruncatedNormal>>, kDirectOut},
    {"random.statelessIntegers(shape: shape, low: indices, high: indices?, *, endpoint: bool = "
     "false, dtype: dtype = int32, " ND_START ") -> samples: dtype",
     "integers as TensorFlow's stateless op gives them.", stateless<integers>, kDirectOut},
    {"random.statelessBits(shape: shape, *, dtype: dtype = int32, " ND_START ") -> samples: dtype",
     "Integers over the dtype's whole range, as TensorFlow's stateless FullInt op gives them.",
     stateless<random_bits>, kDirectOut},
    {"random.statelessPoisson(shape: shape, rate: array, *, dtype: dtype = float32, wholeShape: "
     "bool = false, validate: bool = true, " ND_START ") -> samples: dtype",
     "poisson as TensorFlow's stateless op gives it. With wholeShape, shape includes the rate's.",
     stateless<poisson_of_shape>, kDirectOut},
    {"random.statelessGamma(shape: shape, alpha: array, scale: array = 1, *, dtype: dtype = "
     "float32, wholeShape: bool = false, validate: bool = true, " ND_START ") -> samples: dtype",
     "gamma as TensorFlow's stateless op gives it. With wholeShape, shape includes the "
     "parameters'.",
     stateless<gamma_of_shape>},
    {"random.statelessCategorical(shape: shape, logits: array, *, dtype: dtype = int32, "
     "batchFirst: bool = false, validate: bool = true, " ND_START ") -> classes: dtype",
     "categorical as TensorFlow's stateless op gives it.", stateless<categorical>},
    {"random.statelessShuffle(x: array, *, " ND_START ") -> shuffled: x",
     "shuffle as TensorFlow's stateless op gives it.", stateless<shuffle>},
    {"random.statelessKeyCounter(seed: indices) -> key: uint64, counter: uint64",
     "The key and counter at which a stateless sampler starts for a seed pair.",
     bind<key_and_counter>},
};

#undef ND_START

}  // namespace

std::span<const Op> stateless_random_ops() { return kOps; }

}  // namespace nd
