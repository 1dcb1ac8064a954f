#pragma once

#include <span>
#include <string_view>

#include "array/ndarray.h"
#include "import/budget.h"

// ONNX's tensors and types. A dtype or kind that we lack fails with code `unsupported`.
namespace nd::onnx {

/// A file beside the model, which holds the elements of some of its tensors.
struct ExternalFile {
  std::string location;
  std::string_view bytes;
};

using ExternalFiles = std::span<const ExternalFile>;

DType parse_dtype(int64_t code);

/// A TypeProto, as an array without data.
NDArray parse_type(std::string_view message);

/// A TensorProto or a SparseTensorProto.
struct Tensor {
  std::string_view message;
  bool is_sparse = false;

  std::string_view name() const;
  NDArray read(ExternalFiles files, Budget& budget) const;
};

}  // namespace nd::onnx
