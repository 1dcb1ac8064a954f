#pragma once

#include <string>
#include <variant>
#include <vector>

#include "array/ndarray.h"
#include "primitives/random/stream.h"

namespace nd {

/// An argument as a caller gave it. Arguments converts it to what the parameter needs, so an array
/// may stand for any number or list, and a number for an array. The empty state means "not given".
using Value = std::variant<std::monostate, NDArray, double, int64_t, uint64_t, bool, DType, Dims,
                           std::vector<double>, std::string, Arrays, Ref<RandomStream>>;

inline bool is_given(const Value& value) { return !std::holds_alternative<std::monostate>(value); }

}  // namespace nd
