#include "import/onnx/tensor_proto.h"

#include <cstring>

#include "array/elements.h"
#include "array/primitive.h"
#include "core/error.h"
#include "import/wire.h"
#include "kernels/cast.h"

namespace nd::onnx {
namespace {

// By DataType code. Those that are dtypes here too carry our names.
constexpr std::string_view kTypeNames[] = {
    "undefined",      "float32",  "uint8",        "int8",           "uint16",
    "int16",          "int32",    "int64",        "string",         "bool",
    "float16",        "float64",  "uint32",       "uint64",         "complex64",
    "complex128",     "bfloat16", "float8e4m3fn", "float8e4m3fnuz", "float8e5m2",
    "float8e5m2fnuz", "uint4",    "int4",         "float4e2m1",     "float8e8m0",
    "uint2",          "int2"};

enum SparseField : uint8_t { kSparseValues = 1, kSparseIndices = 2, kSparseDims = 3 };

/// A TensorProto, but for its typed lists.
struct Header {
  explicit Header(const Message& message) {
    enum : uint8_t { kDType = 2, kSegment = 3, kRaw = 9, kExternal = 13, kPlace = 14 };
    Field::each(message, [&](Field& field) {
      if (field.number() == kDType) dtype = field.integer();
      if (field.number() == kSegment) is_segment = field.is_delimited();
      if (field.number() == kRaw) raw = field.bytes();
      if (field.number() == kPlace) is_external = field.integer() == 1;
      if (field.number() != kExternal) return;
      const auto [key, value] = field.string_entry();
      if (key == "location") external.location = value;
      if (key == "offset") external.offset = value;
      if (key == "length") external.length = value;
    });
  }

