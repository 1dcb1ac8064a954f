#include "primitives/reinterpret.h"

#include <cstring>

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"

namespace nd {
namespace {

constexpr Primitive kReinterpret{"bitcast", zero_gradient};

}  // namespace

NDArray reinterpret(const NDArray& x, DType dtype) {
  if (dtype == DType::kBool) fail(ErrorCode::kDType, "cannot read bytes as bool");
  const auto from = static_cast<int64_t>(size_of(x.dtype()));
  const auto to = static_cast<int64_t>(size_of(dtype));
  Shape shape = x.shape();
  if (from > to) shape.push_back(from / to);
  if (from < to) {
    if (shape.empty() || !sizes_agree(shape.back(), to / from)) {
      fail(ErrorCode::kShape, "expected a last axis of ", to / from, " to read as ", dtype,
           ", got ", describe(x));
    }
    shape.erase(shape.size() - 1);
  }
  return apply(kReinterpret, {x}, dtype, shape, [&](const NDArray& out) {
    std::memcpy(out.data(), packed(x).data(), out.size() * to);
  });
}

}  // namespace nd
