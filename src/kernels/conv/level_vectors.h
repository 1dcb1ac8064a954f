#pragma once

#include "kernels/conv/levels.h"
#include "kernels/narrow/panels.h"

// Between vectors of levels and wider ones.
namespace nd::kernels::narrow {

using Ints = Vector<int32_t>;
using Levels = Vector<uint8_t>;

/// Eight levels, in the lower half.
[[gnu::always_inline]] inline Levels load_half(const uint8_t* source) {
  return bits_as<Levels>(Vector<uint64_t>{load_as<uint64_t>(source), 0});
}

[[gnu::always_inline]] inline Levels zip_low(Levels a, Levels b) {
  return __builtin_shufflevector(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
}

[[gnu::always_inline]] inline Levels zip_high(Levels a, Levels b) {
  return __builtin_shufflevector(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15,
                                 31);
}

/// Rounds floats to levels.
class Rounder {
 public:
  explicit Rounder(LevelFormat format)
      : least_(Ints{} + (kMagicBits + format.low - format.zero)),
        origin_(Ints{} + (kMagicBits - format.zero)),
        magic_(Floats{} + bits_as<float>(kMagicBits)),
        high_(Levels{} + format.high),
        flip_(Levels{} + format.flip) {}

  [[gnu::always_inline]] Levels operator()(Floats a, Floats b, Floats c, Floats d) const {
    const auto whole = [&](Floats x) {
      return __builtin_elementwise_max(bits_as<Ints>(x + magic_), least_) - origin_;
    };
#ifdef __wasm_simd128__
    const Levels levels = __builtin_wasm_narrow_u_i8x16_i16x8(
        __builtin_wasm_narrow_s_i16x8_i32x4(whole(a), whole(b)),
        __builtin_wasm_narrow_s_i16x8_i32x4(whole(c), whole(d)));
#else
    const Ints wide[] = {whole(a), whole(b), whole(c), whole(d)};
    Levels levels = {};
    for (int i = 0; i < 16; ++i) levels[i] = std::min<int32_t>(255, +wide[i / 4][i % 4]);
#endif
    return __builtin_elementwise_min(levels, high_) ^ flip_;
  }

 private:
  /// Of 1.5 · 2²³. Adding that leaves the nearest integer in a float's low bits, and larger
  /// floats stay in order.
  static constexpr int32_t kMagicBits = 0x4B400000;

  Ints least_;
  Ints origin_;
  Floats magic_;
  Levels high_;
  Levels flip_;
};

}  // namespace nd::kernels::narrow
