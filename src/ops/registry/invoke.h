#pragma once

#include "ops/registry/registry.h"

// The ways to call an op. Each puts the op's name before the message of any error.
namespace nd {

/// Appends results that may share memory with the arguments or each other, as a graph wants them.
void run_op(const RegisteredOp& op, std::span<const Value> values, Arrays& results);

/// Appends results for a user to own: new values, and fresh contiguous arrays unless the op gives
/// views.
void call_op(const RegisteredOp& op, std::span<const Value> values, Arrays& results);

/// Writes the results into `outs`, which must match them in shape and dtype and may overlap the
/// arguments.
void call_op_into(const RegisteredOp& op, std::span<const Value> values, ArraySpan outs);

/// The results without their data, from arguments that need none.
Arrays infer_op(const RegisteredOp& op, std::span<const Value> values);

/// The results as far as the dtype rules tell them.
Arrays infer_dtypes(const RegisteredOp& op, std::span<const Value> values);

/// Needs nothing of the arrays, which may be null. Fails for a list whose length depends on them.
size_t result_count(const RegisteredOp& op, const Arguments& arguments);

}  // namespace nd
