#pragma once

#include "program/dataflow.h"

namespace nd {

/// Has nodes read through copies, so that those need not be made. An elementwise node computes in
/// the order in which its input lies in memory, so an image that a convolution left with its
/// channels last reaches the next one so.
void choose_layouts(Dataflow& flow);

}  // namespace nd
