#pragma once

#include <optional>
#include <string_view>

#include "array/ndarray.h"
#include "import/budget.h"

namespace nd::tensorflow {

/// From TensorFlow's DataType. Strings, complex numbers and the like fail with code `unsupported`.
DType parse_dtype(int64_t code);

/// From a TensorShapeProto. Nothing if the rank is unknown.
std::optional<Shape> parse_shape(std::string_view message);

/// From a TensorProto.
NDArray parse_tensor(std::string_view message, Budget& budget);
bool holds_strings(std::string_view message);
std::vector<std::string_view> parse_strings(std::string_view message);

}  // namespace nd::tensorflow
