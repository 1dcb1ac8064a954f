#include "array/list.h"

#include "array/elements.h"
#include "core/error.h"

namespace nd {
namespace {

constexpr int64_t kMaxLength = 1 << 24;

}  // namespace

ArrayList::ArrayList(DType dtype, std::optional<Shape> element_shape, int64_t size)
    : Attachment(Role::kList), dtype(dtype), element_shape(std::move(element_shape)) {
  resize(size);
}

const ArrayList& ArrayList::in(const NDArray& x) {
  if (!is_in(x)) fail(ErrorCode::kDType, "expected a list of arrays, got ", describe(x));
  return static_cast<const ArrayList&>(*x.buffer()->attachment(Role::kList));
}

NDArray ArrayList::on_edge() const {
  NDArray carrier = scalar(0, DType::kFloat32);
  carrier.buffer()->attach(std::make_unique<ArrayList>(*this));
  return carrier;
}

void ArrayList::resize(int64_t size) {
  if (size < 0 || size > kMaxLength) {
    fail(size < 0 ? ErrorCode::kArgument : ErrorCode::kLimit, "expected a list of 0 to ",
         kMaxLength, " arrays, got ", size);
  }
  for (; size_ > size; --size_) {
    if (get(size_ - 1)) store(size_ - 1, {});
  }
  for (; size > int64_t{kWidth} << top_shift_; top_shift_ += kBits) {
    auto above = Ref<Branch>::adopt(new Branch);
    above->children[0] = std::move(root_);
    root_ = std::move(above);
  }
  size_ = size;
}

NDArray ArrayList::get(int64_t index) const {
  check_index(index);
  const Branch* branch = root_.get();
  for (int shift = top_shift_; branch && shift > 0; shift -= kBits) {
    branch = branch->children[(index >> shift) % kWidth].get();
  }
  return branch ? branch->elements[index % kWidth] : NDArray();
}

void ArrayList::set(int64_t index, const NDArray& element) {
  if (is_in(element)) fail(ErrorCode::kUnsupported, "a list cannot hold another list");
  if (element.dtype() != dtype) {
    fail(ErrorCode::kDType, "expected an element of ", dtype, ", got ", element.dtype());
  }
  if (element_shape && !shapes_agree(*element_shape, element.shape())) {
    fail(ErrorCode::kShape, "expected an element of ", *element_shape, ", got ", element.shape());
  }
  if (grows && index >= size_) resize(add_sizes(index, 1));
  check_index(index);
  store(index, element);
}

void ArrayList::push_back(const NDArray& element) {
  resize(size_ + 1);
  set(size_ - 1, element);
}

void ArrayList::check_index(int64_t index) const {
  if (index >= 0 && index < size_) return;
  fail(ErrorCode::kArgument, "index ", index, " is outside a list of ", size_, " arrays");
}

void ArrayList::store(int64_t index, const NDArray& element) {
  Ref<Branch>* place = &root_;
  for (int shift = top_shift_;; shift -= kBits) {
    if (!*place || (*place)->references > 1) {
      *place = Ref<Branch>::adopt(*place ? new Branch(**place) : new Branch);
      (*place)->references = 1;
    }
    if (shift == 0) break;
    place = &(*place)->children[(index >> shift) % kWidth];
  }
  (*place)->elements[index % kWidth] = element;
}

}  // namespace nd