  int64_t dtype = 0;
  bool is_segment = false;
  bool is_external = false;
  std::string_view raw;
  ExternalPlace external;
};

std::vector<int64_t> listed(const Message& message, uint32_t number) {
  std::vector<int64_t> values;
  Field::each(message, [&](Field& field) {
    if (field.number() == number) field.append_to(values);
  });
  return values;
}

Shape shape_in(const Message& message, uint32_t number) {
  const std::vector<int64_t> sizes = listed(message, number);
  for (int64_t size : sizes) {
    if (size < 0) fail(ErrorCode::kFormat, "a tensor has the negative size ", size);
  }
  return {sizes.data(), sizes.data() + sizes.size()};
}

NDArray from_bytes(const StoredBytes& stored, uint64_t needed, DType dtype, const Shape& shape) {
  if (stored.bytes.size() != needed) {
    fail(ErrorCode::kFormat, "a tensor of ", dtype, " ", shape, " needs ", needed,
         " bytes, but has ", stored.bytes.size());
  }
  return stored.to_array(dtype, shape);
}

void require_count(size_t count, const Shape& shape) {
  if (static_cast<int64_t>(count) == checked_element_count(shape)) return;
  fail(ErrorCode::kFormat, "a tensor of shape ", shape, " lists ", count, " values");
}

NDArray from_integers(const std::vector<int64_t>& values, DType dtype, const Shape& shape) {
  require_count(values.size(), shape);
  NDArray x = NDArray::empty(dtype, shape);
  // The 16-bit floats are listed by their bits.
  const DType stored = is_half(dtype) ? DType::kUInt16 : dtype;
  if (!values.empty()) kernels::cast(DType::kInt64, values.data(), stored, x.data(), values.size());
  return x;
}

/// Floats that are packed into one field are their own bytes, and need no list in between.
NDArray from_floats(const Message& message, uint32_t number, const StreamedFile& file, DType dtype,
                    const Shape& shape) {
  const size_t width = size_of(dtype);
  StoredBytes last;
  std::string before;
  Field::each(message, [&](Field& field) {
    if (field.number() != number) return;
    before += std::exchange(last, {}).bytes;
    if (field.is_delimited()) {
      last = file.field(field.bytes());
      if (last.bytes.size() % width != 0) fail(ErrorCode::kFormat, "a list of floats is damaged");
      return;
    }
    field.each_value(width, [&](uint64_t bits) {
      for (size_t i = 0; i < width; ++i) before += static_cast<char>(bits >> 8 * i);
    });
  });
  if (!before.empty()) last = {before += last.bytes};
  require_count(last.bytes.size() / width, shape);
  return last.to_array(dtype, shape);
}

constexpr uint32_t kDims = 1;

/// A packed tensor is a vector of its bytes.
Type stored_type(const Message& message, const Header& header, bool is_packed) {
  const DType dtype = is_packed ? DType::kUInt8 : parse_dtype(header.dtype);
  if (header.is_segment) fail(ErrorCode::kUnsupported, "a tensor in segments");
  const Shape shape = shape_in(message, kDims);
  return {dtype, is_packed ? Shape{(checked_element_count(shape) + 1) / 2} : shape};
}

uint64_t bytes_for(const Type& type) {
  return static_cast<uint64_t>(checked_element_count(type.shape)) * size_of(type.dtype);
}

NDArray read_dense(const Message& message, ExternalData& files, bool is_packed = false) {
  enum : uint8_t { kFloats = 4, kInt32s = 5, kInt64s = 7, kDoubles = 10, kUInt64s = 11 };
  const Header header(message);
  if (header.is_external) files.note_start(header.external);
  const Type type = stored_type(message, header, is_packed);
  const auto& [dtype, shape] = type;
  const uint64_t needed = bytes_for(type);
  const StreamedFile& file = files.model();
  const StoredBytes raw =
      header.is_external ? files.bytes_at(header.external, needed) : file.field(header.raw);
  if (header.is_external || !raw.bytes.empty()) return from_bytes(raw, needed, dtype, shape);
  if (dtype == DType::kFloat32) return from_floats(message, kFloats, file, dtype, shape);
  if (dtype == DType::kFloat64) return from_floats(message, kDoubles, file, dtype, shape);
  uint32_t number = dtype == DType::kInt64 ? kInt64s : kInt32s;
  if (dtype == DType::kUInt32 || dtype == DType::kUInt64) number = kUInt64s;
  return from_integers(listed(message, number), dtype, shape);
}

/// An element's indices are either its coordinates or its place in C order.
NDArray read_sparse(const Message& message, ExternalData& files, Budget& budget) {
  const NDArray values = read_dense(message.at(kSparseValues), files);
  const Shape shape = shape_in(message, kSparseDims);
  budget.spend((checked_element_count(shape) + values.size()) * size_of(values.dtype()));
  NDArray x = NDArray::empty(values.dtype(), shape);
  write_elements(scalar(0, x.dtype()), x);
  if (values.size() == 0) return x;

  const NDArray indices = packed(read_dense(message.at(kSparseIndices), files), DType::kInt64);
  const Shape bounds = indices.ndim() == 1 ? Shape{x.size()} : shape;
  if (indices.size() != values.size() * std::ssize(bounds)) {
    fail(ErrorCode::kFormat, "a sparse tensor of shape ", shape, " has ", values.size(),
         " values and indices of shape ", indices.shape());
  }
  const size_t width = size_of(x.dtype());
  const int64_t* next = indices.data<int64_t>();
  for (int64_t i = 0; i < values.size(); ++i) {
    int64_t place = 0;
    for (int64_t bound : bounds) {
      const int64_t index = *next++;
      if (index < 0 || index >= bound) {
        fail(ErrorCode::kFormat, "a sparse tensor of shape ", shape, " has the index ", index);
      }
      place = place * bound + index;
    }
    std::memcpy(x.data() + place * width, values.data() + i * width, width);
  }
  return x;
}

StatedSize parse_size(std::string_view dim) {
  enum : uint8_t { kValue = 1, kSymbol = 2 };
  StatedSize size;
  Field::each(dim, [&](Field& field) {
    if (field.number() == kValue) size = {field.integer(), {}};
    if (field.number() == kSymbol) size = {kUnknown, field.bytes()};
  });
  if (size.value < 0) size.value = kUnknown;
  return size;
}

bool is_type_code(int64_t code) { return code >= 0 && code < std::ssize(kTypeNames); }

}  // namespace

DType parse_dtype(int64_t code) {
  if (!is_type_code(code)) fail(ErrorCode::kUnsupported, "dtype ", code);
  const std::optional<DType> dtype = dtype_named(kTypeNames[code]);
  if (!dtype || is_complex(*dtype)) fail(ErrorCode::kUnsupported, "dtype ", kTypeNames[code]);
  return *dtype;
}

StatedType::StatedType(const Message& message) {
  enum : uint8_t { kTensor = 1, kSequence = 4, kMap = 5, kSparse = 8, kOptional = 9 };
  enum : uint8_t { kElementType = 1, kShape = 2, kDim = 1 };
  if (message.find(kOptional)) container = "optional";
  if (message.find(kMap)) container = "map";
  if (message.find(kSequence)) container = "sequence";
  const Message tensor = message.find(kTensor).value_or(message.at(kSparse));
  code = Field::last_integer(tensor, kElementType);
  const std::optional<Message> shape = tensor.find(kShape);
  has_rank = shape.has_value();
  if (!shape) return;
  for (std::string_view dim : Field::all(*shape, kDim)) sizes.push_back(parse_size(dim));
}

std::string_view StatedType::name() const {
  return container.empty() ? kTypeNames[is_type_code(code) ? code : 0] : container;
}

NDArray parse_type(const Message& message) {
  if (StatedType(message).code == kStringCode) fail(ErrorCode::kUnsupported, "dtype string");
  return parse_input_type(message);
}

NDArray parse_input_type(const Message& message) {
  const StatedType type(message);
  if (!type.container.empty()) fail(ErrorCode::kUnsupported, "type ", type.container);
  const DType dtype = type.code == kStringCode ? DType::kInt64 : parse_dtype(type.code);
  Shape shape;
  for (const StatedSize& size : type.sizes) shape.push_back(size.value);
  return type.has_rank ? NDArray::without_data(dtype, shape) : NDArray::without_rank(dtype);
}

NDArray declared_type(const Message& type) try { return parse_type(type); } catch (const Error&) {
  return {};
}

std::string_view Tensor::name() const {
  constexpr uint32_t kName = 8;
  return Field::last(is_sparse ? message.at(kSparseValues) : message, kName);
}

std::optional<Int4Type> Tensor::int4_type() const {
  enum : uint8_t { kUInt4 = 21, kInt4 = 22 };
  const int64_t code = is_sparse ? 0 : Header(message).dtype;
  if (code != kUInt4 && code != kInt4) return std::nullopt;
  return Int4Type{shape_in(message, kDims), code == kInt4};
}

std::optional<TextTensor> Tensor::text() const {
  constexpr uint32_t kStrings = 6;
  if (is_sparse || Header(message).dtype != kStringCode) return std::nullopt;
  TextTensor tensor{shape_in(message, kDims), Field::all(message, kStrings)};
  require_count(tensor.words.size(), tensor.shape);
  return tensor;
}

void Tensor::list_ranges(std::vector<ExternalRange>& ranges) const try {
  if (is_sparse) {
    Tensor{message.at(kSparseValues)}.list_ranges(ranges);
    return Tensor{message.at(kSparseIndices)}.list_ranges(ranges);
  }
  const Header header(message);
  if (!header.is_external) return;
  const uint64_t needed = bytes_for(stored_type(message, header, int4_type().has_value()));
  ranges.emplace_back(header.external, needed);
} catch (const Error&) {
  return;  // reading the tensor reports it, with the tensor's name
}

NDArray Tensor::read_packed(ExternalData& files, Budget& budget) const {
  NDArray bytes = read_dense(message, files, true);
  budget.spend(bytes.size());
  return bytes;
}

NDArray Tensor::read(ExternalData& files, Budget& budget) const {
  if (is_sparse) return read_sparse(message, files, budget);
  NDArray x = read_dense(message, files);
  budget.spend(x.buffer()->size());
  return x;
}

}  // namespace nd::onnx
