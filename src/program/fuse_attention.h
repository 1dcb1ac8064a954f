#pragma once

#include "program/dataflow.h"

namespace nd {

/// Finds attention that is written as plain steps: a product, elementwise steps, a softmax and
/// another product. Each becomes one FusedAttention.
void fuse_attention(Dataflow& flow);

}  // namespace nd
