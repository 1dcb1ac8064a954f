// Reading and writing one element, for `item` and `setItem`. JavaScript has checked the position.
#include <emscripten/bind.h>

#include "array/context.h"
#include "array/provenance.h"
#include "boundary.h"
#include "kernels/cast.h"

namespace nd::bindings {
namespace {

std::byte* address_of(const NDArray& x, uint32_t position) {
  int64_t offset = position;
  if (!x.is_contiguous()) {
    offset = 0;
    for (size_t axis = x.ndim(); axis-- > 0;) {
      const auto size = static_cast<uint32_t>(x.shape()[axis]);
      offset += position % size * x.strides()[axis];
      position /= size;
    }
  }
  return x.data() + offset * static_cast<int64_t>(size_of(x.dtype()));
}

double read_element(Handle handle, uint32_t position) {
  const NDArray x = borrow(handle);
  Provenance::note_read(x);
  double value = 0;
  kernels::cast(x.dtype(), address_of(x, position), DType::kFloat64, &value, 1);
  return value;
}

/// False if it is left to assign(), which records a write in a trace, and words the errors.
bool write_element(Handle handle, uint32_t position, double value) {
  const NDArray x = borrow(handle);
  if (context.interpreter || !is_known(x) || x.is_read_only() || Tape::any_follows(x)) return false;
  alignas(double) std::byte element[2 * sizeof(double)];
  kernels::cast(DType::kFloat64, &value, x.dtype(), element, 1);
  if (!is_inexact(x.dtype())) {
    double stored = 0;
    kernels::cast(x.dtype(), element, DType::kFloat64, &stored, 1);
    // From 2^63 on, a value that saturates may also come back equal.
    if (stored != value || value >= 0x1p63) return false;
  }
  x.buffer()->prepare_to_write();
  std::copy_n(element, size_of(x.dtype()), address_of(x, position));
  x.buffer()->mark_written();
  return true;
}

}  // namespace

EMSCRIPTEN_BINDINGS(element) {
  emscripten::function("readElement", guarded<read_element>);
  emscripten::function("writeElement", guarded<write_element>);
}

}  // namespace nd::bindings
