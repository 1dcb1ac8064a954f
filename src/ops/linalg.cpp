#include "ops/families.h"
#include "primitives/linalg/lu.h"
#include "primitives/linalg/matmul.h"

namespace nd {
namespace {

constexpr Op kOps[] = {
    {"matmul(a: array, b: array) -> y: promote(a, b)",
     "The matrix product. Leading axes broadcast; a vector is a row on the left and a column on "
     "the right.",
     bind<matmul>, kMethod | kDirectOut, "mmul"},
    {"linalg.lu(a: array, *, indexDtype: dtype = int32, allowSingular: bool = false) "
     "-> lu: a, p: indexDtype",
     "LU factorisation with partial pivoting: U on and above the diagonal, L below it, and row i "
     "of L·U is row p[i] of a.",
     bind<lu>, kNoGradient, "", R"({"inputs":["a"],"iArgs":["indexDtype"]})"},
};

}  // namespace

std::span<const Op> linalg_ops() { return kOps; }

}  // namespace nd
