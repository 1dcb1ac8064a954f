#include "import/tensorflow/mappings/families.h"

namespace nd::tensorflow {
namespace {

constexpr Mapping kMappings[] = {
    {"RandomUniform", "uniform(shape:1, dtype=@dtype)"},
    {"RandomStandardNormal", "normal(shape:1, dtype=@dtype)"},
    {"TruncatedNormal", "truncated_normal(shape:1, dtype=@dtype)"},
    {"RandomUniformInt", "integers(shape:1, low:0, high:0, dtype=@Tout)"},
    {"RandomPoisson RandomPoissonV2",
     "random_poisson(shape:1, rate, dtype=@dtype|int64, validate=false)"},
    {"RandomGamma", "gamma(shape:1, alpha, dtype=@T, validate=false)"},
    {"Multinomial",
     "categorical(logits:2, shape:0, dtype=@output_dtype|int64, batchFirst=true, validate=false)"},
    {"RandomShuffle", "shuffle(x)"},

    {"StatelessRandomUniform", "stateless_uniform(shape:1, seed, dtype=@dtype)"},
    {"StatelessRandomNormal", "stateless_normal(shape:1, seed, dtype=@dtype)"},
    {"StatelessTruncatedNormal", "stateless_truncated_normal(shape:1, seed, dtype=@dtype)"},
    {"StatelessRandomUniformInt", "stateless_integers(shape:1, seed, low:0, high:0, dtype=@dtype)"},
    {"StatelessRandomUniformFullInt", "stateless_bits(shape:1, seed, dtype=@dtype|uint64)"},
    {"StatelessRandomPoisson",
     "stateless_poisson(shape:1, seed, rate, dtype=@dtype|int64, wholeShape=true, validate=false)"},
    {"StatelessRandomGammaV2",
     "stateless_gamma(shape:1, seed, alpha, dtype=@dtype, wholeShape=true, "
     "validate=false)"},
    {"StatelessMultinomial",
     "stateless_categorical(logits:2, shape:0, seed, dtype=@output_dtype|int64, batchFirst=true, "
     "validate=false)"},

    {"StatelessRandomGetKeyCounter", "stateless_key_counter(seed)"},
    {"StatelessRandomUniformV2", "stateless_uniform(shape:1, key, counter, alg, dtype=@dtype)"},
    {"StatelessRandomNormalV2", "stateless_normal(shape:1, key, counter, alg, dtype=@dtype)"},
    {"StatelessTruncatedNormalV2",
     "stateless_truncated_normal(shape:1, key, counter, alg, dtype=@dtype)"},
    {"StatelessRandomUniformIntV2",
     "stateless_integers(shape:1, key, counter, alg, low:0, high:0, dtype=@dtype)"},
    {"StatelessRandomUniformFullIntV2",
     "stateless_bits(shape:1, key, counter, alg, dtype=@dtype|uint64)"},
    {"StatelessRandomGammaV3",
     "stateless_gamma(shape:1, key, counter, alg, alpha, dtype=@dtype, wholeShape=true, "
     "validate=false)"},
    {"StatelessShuffle", "stateless_shuffle(x, key, counter, alg)"},
};

}  // namespace

std::span<const Mapping> random_mappings() { return kMappings; }

}  // namespace nd::tensorflow
