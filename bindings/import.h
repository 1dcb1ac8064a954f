#pragma once

#include <emscripten/bind.h>

#include "graph/samediff.h"

namespace nd::bindings {

/// Adds the members that read and write other frameworks' files. nd4wasm/core has none of them.
void bind_importers(const emscripten::class_<SameDiff>& graph);

}  // namespace nd::bindings
