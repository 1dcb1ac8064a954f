#include <array>

#include "kernels/conv/level_vectors.h"
#include "kernels/parallel.h"

namespace nd::kernels {
namespace {

using namespace narrow;

constexpr size_t kRun = sizeof(Levels);

/// For whole vectors, from `first` to `end`.
[[gnu::noinline]] void add_runs(size_t first, size_t end, const ScaledLevels (&sides)[3]) {
  const auto [a, b, y] = sides;
  const Rounder round(y.format);
#pragma clang loop unroll(disable)
  for (size_t i = first; i < end; i += kRun) {
    const auto reals = [&](const ScaledLevels& x) {
      const Levels levels = load_as<Levels>(x.data + i) ^ x.format.flip;
      const auto steps = __builtin_convertvector(levels, Vector<int16_t, kRun>) -
                         static_cast<int16_t>(x.format.zero);
      return __builtin_convertvector(__builtin_convertvector(steps, Vector<int32_t, kRun>),
                                     Vector<float, kRun>) *
             x.scale;
    };
    const auto sums = bits_as<std::array<Floats, 4>>((reals(a) + reals(b)) / y.scale);
    store_as(y.data + i, round(sums[0], sums[1], sums[2], sums[3]));
  }
}

}  // namespace

void add_levels(size_t count, const ScaledLevels& a, const ScaledLevels& b, const ScaledLevels& y) {
  ScaledLevels sides[] = {a, b, y};
  const size_t whole = count / kRun * kRun;
  split(whole, kRun, 2, [&](size_t first, size_t size) { add_runs(first, first + size, sides); });
  uint8_t rest[3][kRun] = {};
  for (size_t i = 0; i < 2; ++i) std::memcpy(rest[i], sides[i].data + whole, count - whole);
  for (size_t i = 0; i < 3; ++i) sides[i].data = rest[i];
  add_runs(0, kRun, sides);
  std::memcpy(y.data + whole, rest[2], count - whole);
}

}  // namespace nd::kernels
