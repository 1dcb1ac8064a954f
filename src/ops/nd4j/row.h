#pragma once

#include "ops/nd4j/op_call.h"

// ND4J's ops, with its names and meanings. Each is a row that reads ND4J's lists and calls our own
// ops; the registry knows it as "nd4j." and its name.
//
// A custom op takes the lists that libnd4j reads. A legacy op has none in ND4J, and takes these:
//
//   a scalar operand  tArgs[0], or a further input
//   axes              iArgs, or a further input. None, or 2147483647, means all of them.
//   keepDims          bArgs[0]
//   biasCorrected     bArgs[1]; true if absent
//   a condition       tArgs: compare, eps, mode. For `cas` and `car`: compare, set, eps, mode.
//   a sampler         its shape in iArgs or an input, its parameters in tArgs, its dtype in dArgs
namespace nd::nd4j {

enum RowFlag : uint16_t {
  kRandom = 1 << 0,      // it draws from OpCall::stream()
  kNeedsSizes = 1 << 1,  // inference may not pass it sizes that are unknown
  kFloats = 1 << 2,      // it refuses a first input that does not hold floats
  kGivesBool = 1 << 3,   // short for OpCall::gives()
  kGivesInt64 = 1 << 4,
  kSeeded = 1 << 5,  // its iArgs are seeds, from which a node's own stream starts
  // These let graph inference follow a shape that is only partly known.
  kMeasures = 1 << 6,      // its results are sizes of its first input
  kMoves = 1 << 7,         // integer results hold only elements of its first input, unchanged
  kJoins = 1 << 8,         // likewise, of any input
  kShapedByLast = 1 << 9,  // a last input that is a vector is the result's shape
};

struct Row {
  using One = NDArray (*)(OpCall&);
  using Many = Arrays (*)(OpCall&);
  /// A function of the one input.
  using Unary = NDArray (*)(const NDArray&);
  /// A function of the two inputs, in the first one's dtype unless it gives bool.
  using Binary = NDArray (*)(const NDArray&, const NDArray&);
  enum class Kind : uint8_t { kOne, kMany, kUnary, kBinary };

  constexpr Row(const char* name, One function, uint16_t flags = 0)
      : name(name), one(function), kind(Kind::kOne), flags(flags) {}
  constexpr Row(const char* name, Many function, uint16_t flags = 0)
      : name(name), many(function), kind(Kind::kMany), flags(flags) {}
  constexpr Row(const char* name, Unary function, uint16_t flags = 0)
      : name(name), unary(function), kind(Kind::kUnary), flags(flags) {}
  constexpr Row(const char* name, Binary function, uint16_t flags = 0)
      : name(name), binary(function), kind(Kind::kBinary), flags(flags) {}

  const char* name;
  union {
    One one;
    Many many;
    Unary unary;
    Binary binary;
  };
  Kind kind;
  uint16_t flags;
};

using Rows = std::span<const Row>;

Rows elementwise_rows();
Rows reduce_rows();
Rows shape_rows();
Rows index_rows();
Rows creation_rows();
Rows linalg_rows();

Rows activation_rows();
Rows layer_rows();
Rows convolution_rows();
Rows block_rows();
Rows recurrent_rows();
Rows loss_rows();
Rows image_rows();

}  // namespace nd::nd4j
