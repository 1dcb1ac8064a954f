#include "import/onnx/mappings/families.h"

namespace nd::onnx {
namespace {

#define ND_ALIGNED(op) "onnx._Aligned(A, B, op='" op "', broadcast=@broadcast, axis=@axis)"

constexpr Mapping kMappings[] = {
    {"Add", ND_ALIGNED("add")},
    {"Add", "add", 7},
    {"Sub", ND_ALIGNED("sub")},
    {"Sub", "subtract", 7},
    {"Mul", ND_ALIGNED("mul")},
    {"Mul", "multiply", 7},
    {"Div", ND_ALIGNED("div")},
    {"Div", "onnx.Div", 7},
    {"Pow", ND_ALIGNED("pow")},
    {"Pow", "onnx.Pow", 7},
    {"Equal", ND_ALIGNED("equal")},
    {"Equal", "equal", 7},
    {"Less", ND_ALIGNED("less")},
    {"Less", "less", 7},
    {"Greater", ND_ALIGNED("greater")},
    {"Greater", "greater", 7},
    {"And", ND_ALIGNED("and")},
    {"And", "logical_and", 7},
    {"Or", ND_ALIGNED("or")},
    {"Or", "logical_or", 7},
    {"Xor", ND_ALIGNED("xor")},
    {"Xor", "logical_xor", 7},

    {"LessOrEqual", "less_equal"},
    {"GreaterOrEqual", "greater_equal"},
    {"Not", "logical_not"},
    {"IsNaN", "isnan"},
    {"BitwiseAnd", "bitwise_and"},
    {"BitwiseOr", "bitwise_or"},
    {"BitwiseXor", "bitwise_xor"},
    {"BitwiseNot", "bitwise_not"},
    {"Where", "where"},
    {"Clip", "clip"},

    {"Abs", "abs"},
    {"Neg", "negative"},
    {"Sign", "sign"},
    {"Reciprocal", "reciprocal"},
    {"Floor", "floor"},
    {"Ceil", "ceil"},
    {"Round", "rint"},
    {"Sqrt", "sqrt"},
    {"Exp", "exp"},
    {"Log", "log"},
    {"Sigmoid", "sigmoid"},
    {"Erf", "erf"},
    {"Sin", "sin"},
    {"Cos", "cos"},
    {"Tan", "tan"},
    {"Asin", "arcsin"},
    {"Acos", "arccos"},
    {"Atan", "arctan"},
    {"Sinh", "sinh"},
    {"Cosh", "cosh"},
    {"Tanh", "tanh"},
    {"Asinh", "arcsinh"},
    {"Acosh", "arccosh"},
    {"Atanh", "arctanh"},

    // The two attributes bear only on 8-bit floats.
    {"Cast", "onnx.Cast(input, to=@to, _=@saturate, _=@round_mode)"},
    {"CastLike", "onnx.CastLike(input, target_type, _=@saturate, _=@round_mode)"},

    {"Det", "det"},
    {"Einsum", "einsum(operands, equation=@equation)"},
};

#undef ND_ALIGNED

}  // namespace

std::span<const Mapping> math_mappings() { return kMappings; }

}  // namespace nd::onnx
