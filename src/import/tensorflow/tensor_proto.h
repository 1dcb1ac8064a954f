#pragma once

#include <optional>
#include <string_view>

#include "array/ndarray.h"
#include "import/budget.h"
#include "import/message.h"
#include "import/streamed_file.h"

namespace nd::tensorflow {

/// From TensorFlow's DataType. Strings, complex numbers and the like fail with code `unsupported`.
DType parse_dtype(int64_t code);

/// From a TensorShapeProto. Nothing if the rank is unknown.
std::optional<Shape> parse_shape(const Message& message);

/// From a TensorProto.
NDArray parse_tensor(const Message& message, const StreamedFile& file, Budget& budget);
bool holds_strings(const Message& message);
std::vector<std::string_view> parse_strings(const Message& message);

}  // namespace nd::tensorflow
