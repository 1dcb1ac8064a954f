#include "kernels/fused/formulas.h"

#include <string_view>

#include "kernels/elementwise/arithmetic.h"
#include "kernels/elementwise/bits.h"
#include "kernels/elementwise/comparison.h"
#include "kernels/elementwise/rounding.h"
#include "kernels/math/elementary.h"
#include "kernels/nn/pointwise.h"

namespace nd::kernels {
namespace {

struct Formula {
  const Loops& loops;
  const char* text;
};

constexpr Formula kFormulas[] = {
    {kAdd, "ab+"},
    {kSubtract, "ab-"},
    {kMultiply, "ab*"},
    {kDivide, "ab/"},
    {kNegative, "an"},
    {kSquare, "aa*"},
    {kCube, "aa*a*"},
    {kAbs, "a|"},
    {kSign, "11na0+a0<?0a<?"},
    {kUnchanged, "a"},
    {kReciprocal, "1a/"},
    {kSqrt, "ar"},
    {kRsqrt, "1ar/"},
    {kHalfPower, "aaraIn=?|"},
    {kThreeHalvesPower, "aaaraIn=?|*|"},
    {kInverseThreeHalvesPower, "1a/aaraIn=?|/|"},
    {kMaximum, "abM"},
    {kMinimum, "abm"},
    {kClip, "abMcm"},
    {kFloor, "af"},
    {kCeil, "au"},
    {kTrunc, "at"},
    {kRint, "ae"},
    {kEqual, "ab=K"},
    {kNotEqual, "ab!K"},
    {kLess, "ab<K"},
    {kLessEqual, "ablK"},
    {kIsNaN, "aa!K"},
    {kIsInfinite, "a|I=K"},
    {kIsFinite, "a|I<K"},
    {kWhere, "bcak?"},
    {kAnd, "ab&"},
    {kOr, "abv"},
    {kXor, "ab^"},
    {kNot, "a~"},
    {kRelu, "0aa0l?"},
    {kPassWherePositive, "0ab0l?"},
    {kKeepScaled, "0ac*b0=?"},
    {kScaleAndOffset, "ab*c+"},
};

struct Operator {
  char symbol;
  uint16_t opcodes[5];  // for float32, float64, int32, int64 and bool
};

constexpr Operator kOperators[] = {
    {'+', {228, 240, 174, 206}}, {'-', {229, 241, 177, 209}}, {'*', {230, 242, 181, 213}},
    {'/', {231, 243}},           {'n', {225, 237, 161, 193}}, {'|', {224, 236, 160, 192}},
    {'r', {227, 239}},           {'M', {233, 245, 184}},      {'m', {232, 244, 182}},
    {'f', {104, 117}},           {'u', {103, 116}},           {'t', {105, 122}},
    {'e', {106, 148}},           {'=', {65, 71, 55, 214}},    {'!', {66, 72, 56, 215}},
    {'<', {67, 73, 57, 216}},    {'l', {69, 75, 61, 218}},    {'?', {82, 82, 82, 82, 82}},
    {'&', {0, 0, 78, 78, 78}},   {'v', {0, 0, 80, 80, 80}},   {'^', {0, 0, 81, 81, 81}},
    {'~', {0, 0, 77, 77, 77}},
};

bool can_write(std::string_view text, DType dtype) {
  for (char symbol : text) {
    const bool is_operator = std::string_view("abc01IkK").find(symbol) == std::string_view::npos;
    if (is_operator && opcode_for(symbol, dtype) == 0) return false;
  }
  return true;
}

}  // namespace

uint32_t opcode_for(char symbol, DType dtype) {
  constexpr DType kColumns[] = {DType::kFloat32, DType::kFloat64, DType::kInt32, DType::kInt64,
                                DType::kBool};
  for (const Operator& row : kOperators) {
    for (size_t column = 0; row.symbol == symbol && column < std::size(kColumns); ++column) {
      if (kColumns[column] == dtype) return row.opcodes[column];
    }
  }
  return 0;
}

const char* formula_for(Loop loop, DType dtype) {
  for (const Formula& formula : kFormulas) {
    if (formula.loops[dtype] == loop && can_write(formula.text, dtype)) return formula.text;
  }
  return nullptr;
}

}  // namespace nd::kernels
