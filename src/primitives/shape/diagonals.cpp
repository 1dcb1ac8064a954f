#include "primitives/shape/diagonals.h"

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "kernels/index/band.h"
#include "primitives/gradients/sources.h"

namespace nd {
namespace {

NDArray diagonal_gradient(const Backward& b) {
  return embed_diagonal(b.grad(), b.input().shape(), b.saved()[0]);
}

Sources diagonal_sources(const TapeEntry& entry, size_t) {
  const NDArray& x = entry.inputs[0];
  const int64_t offset = entry.outputs[0].size() > 0 ? entry.saved[0] : 0;
  return {entry.outputs[0].shape(),
          contiguous_strides(x.shape()).first(x.ndim() - 2) + Dims{x.dim(-1) + 1},
          offset < 0 ? -offset * x.dim(-1) : offset};
}

constexpr Primitive kDiagonal{"diagonal", diagonal_gradient, diagonal_sources};
constexpr Primitive kEmbedDiagonal{
    "diag", [](const Backward& b) { return diagonal(b.grad(), b.saved()[0]); }};
constexpr Primitive kBand{
    "band", [](const Backward& b) { return band(b.grad(), b.saved()[0], b.saved()[1]); }};

void require_matrices(const NDArray& x) {
  if (x.ndim() < 2) fail(ErrorCode::kShape, "expected matrices [..., m, n], got ", x.shape());
}

/// An offset that lies outside every matrix if this one does, and cannot overflow in a sum.
int64_t tame(int64_t offset) {
  constexpr int64_t kBeyondAnySize = int64_t{1} << 54;
  return std::clamp(offset, -kBeyondAnySize, kBeyondAnySize);
}

}  // namespace

NDArray diagonal(const NDArray& x, int64_t offset) {
  require_matrices(x);
  const size_t batch = x.ndim() - 2;
  const int64_t row = std::max<int64_t>(-tame(offset), 0);
  const int64_t column = std::max<int64_t>(tame(offset), 0);
  const int64_t rows = add_sizes(x.dim(-2), -row);
  const int64_t columns = add_sizes(x.dim(-1), -column);
  const int64_t shorter = std::min(rows, columns);
  const int64_t length = shorter == kUnknown ? kUnknown : std::max<int64_t>(shorter, 0);
  const int64_t down = x.strides()[batch];
  const int64_t across = x.strides()[batch + 1];
  return apply_view(kDiagonal, x, x.shape().first(batch) + Shape{length},
                    x.strides().first(batch) + Dims{down + across},
                    length > 0 ? row * down + column * across : 0, {offset});
}

NDArray embed_diagonal(const NDArray& values, const Shape& shape, int64_t offset) {
  const auto compute = [&](const NDArray& out) {
    write_elements(scalar(0, out.dtype()), out);
    write_elements(values, diagonal(out, offset));
  };
  return apply(kEmbedDiagonal, {values}, values.dtype(), shape, compute, {offset});
}

NDArray band(const NDArray& x, int64_t lowest, int64_t highest) {
  require_matrices(x);
  const auto compute = [&](const NDArray& out) {
    const auto rows = static_cast<size_t>(x.dim(-2));
    const auto columns = static_cast<size_t>(x.dim(-1));
    const size_t matrices = static_cast<size_t>(x.size()) / (rows * columns);
    kernels::copy_band(packed(x).data(), {matrices, rows, columns, tame(lowest), tame(highest)},
                       size_of(x.dtype()), out.data());
  };
  return apply(kBand, {x}, x.dtype(), x.shape(), compute, {lowest, highest});
}

}  // namespace nd
