#pragma once

#include "ops/registry/registry.h"

namespace nd {

/// Runs an op's function, or that function's stand-in.
using OpRunner = void (*)(const RegisteredOp& op, std::span<const Value> values, Arrays& results);

/// Runs an op under a trace or vmap. Most become their primitives. One that must read the elements
/// of its inputs becomes a single step, which calls it eagerly in each run.
void interpret_op(OpRunner runner, const RegisteredOp& op, std::span<const Value> values,
                  Arrays& results);

/// The values, with only the type of each array whose elements are not known.
std::vector<Value> known_part(std::span<const Value> values);

}  // namespace nd
