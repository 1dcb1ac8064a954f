#include "array/ndarray.h"

#include "array/context.h"
#include "array/list.h"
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

void refuse_list(const NDArray& x) {
  if (x.is_list()) fail(ErrorCode::kDType, "expected an array, got ", describe(x));
}

}  // namespace

void NDArray::Header::destroy(Header* header) noexcept {
  if (header->is_list) [[unlikely]]
    return ArrayList::destroy_header(header);
  delete header;
}

NDArray::NDArray(const NDArray& other) noexcept = default;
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

NDArray NDArray::over(Ref<Buffer> buffer, size_t offset, DType dtype, const Shape& shape,
                      const Dims& strides) {
  Ref<Header> header = make_header(dtype, shape, false);
  header->buffer = std::move(buffer);
  header->offset = offset;
  // An axis of size 1 keeps its C-order stride, so that equal layouts have equal strides.
  for (size_t axis = 0; header->size != 0 && axis < shape.size(); ++axis) {
    if (shape[axis] == 1 || strides[axis] == header->strides[axis]) continue;
    header->strides[axis] = strides[axis];
    header->contiguous = false;
    header->read_only |= strides[axis] == 0;
  }
  return NDArray(std::move(header));
}

NDArray NDArray::example_of(const NDArray& examples, uint64_t batch) {
  const Header& all = *examples.header_;
  NDArray result = over(all.buffer, all.offset, all.dtype, all.shape.from(1), all.strides.from(1));
  result.header().read_only = all.read_only;
  result.header().examples = examples.header_;
  result.header().batch = batch;
  return result;
}

std::byte* NDArray::bytes() const {
  if (!has_data()) {
    refuse_list(*this);
    return nullptr;
  }
  if (context.interpreter || header_->examples || !buffer()->has_bytes()) [[unlikely]] {
    prepare_to_read(*this);
  }
  return buffer()->data() + header_->offset;
}

bool NDArray::is_whole_buffer() const {
  if (header_->examples) return examples().is_whole_buffer();
  return is_contiguous() && !is_read_only() && !is_weak() &&
         buffer()->size() == static_cast<uint64_t>(size()) * size_of(dtype());
}

NDArray NDArray::view(const Shape& shape, const Dims& strides, int64_t offset) const {
  if (!has_data()) {
    refuse_list(*this);
    return without_data(dtype(), shape);
  }
  if (const NDArray all = examples()) {
    return example_of(all.view(Shape{all.dim(0)} + shape, Dims{all.strides()[0]} + strides, offset),
                      header_->batch);
  }
  NDArray result = over(header_->buffer, header_->offset, dtype(), shape, strides);
  if (result.size() != 0) result.header().offset += static_cast<size_t>(offset) * size_of(dtype());
  result.header().read_only |= is_read_only();
  return result;
}

bool is_laid_out_as(const NDArray& a, const NDArray& b) {
  return a.dtype() == b.dtype() && a.shape() == b.shape() && a.strides() == b.strides();
}

std::string describe(const NDArray& x) {
  if (x.is_list()) return "a list of arrays";
  return x.has_rank() ? text(x.dtype(), " ", x.shape()) : text(x.dtype(), " of unknown shape");
}

}  // namespace nd
