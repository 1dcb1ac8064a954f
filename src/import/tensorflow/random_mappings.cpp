#include "import/tensorflow/translation.h"

// A sampler comes in up to three forms, which differ only in where their stream starts.
namespace nd::tensorflow {
namespace {

using Translate = NamedArguments (*)(const Translation&);

template <Translate kSampler>
NamedArguments stateful(const Translation& t) {
  NamedArguments arguments = kSampler(t);
  arguments.emplace_back("stream", t.stream());
  return arguments;
}

/// Passes on the inputs from `first` under these names, and the others to the sampler.
NamedArguments stateless(Translation t, Translate sampler, size_t first,
                         std::initializer_list<std::string_view> names) {
  NamedArguments start;
  for (const std::string_view name : names) {
    start.emplace_back(name, t.inputs[first]);
    t.inputs.erase(t.inputs.begin() + first);
  }
  for (Named& named : sampler(t)) start.push_back(std::move(named));
  return start;
}

template <Translate kSampler, size_t kSeedInput = 1>
NamedArguments seeded(const Translation& t) {
  return stateless(t, kSampler, kSeedInput, {"seed"});
}

template <Translate kSampler>
NamedArguments keyed(const Translation& t) {
  return stateless(t, kSampler, 1, {"key", "counter", "alg"});
}

/// The shape, and the dtype in an attribute that TensorFlow may leave out if it is `usual`.
NamedArguments shaped(const Translation& t, std::string_view attribute, DType usual) {
  return {{"shape", t.input_with_rank(0, 1)}, {"dtype", t.node.dtype(attribute).value_or(usual)}};
}

NamedArguments with(NamedArguments arguments, std::initializer_list<Named> more) {
  for (const Named& named : more) arguments.push_back(named);
  return arguments;
}

NamedArguments floats(const Translation& t) { return shaped(t, "dtype", DType::kFloat32); }

NamedArguments bits(const Translation& t) { return shaped(t, "dtype", DType::kUInt64); }

NamedArguments integers(const Translation& t) {
  return with(shaped(t, t.node.dtype("Tout") ? "Tout" : "dtype", DType::kInt32),
              {{"low", t.input_with_rank(1, 0)}, {"high", t.input_with_rank(2, 0)}});
}

NamedArguments poisson(const Translation& t) {
  return with(shaped(t, "dtype", DType::kInt64), {{"rate", t.inputs[1]}, {"validate", false}});
}

NamedArguments whole_poisson(const Translation& t) {
  return with(poisson(t), {{"wholeShape", true}});
}

NamedArguments gamma(const Translation& t) {
  return with(shaped(t, "T", DType::kFloat32), {{"alpha", t.inputs[1]}});
}

NamedArguments whole_gamma(const Translation& t) {
  return with(floats(t), {{"alpha", t.inputs[1]}, {"wholeShape", true}});
}

NamedArguments multinomial(const Translation& t) {
  return {{"logits", t.input_with_rank(0, 2)},
          {"shape", t.input_with_rank(1, 0)},
          {"dtype", t.node.dtype("output_dtype").value_or(DType::kInt64)},
          {"batchFirst", true},
          {"validate", false}};
}

NamedArguments shuffle(const Translation& t) { return {{"x", t.inputs[0]}}; }

NamedArguments key_and_counter(const Translation& t) { return {{"seed", t.inputs[0]}}; }

constexpr Mapping kMappings[] = {
    {"Multinomial", "categorical", 2, stateful<multinomial>},
    {"RandomGamma", "gamma", 2, stateful<gamma>},
    {"RandomPoisson", "random_poisson", 2, stateful<poisson>},
    {"RandomPoissonV2", "random_poisson", 2, stateful<poisson>},
    {"RandomShuffle", "shuffle", 1, stateful<shuffle>},
    {"RandomStandardNormal", "normal", 1, stateful<floats>},
    {"RandomUniform", "uniform", 1, stateful<floats>},
    {"RandomUniformInt", "integers", 3, stateful<integers>},
    {"StatelessMultinomial", "stateless_categorical", 3, seeded<multinomial, 2>},
    {"StatelessRandomGammaV2", "stateless_gamma", 3, seeded<whole_gamma>},
    {"StatelessRandomGammaV3", "stateless_gamma", 5, keyed<whole_gamma>},
    {"StatelessRandomGetKeyCounter", "stateless_key_counter", 1, key_and_counter},
    {"StatelessRandomNormal", "stateless_normal", 2, seeded<floats>},
    {"StatelessRandomNormalV2", "stateless_normal", 4, keyed<floats>},
    {"StatelessRandomPoisson", "stateless_poisson", 3, seeded<whole_poisson>},
    {"StatelessRandomUniform", "stateless_uniform", 2, seeded<floats>},
    {"StatelessRandomUniformFullInt", "stateless_bits", 2, seeded<bits>},
    {"StatelessRandomUniformFullIntV2", "stateless_bits", 4, keyed<bits>},
    {"StatelessRandomUniformInt", "stateless_integers", 4, seeded<integers>},
    {"StatelessRandomUniformIntV2", "stateless_integers", 6, keyed<integers>},
    {"StatelessRandomUniformV2", "stateless_uniform", 4, keyed<floats>},
    {"StatelessShuffle", "stateless_shuffle", 4, keyed<shuffle>},
    {"StatelessTruncatedNormal", "stateless_truncated_normal", 2, seeded<floats>},
    {"StatelessTruncatedNormalV2", "stateless_truncated_normal", 4, keyed<floats>},
    {"TruncatedNormal", "truncated_normal", 1, stateful<floats>},
};

}  // namespace

std::span<const Mapping> random_mappings() { return kMappings; }

}  // namespace nd::tensorflow
