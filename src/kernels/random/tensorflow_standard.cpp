#include "kernels/random/tensorflow_standard.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/random/frozen_lanes.h"
#include "kernels/random/frozen_math.h"

namespace nd::kernels {
namespace {

template <class T>
constexpr size_t kPerBlock = 16 / sizeof(T);

void to_uniforms(const uint32_t* words, size_t count, DType dtype, float* values) {
  const int bits = dtype == DType::kFloat16 ? 10 : dtype == DType::kBFloat16 ? 7 : 23;
  for (size_t i = 0; i < count; i += 4) {
    const Words fraction = load_lanes(words + i) << (32 - bits) >> 9;
    store_lanes(values + i, bits_as<Floats>(fraction | constant<0x3F800000U>()) - constant<1.0F>());
  }
}

void to_uniforms(const uint32_t* words, size_t count, DType, double* values) {
  for (size_t i = 0; i < count; i += 2) {
    const Words block = load_lanes(words + 2 * i);
    const auto bits = bits_as<Longs>(__builtin_shufflevector(block, block, 1, 0, 3, 2));
    const Longs one_to_two = bits << 12 >> 12 | constant<std::bit_cast<uint64_t>(1.0)>();
    store_lanes(values + i, bits_as<Doubles>(one_to_two) - constant<1.0>());
  }
}

/// For angles from 0 to 2 pi.
frozen::Direction<double> direction_on_circle(Doubles angle) {
  // pi / 2 in two parts; the first is short enough that its multiples are exact.
  constexpr double kHigh = 0x1.921fb54442d00p0;
  constexpr double kLow = 0x1.8469898cc5170p-48;
  const Doubles rounded = angle * constant<2 / std::numbers::pi>() + constant<0x1.8p52>();
  const Doubles turns = rounded - constant<0x1.8p52>();
  const auto [sine, cosine] =
      frozen::direction<double>(angle - turns * constant<kHigh>() - turns * constant<kLow>());
  const auto quadrant = bits_as<Longs>(rounded);
  const auto odd = quadrant << 63 != 0;
  const auto turned = [&](Doubles x) {
    return bits_as<Doubles>(bits_as<Longs>(x) ^ quadrant >> 1 << 63);
  };
  return {turned(odd ? cosine : sine), turned(odd ? -sine : cosine)};
}

template <class T>
void round_to(Doubles& x) {
  x = __builtin_convertvector(__builtin_convertvector(x, Vector<T, 2>), Doubles);
}

}  // namespace

// Two loops, since the processor cannot overlap turns of one with so long a chain of steps.
template <class T>
void box_muller(T* values, size_t count) {
  using Pair = Vector<T, 2>;
  const Doubles least = Doubles{} + static_cast<double>(static_cast<T>(1e-7));
  for (size_t i = 0; i < count; i += 4) {
    const Doubles uniform = __builtin_convertvector(Pair{values[i], values[i + 2]}, Doubles);
    const Doubles log = frozen::log(uniform < least ? least : uniform);
    const Pair radius = square_root(T{-2} * __builtin_convertvector(log, Pair));
    values[i] = radius[0];
    values[i + 2] = radius[1];
  }
  for (size_t i = 0; i < count; i += 4) {
    Doubles angle =
        __builtin_convertvector(Pair{values[i + 1], values[i + 3]}, Doubles) * constant<kTwoPi>();
    round_to<T>(angle);
    const auto [sine, cosine] = direction_on_circle(angle);
    const Pair radius = {values[i], values[i + 2]};
    const auto normals =
        __builtin_shufflevector(radius * __builtin_convertvector(sine, Pair),
                                radius * __builtin_convertvector(cosine, Pair), 0, 2, 1, 3);
    __builtin_memcpy(values + i, &normals, sizeof normals);
  }
}

template <class T>
void tensorflow_uniforms(const StreamChunk& chunk, DType dtype, T* values) {
  const size_t count = padded(chunk.count);
  uint32_t words[kDrawChunk * sizeof(T) / 4];
  philox_words(*chunk.tensorflow, chunk.first / kPerBlock<T>, count / kPerBlock<T>, words);
  to_uniforms(words, count, dtype, values);
}

template <class T>
void tensorflow_normals(const StreamChunk& chunk, T* values) {
  tensorflow_uniforms(chunk, DType::kFloat32, values);
  box_muller(values, padded(chunk.count));
}

// Each group of one block's worth of outputs has its own run of blocks. A round draws the next
// block of every group that is not yet full.
template <class T>
void tensorflow_truncated_normals(const StreamChunk& chunk, T* values) {
  constexpr size_t kGroup = kPerBlock<T>;
  // The next place to fill in each such group.
  uint32_t places[kDrawChunk / kGroup];
  size_t groups = padded(chunk.count) / kGroup;
  for (size_t i = 0; i < groups; ++i) places[i] = i * kGroup;
  for (uint64_t round = 0; groups > 0; ++round) {
    PhiloxBlock blocks[kDrawChunk / kGroup];
    // A double's groups are evened out, since box_muller() takes four values at once.
    const size_t drawn = groups + groups * kGroup % 4 / 2;
    for (size_t i = 0; i < drawn; ++i) {
      const uint64_t start = chunk.first + places[std::min(i, groups - 1)] / kGroup * kGroup;
      blocks[i] = philox_block(*chunk.tensorflow, 64 * start + round);
    }
    T normals[kDrawChunk];
    to_uniforms(reinterpret_cast<const uint32_t*>(blocks), drawn * kGroup, DType::kFloat32,
                normals);
    box_muller(normals, drawn * kGroup);
    size_t unfinished = 0;
    for (size_t i = 0; i < groups; ++i) {
      uint32_t place = places[i];
      const uint32_t end = (place / kGroup + 1) * kGroup;
      for (size_t j = i * kGroup; j < (i + 1) * kGroup && place < end; ++j) {
        values[place] = normals[j];
        place += std::fabs(normals[j]) < 2;
      }
      places[unfinished] = place;
      unfinished += place < end;
    }
    groups = unfinished;
  }
}

template void box_muller(double*, size_t);
template void tensorflow_uniforms(const StreamChunk&, DType, float*);
template void tensorflow_uniforms(const StreamChunk&, DType, double*);
template void tensorflow_normals(const StreamChunk&, float*);
template void tensorflow_normals(const StreamChunk&, double*);
template void tensorflow_truncated_normals(const StreamChunk&, float*);
template void tensorflow_truncated_normals(const StreamChunk&, double*);

}  // namespace nd::kernels
