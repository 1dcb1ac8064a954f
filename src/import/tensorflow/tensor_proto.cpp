#include "import/tensorflow/tensor_proto.h"

#include "core/error.h"
#include "import/wire.h"
#include "kernels/cast.h"
#include "kernels/copy.h"

namespace nd::tensorflow {
namespace {

// By DataType code. Those that are dtypes here too carry our names.
constexpr std::string_view kTypeNames[] = {
    "invalid",   "float32", "float64",    "int32",   "uint8",    "int16",   "int8",     "string",
    "complex64", "int64",   "bool",       "qint8",   "quint8",   "qint32",  "bfloat16", "qint16",
    "quint16",   "uint16",  "complex128", "float16", "resource", "variant", "uint32",   "uint64"};

struct TensorFields {
  int64_t dtype = 0;
  std::string_view shape;
  std::string_view content;
  std::vector<float> floats;
  std::vector<double> doubles;
  std::vector<int64_t> integers;
};

TensorFields read_fields(std::string_view message) {
  enum : uint8_t { kDType = 1, kShape = 2, kContent = 4, kFloat = 5, kDouble = 6 };
  const Dims integer_fields = {7, 10, 11, 13, 16, 17};  // int, int64, bool, half, uint32, uint64
  TensorFields fields;
  Field::each(message, [&](Field& field) {
    if (field.number() == kDType) fields.dtype = field.integer();
    if (field.number() == kShape) fields.shape = field.bytes();
    if (field.number() == kContent) fields.content = field.bytes();
    if (field.number() == kFloat) field.append_to(fields.floats);
    if (field.number() == kDouble) field.append_to(fields.doubles);
    if (integer_fields.contains(field.number())) field.append_to(fields.integers);
  });
  return fields;
}

/// TensorFlow leaves out a tail that repeats the last value, and all values if they are zero.
template <class T>
void write_listed(const std::vector<T>& values, DType listed, DType stored, const NDArray& x) {
  const auto count = static_cast<size_t>(x.size());
  if (values.size() > count) {
    fail(ErrorCode::kFormat, "a tensor of shape ", x.shape(), " lists ", values.size(), " values");
  }
  if (count == 0) return;
  const size_t width = size_of(stored);
  uint64_t last = 0;
  if (!values.empty()) {
    kernels::cast(listed, values.data(), stored, x.data(), values.size());
    kernels::cast(listed, &values.back(), stored, &last, 1);
  }
  kernels::fill(x.data() + values.size() * width, &last, width, count - values.size());
}

}  // namespace

DType parse_dtype(int64_t code) {
  constexpr int64_t kReferenceOffset = 100;
  if (code > kReferenceOffset) code -= kReferenceOffset;
  if (code < 0 || code >= std::ssize(kTypeNames)) fail(ErrorCode::kUnsupported, "dtype ", code);
  const std::optional<DType> dtype = dtype_named(kTypeNames[code]);
  if (!dtype) fail(ErrorCode::kUnsupported, "dtype ", kTypeNames[code]);
  return *dtype;
}

std::optional<Shape> parse_shape(std::string_view message) {
  enum : uint8_t { kDim = 2, kUnknownRank = 3, kDimSize = 1 };
  Shape shape;
  bool unknown_rank = false;
  Field::each(message, [&](Field& field) {
    if (field.number() == kUnknownRank) unknown_rank = field.integer() != 0;
    if (field.number() != kDim) return;
    int64_t size = 0;
    Field::each(field.bytes(), [&](Field& dim) {
      if (dim.number() == kDimSize) size = dim.integer();
    });
    shape.push_back(size == -1 ? kUnknown : size);
  });
  return unknown_rank ? std::nullopt : std::optional(shape);
}

bool holds_strings(std::string_view message) {
  constexpr int64_t kDType = 1;
  constexpr int64_t kString = 7;
  bool found = false;
  Field::each(message, [&](Field& field) {
    if (field.number() == kDType) found = field.integer() == kString;
  });
  return found;
}

std::vector<std::string_view> parse_strings(std::string_view message) {
  constexpr uint32_t kStrings = 8;
  return Field::all(message, kStrings);
}

NDArray parse_tensor(std::string_view message) {
  const TensorFields fields = read_fields(message);
  const DType dtype = parse_dtype(fields.dtype);
  const std::optional<Shape> shape = parse_shape(fields.shape);
  if (!shape || shape->contains(kUnknown)) {
    fail(ErrorCode::kFormat, "a constant tensor's shape is not fully known");
  }
  const uint64_t bytes = static_cast<uint64_t>(checked_element_count(*shape)) * size_of(dtype);
  if (!fields.content.empty() && fields.content.size() != bytes) {
    fail(ErrorCode::kFormat, "a tensor of ", dtype, " ", *shape, " needs ", bytes,
         " bytes, but has ", fields.content.size());
  }
  NDArray x = NDArray::empty(dtype, *shape);
  if (!fields.content.empty()) {
    const DType stored = dtype == DType::kBool ? DType::kUInt8 : dtype;
    kernels::cast(stored, fields.content.data(), dtype, x.data(), x.size());
  } else if (dtype == DType::kFloat32) {
    write_listed(fields.floats, dtype, dtype, x);
  } else if (dtype == DType::kFloat64) {
    write_listed(fields.doubles, dtype, dtype, x);
  } else {
    // The 16-bit floats are listed by their bits.
    write_listed(fields.integers, DType::kInt64, is_half(dtype) ? DType::kUInt16 : dtype, x);
  }
  return x;
}

}  // namespace nd::tensorflow
