#pragma once

#include <string_view>

#include "array/ndarray.h"
#include "import/budget.h"
#include "import/message.h"
#include "import/onnx/external_data.h"

// ONNX's tensors and types. A dtype or kind that we lack fails with code `unsupported`.
namespace nd::onnx {

inline constexpr int64_t kStringCode = 8;

DType parse_dtype(int64_t code);

struct StatedSize {
  /// Unknown if it is symbolic, missing or negative.
  int64_t value = kUnknown;
  std::string_view symbol;
};

/// A TypeProto as the file has it, whether or not we have such values.
struct StatedType {
  explicit StatedType(const Message& message);

  /// The container, or else the type of the elements.
  std::string_view name() const;

  /// "sequence", "map" or "optional"; empty for a tensor.
  std::string_view container;
  int64_t code = 0;
  bool has_rank = false;
  std::vector<StatedSize> sizes;
};

/// A TypeProto, as an array without data.
NDArray parse_type(const Message& message);
/// The same, but int64 for a tensor of strings.
NDArray parse_input_type(const Message& message);
/// The same, but null for a type that is missing or that we lack.
NDArray declared_type(const Message& type);

struct Int4Type {
  Shape shape;
  bool is_signed;
};

struct TextTensor {
  Shape shape;
  std::vector<std::string_view> words;
};

/// A TensorProto or a SparseTensorProto.
struct Tensor {
  Message message;
  bool is_sparse = false;

  std::string_view name() const;
  /// Empty unless it holds int4 or uint4.
  std::optional<Int4Type> int4_type() const;
  /// Empty unless it holds strings.
  std::optional<TextTensor> text() const;
  /// Appends what reading it would take from the files.
  void list_ranges(std::vector<ExternalRange>& ranges) const;
  /// For int4 and uint4, a vector of the bytes, each with two elements.
  NDArray read_packed(ExternalData& files, Budget& budget) const;
  NDArray read(ExternalData& files, Budget& budget) const;
};

}  // namespace nd::onnx
