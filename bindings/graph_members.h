#pragma once

#include "members.h"

namespace nd::bindings {

/// The constructor and the public members of the class. samediff.cpp has those of the wrapper.
void bind_public_members(const emscripten::class_<SameDiff>& graph);

}  // namespace nd::bindings
