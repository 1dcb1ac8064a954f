#pragma once

#include "array/primitive.h"

namespace nd {

/// Overwrites the target with the source, broadcast, as a user asks. They may overlap.
void assign(const NDArray& target, const NDArray& source);

/// Whether it is assign's, whose inputs are the target and the source.
bool is_assignment(const Primitive& primitive);

/// A step that overwrites its first input with the result of an owned primitive.
Primitive in_place(const Primitive& primitive);

}  // namespace nd
