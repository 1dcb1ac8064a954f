#pragma once

#include "ops/nd4j/op_call.h"
#include "primitives/reduce/axes.h"

// ND4J's habits with operands, which several families share.
namespace nd::nd4j {

/// The dtype in which ND4J computes a float result from this one.
constexpr DType float_or_default(DType dtype) { return is_float(dtype) ? dtype : DType::kFloat32; }

/// The first input in that dtype, which the result also has.
NDArray first_as_floats(OpCall& c);

/// The axes in that input, or else in the iArgs from `first` on. An empty input means none,
/// but no iArgs mean all.
Axes axes_of(OpCall& c, size_t input, size_t first = 0);

/// An operand in the first input's dtype: that input, or else that tArg.
NDArray operand_of(OpCall& c, size_t input, size_t t_arg);

/// The input as integers. ND4J takes floats for indices too, and drops their fractions.
NDArray indices_in(OpCall& c, size_t input);

/// The inputs from `first` on, after refusing any of another dtype or shape than the first one's.
Arrays alike_inputs(OpCall& c, size_t first = 0);
void require_same_dtype(ArraySpan arrays);

/// Integers round towards zero, and may not be divided by 0.
NDArray quotient(const NDArray& a, const NDArray& b);

/// Where x meets the condition in the tArgs: the value to compare with comes first, and the
/// tolerance and ND4J's number for the condition are at `tolerance` and after it.
NDArray meets_condition(OpCall& c, const NDArray& x, size_t tolerance = 1);

/// Whether an order is 'f', and not 'c'. ND4J gives it as a character's code, or as minus that.
bool is_fortran_order(int64_t code);

}  // namespace nd::nd4j
