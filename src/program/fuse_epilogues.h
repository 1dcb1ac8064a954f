#pragma once

#include "program/dataflow.h"

namespace nd {

/// A bias, a batch norm and a clip fuse into the epilogue of the product or convolution before
/// them. They must fit it in their own order, so that they round as they would apart.
void fuse_epilogues(Dataflow& flow);

}  // namespace nd
