#include "import/tensorflow/tensor_proto.h"

#include "core/error.h"
#include "import/wire.h"
#include "kernels/copy.h"

namespace nd::tensorflow {
namespace {

// By DataType code. Those that are dtypes here too carry our names.
constexpr std::string_view kTypeNames[] = {
    "invalid",   "float32", "float64",    "int32",   "uint8",    "int16",   "int8",     "string",
    "complex64", "int64",   "bool",       "qint8",   "quint8",   "qint32",  "bfloat16", "qint16",
    "quint16",   "uint16",  "complex128", "float16", "resource", "variant", "uint32",   "uint64"};

/// The field of a TensorProto that lists a dtype's values. The 16-bit floats are listed by their
/// bits.
uint32_t list_field(DType dtype) {
  enum : uint8_t { kFloat = 5, kDouble = 6, kInt = 7, kInt64 = 10, kBool = 11, kHalf = 13 };
  enum : uint8_t { kComplex64 = 9, kComplex128 = 12, kUInt32 = 16, kUInt64 = 17 };
  switch (dtype) {
    case DType::kFloat32:
      return kFloat;
    case DType::kFloat64:
      return kDouble;
    case DType::kComplex64:
      return kComplex64;
    case DType::kComplex128:
      return kComplex128;
    case DType::kInt64:
      return kInt64;
    case DType::kBool:
      return kBool;
    case DType::kUInt32:
      return kUInt32;
    case DType::kUInt64:
      return kUInt64;
    case DType::kFloat16:
    case DType::kBFloat16:
      return kHalf;
    case DType::kInt8:
    case DType::kInt16:
    case DType::kInt32:
    case DType::kUInt8:
    case DType::kUInt16:
      return kInt;
  }
  trap_on_dtype();
}

/// TensorFlow leaves out a tail that repeats the last value, and all values if they are zero.
void write_listed(const Message& message, const NDArray& x) {
  const size_t width = size_of(real_for(x.dtype()));
  const size_t parts = is_complex(x.dtype()) ? 2 : 1;
  const bool is_fixed = is_inexact(x.dtype()) && !is_half(x.dtype());
  const uint32_t number = list_field(x.dtype());
  std::byte* next = x.data();
  auto left = static_cast<size_t>(x.size()) * parts;
  const auto write = [&](uint64_t bits) {
    if (left-- == 0) {
      fail(ErrorCode::kFormat, "a tensor of shape ", x.shape(), " lists too many values");
    }
    const uint64_t last = x.dtype() == DType::kBool ? bits != 0 : bits;
    for (size_t i = 0; i < width; ++i) *next++ = static_cast<std::byte>(last >> 8 * i);
  };
  Field::each(message, [&](Field& field) {
    if (field.number() == number) field.each_value(is_fixed ? width : 0, write);
  });
  if (left % parts != 0) fail(ErrorCode::kFormat, "a complex tensor lists half a number");
  const uint64_t zero[2] = {};
  const void* tail = next == x.data() ? static_cast<const void*>(zero) : next - parts * width;
  if (left > 0) kernels::fill(next, tail, parts * width, left / parts);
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

std::optional<Shape> parse_shape(const Message& message) {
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

bool holds_strings(const Message& message) {
  constexpr int64_t kDType = 1;
  constexpr int64_t kString = 7;
  bool found = false;
  Field::each(message, [&](Field& field) {
    if (field.number() == kDType) found = field.integer() == kString;
  });
  return found;
}

std::vector<std::string_view> parse_strings(const Message& message) {
  constexpr uint32_t kStrings = 8;
  return Field::all(message, kStrings);
}

NDArray parse_tensor(const Message& message, const StreamedFile& file, Budget& budget) {
  enum : uint8_t { kDType = 1, kShape = 2, kContent = 4 };
  const DType dtype = parse_dtype(Field::last_integer(message, kDType));
  const std::optional<Shape> shape = parse_shape(message.at(kShape));
  if (!shape || shape->contains(kUnknown)) {
    fail(ErrorCode::kFormat, "a constant tensor's shape is not fully known");
  }
  const StoredBytes stored = file.field(Field::last(message, kContent));
  const std::string_view content = stored.bytes;
  const uint64_t bytes = static_cast<uint64_t>(checked_element_count(*shape)) * size_of(dtype);
  if (!content.empty() && content.size() != bytes) {
    fail(ErrorCode::kFormat, "a tensor of ", dtype, " ", *shape, " needs ", bytes,
         " bytes, but has ", content.size());
  }
  budget.spend(bytes);
  if (!content.empty()) return stored.to_array(dtype, *shape);
  NDArray x = NDArray::empty(dtype, *shape);
  write_listed(message, x);
  return x;
}

}  // namespace nd::tensorflow
