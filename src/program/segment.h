#pragma once

#include "program/program.h"

namespace nd {

/// Compiles and runs the steps once, and gives their elements to the placeholders that anything
/// else refers to. An input that nothing else refers to is freed at its last use.
void run_segment(std::vector<TracedStep> steps, uint64_t serial);

}  // namespace nd
