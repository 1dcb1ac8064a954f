#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "kernels/cast.h"
#include "kernels/random/bernoulli.h"
#include "kernels/random/poisson.h"

// What the samplers' tests share.
namespace nd::kernels {

using Values = std::vector<double>;

inline auto reader_of(const Values& parameters) {
  return [&parameters](size_t first, size_t count, double* values) {
    std::copy_n(parameters.begin() + first, count, values);
  };
}

/// Runs a sampler into exactly as many bytes as it may write, and widens the result.
template <class State>
Values draw(void (*sampler)(const State&, ReadParameters, const Draws&), const State& state,
            const Values& parameters, size_t samples, DType dtype = DType::kFloat64) {
  Values values(samples * parameters.size());
  std::vector<std::byte> bytes(values.size() * size_of(dtype));
  sampler(state, reader_of(parameters), {bytes.data(), dtype, samples, parameters.size()});
  if (!values.empty()) cast(dtype, bytes.data(), DType::kFloat64, values.data(), values.size());
  return values;
}

/// FNV-1a over whole numbers.
inline uint64_t fingerprint(const Values& values) {
  uint64_t hash = 0xCBF29CE484222325;
  for (const double value : values) hash = (hash ^ static_cast<uint64_t>(value)) * 0x100000001B3;
  return hash;
}

/// Supplies the given words, then `filler` for ever.
class InjectedWords {
 public:
  explicit InjectedWords(std::vector<uint32_t> words, uint32_t filler = 0)
      : words_(std::move(words)), filler_(filler) {}

  uint32_t operator()() const { return ++taken_ <= words_.size() ? words_[taken_ - 1] : filler_; }
  size_t taken() const { return taken_; }

 private:
  std::vector<uint32_t> words_;
  uint32_t filler_;
  mutable size_t taken_ = 0;
};

/// P(count) from the C library, in extended precision.
inline long double poisson_probability(long double count, long double rate) {
  return std::exp(count * std::log(rate) - rate - std::lgamma(count + 1));
}

}  // namespace nd::kernels
