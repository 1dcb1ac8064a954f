#include "ops/nd4j/row.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/trigonometric.h"

namespace nd::nd4j {
namespace {

constexpr Row kRows[] = {
    {"add", add},
    {"subtract", subtract},
    {"multiply", multiply},
    {"tanh", tanh, kFloats},
};

}  // namespace

Rows elementwise_rows() { return kRows; }

}  // namespace nd::nd4j
