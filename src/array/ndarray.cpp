#include "array/ndarray.h"

#include "core/error.h"

namespace nd {
namespace {

Ref<NDArray::Header> make_header(DType dtype, const Shape& shape, bool only_inferred) {
  const int64_t size = checked_element_count(shape, only_inferred);
  if (size <= 0 && !only_inferred && shape.contains(kUnknown)) {
    fail(ErrorCode::kShape, "expected known sizes, got ", shape);
  }
  auto header = Ref<NDArray::Header>::adopt(new NDArray::Header);
  header->dtype = dtype;
  header->size = size;
  header->shape = shape;
  header->strides = contiguous_strides(shape);
  return header;
}

}  // namespace

void NDArray::Header::destroy(Header* header) { delete header; }

NDArray::NDArray(const NDArray& other) = default;
NDArray::~NDArray() = default;

NDArray& NDArray::operator=(NDArray other) noexcept {
  header_ = std::move(other.header_);
  return *this;
}

NDArray NDArray::empty(DType dtype, const Shape& shape) {
  NDArray result(make_header(dtype, shape, false));
  Header& header = result.header();
  header.buffer = Buffer::allocate(static_cast<uint64_t>(header.size) * size_of(dtype));
  return result;
}

NDArray NDArray::without_data(DType dtype, const Shape& shape) {
  return NDArray(make_header(dtype, shape, true));
}

NDArray NDArray::without_rank(DType dtype) {
  NDArray result = without_data(dtype, {});
  result.header().has_rank = false;
  result.header().size = kUnknown;
  return result;
}

std::byte* NDArray::bytes() const {
  return has_data() ? buffer()->data() + header_->offset : nullptr;
}

bool NDArray::is_whole_buffer() const {
  return is_contiguous() && !is_read_only() && !is_weak() &&
         buffer()->size() == static_cast<uint64_t>(size()) * size_of(dtype());
}

NDArray NDArray::view(const Shape& shape, const Dims& strides, int64_t offset) const {
  if (!has_data()) return without_data(dtype(), shape);
  Ref<Header> header = make_header(dtype(), shape, false);
  header->buffer = header_->buffer;
  header->read_only = is_read_only();
  header->offset = header_->offset;
  if (header->size == 0) return NDArray(std::move(header));

  header->offset += static_cast<size_t>(offset) * size_of(dtype());
  // An axis of size 1 keeps its C-order stride, so that equal layouts have equal strides.
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1 || strides[axis] == header->strides[axis]) continue;
    header->strides[axis] = strides[axis];
    header->contiguous = false;
    header->read_only |= strides[axis] == 0;
  }
  return NDArray(std::move(header));
}

std::string describe(const NDArray& x) {
  return x.has_rank() ? text(x.dtype(), " ", x.shape()) : text(x.dtype(), " of unknown shape");
}

}  // namespace nd
