#include "import/samediff/flat_array.h"

#include <algorithm>
#include <cstring>

#include "array/elements.h"
#include "core/error.h"
#include "import/samediff/schema.h"
#include "ops/nd4j/op_call.h"

namespace nd::samediff {
namespace {

constexpr int64_t kEmptyFlag = 8;

NDArray elements_of(std::string_view buffer, DType dtype, bool is_big_endian) {
  const size_t width = size_of(dtype);
  const NDArray x = NDArray::empty(dtype, {static_cast<int64_t>(buffer.size() / width)});
  char* const bytes = x.data<char>();
  const size_t flip = is_big_endian ? width - 1 : 0;
  for (size_t i = 0, end = bytes_of(x); i < end; ++i) {
    bytes[i] = dtype == DType::kBool ? static_cast<char>(buffer[i] != 0) : buffer[i ^ flip];
  }
  return x;
}

}  // namespace

DType dtype_of(int64_t code) try { return nd4j::dtype_coded(code); } catch (const Error&) {
  constexpr int64_t kUtf8 = 50;
  fail(ErrorCode::kUnsupported, code == kUtf8 ? "strings" : text("ND4J's dtype ", code));
}

NDArray read_array(const FlatTable& table, Budget& budget) {
  const DType dtype = dtype_of(table.integer(FlatArray::kDType, 1));
  // The rank, the sizes, the strides, flags, a stride between elements, and the order.
  const Dims info = table.integers(FlatArray::kShape, 8);
  const int64_t rank = info.empty() ? -1 : info[0];
  if (rank < 0 || rank > int64_t{kMaxAxes} || static_cast<int64_t>(info.size()) < 2 * rank + 4) {
    fail(ErrorCode::kFormat, "an array's shape is damaged");
  }
  const Shape shape(info.begin() + 1, info.begin() + 1 + rank);
  Dims strides(info.begin() + 1 + rank, info.begin() + 1 + 2 * rank);
  if (std::ranges::any_of(shape, [](int64_t size) { return size < 0; })) {
    fail(ErrorCode::kFormat, "an array has a negative size");
  }
  if (shape.contains(0)) return NDArray::empty(dtype, shape);
  // ND4J's empty scalar has no counterpart with our shapes.
  if (rank == 0 && (info[info.size() - 3] & kEmptyFlag)) return NDArray::empty(dtype, {0});

  const std::string_view buffer = table.bytes(FlatArray::kBuffer);
  // In doubles, which cannot overflow.
  double last = 0;
  for (int64_t axis = 0; axis < rank; ++axis) {
    if (shape[axis] == 1) strides[axis] = 0;
    if (strides[axis] < 0) fail(ErrorCode::kFormat, "an array has a negative stride");
    last += static_cast<double>(shape[axis] - 1) * static_cast<double>(strides[axis]);
  }
  if ((last + 1) * size_of(dtype) > buffer.size()) {
    fail(ErrorCode::kFormat, "an array of ", dtype, " ", shape, " has only ", buffer.size(),
         " bytes");
  }
  budget.spend(bytes_of(NDArray::without_data(dtype, shape)));
  const NDArray stored = elements_of(buffer, dtype, table.integer(FlatArray::kByteOrder, 1) == 1);
  const NDArray x = stored.view(shape, strides);
  return x.is_whole_buffer() ? x : copy_elements(x);
}

}  // namespace nd::samediff
