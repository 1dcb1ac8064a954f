#pragma once

#include "ops/nn/attention.h"

namespace nd {

/// The result of attention over all of these keys and values, as one step; or null if that cannot
/// serve.
NDArray fused_attention(const Attention& attention, const Precision& precision,
                        const NDArray& query, const NDArray& key, const NDArray& value);

}  // namespace nd
