#pragma once

#include <optional>

#include "array/ndarray.h"

// How the attention op types lay out their heads.
namespace nd::onnx {

/// [batch, heads, length, size], from that or from [batch, length, heads × size].
NDArray by_head(const char* role, const NDArray& x, std::optional<int64_t> heads);

/// [batch, length, heads × size], from [batch, heads, length, size].
NDArray joined_heads(const NDArray& y);

/// y [batch, heads, length, size] in the layout and dtype of what by_head() was given.
NDArray in_layout_of(const NDArray& given, const NDArray& y);

/// How many past keys there are, after checking that the five fit together. Each is by head, and
/// the last two may both be null.
int64_t checked_past_length(const NDArray& query, const NDArray& key, const NDArray& value,
                            const NDArray& past_key, const NDArray& past_value);

}  // namespace nd::onnx
