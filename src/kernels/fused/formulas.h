#pragma once

#include <cstdint>

#include "kernels/elementwise/loops.h"

namespace nd::kernels {

/// An eager loop as postfix text, which must round as the loop does.
///
/// - `a`, `b`, `c`: the operands. `0`, `1`, `I`: constants, the last being infinity.
/// - `+ - * /`; `n` negates, `|` is the magnitude, `r` the square root, `M` and `m` the larger and
///   smaller; `f`, `u`, `t`, `e` round down, up, towards zero and to even.
/// - `=`, `!`, `<`, `l`: equal, unequal, less, and less or equal, which give masks.
/// - `?`: from "x y mask", x where the mask holds, and otherwise y.
/// - `&`, `v`, `^`, `~`: on bits. `k` makes a bool operand a mask, and `K` a mask a bool result.
///
/// Null if there is none for the loop of that dtype.
const char* formula_for(Loop loop, DType dtype);

/// The SIMD opcode of one of those operators, or 0 if WebAssembly has none for the dtype.
uint32_t opcode_for(char symbol, DType dtype);

}  // namespace nd::kernels
