#include "array/list.h"

#include "core/error.h"

namespace nd {
namespace {

constexpr int64_t kMaxLength = 1 << 24;

struct ListHeader : NDArray::Header {
  /// Absent during inference.
  std::optional<ArrayList> list;
};

NDArray make_list(std::optional<ArrayList> list) {
  auto header = Ref<NDArray::Header>::adopt(new ListHeader{{}, std::move(list)});
  header->is_list = true;
  header->dtype = DType::kFloat32;
  header->size = 1;
  return NDArray(std::move(header));
}

}  // namespace

ArrayList::ArrayList(DType dtype, std::optional<Shape> element_shape, int64_t size)
    : dtype(dtype), element_shape(std::move(element_shape)) {
  resize(size);
}

const ArrayList& ArrayList::in(const NDArray& x) {
  if (!x.is_list()) fail(ErrorCode::kDType, "expected a list of arrays, got ", describe(x));
  const std::optional<ArrayList>& list = static_cast<ListHeader&>(x.header()).list;
  if (!list) fail(ErrorCode::kInternal, "a list was read during inference");
  return *list;
}

NDArray ArrayList::on_edge() const { return make_list(*this); }

void ArrayList::destroy_header(NDArray::Header* header) { delete static_cast<ListHeader*>(header); }

NDArray list_type() { return make_list(std::nullopt); }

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
  if (element.is_list()) fail(ErrorCode::kUnsupported, "a list cannot hold another list");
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
