#pragma once

#include <emscripten/val.h>

#include "graph/samediff.h"

// A graph's structure as plain JavaScript data, for its summary and its saved form.
namespace nd::bindings {

emscripten::val describe_node(SameDiff& sd, uint32_t index);
emscripten::val describe_declared(SameDiff& sd);
emscripten::val describe_regions(SameDiff& sd);

}  // namespace nd::bindings
