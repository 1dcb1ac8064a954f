#include "primitives/shape/diagonals.h"

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "kernels/index/band.h"
#include "primitives/batch.h"
#include "primitives/gradients/sources.h"

namespace nd {
namespace {

void require_matrices(const NDArray& x) {
  if (x.ndim() < 2) fail(ErrorCode::kShape, "expected matrices [..., m, n], got ", x.shape());
}

/// An offset that lies outside every matrix if this one does, and cannot overflow in a sum.
int64_t tame(int64_t offset) {
  constexpr int64_t kBeyondAnySize = int64_t{1} << 54;
  return std::clamp(offset, -kBeyondAnySize, kBeyondAnySize);
}

struct MatrixDiagonal {
  static constexpr Traits traits{.name = "diagonal", .batching = Batching::kLeading};
  int64_t offset;

  Layout view(ArraySpan inputs) const {
    const NDArray& x = inputs[0];
    const size_t batch = x.ndim() - 2;
    const int64_t row = std::max<int64_t>(-offset, 0);
    const int64_t column = std::max<int64_t>(offset, 0);
    const int64_t shorter = std::min(add_sizes(x.dim(-2), -row), add_sizes(x.dim(-1), -column));
    const int64_t length = shorter == kUnknown ? kUnknown : std::max<int64_t>(shorter, 0);
    const int64_t down = x.strides()[batch];
    const int64_t across = x.strides()[batch + 1];
    return {x.shape().first(batch) + Shape{length}, x.strides().first(batch) + Dims{down + across},
            length > 0 ? row * down + column * across : 0};
  }
  NDArray vjp(const Backward& b) const {
    return embed_diagonal(b.grad(), b.input().shape(), offset);
  }
  Sources sources(const Step& step, size_t) const {
    const NDArray& x = step.inputs[0];
    const int64_t shift = step.outputs[0].size() > 0 ? offset : 0;
    return {step.outputs[0].shape(),
            contiguous_strides(x.shape()).first(x.ndim() - 2) + Dims{x.dim(-1) + 1},
            shift < 0 ? -shift * x.dim(-1) : shift};
  }
  Dims attributes() const { return {offset}; }
};

struct EmbedDiagonal {
  static constexpr Traits traits{.name = "diag", .takes_complex = true};
  Shape shape;
  int64_t offset;

  Type infer(ArraySpan inputs) const { return {inputs[0].dtype(), shape}; }
  void eval(ArraySpan inputs, const NDArray& out) const {
    write_elements(scalar(0, out.dtype()), out);
    write_elements(inputs[0], diagonal(out, offset));
  }
  NDArray vjp(const Backward& b) const { return diagonal(b.grad(), offset); }
  NDArray batch(const Batch& batch) const {
    return embed_diagonal(batch.aligned(0, shape.size() - 1), Shape{batch.size()} + shape, offset);
  }
  Dims attributes() const { return {offset}; }
};

struct Band {
  static constexpr Traits traits{
      .name = "band", .batching = Batching::kLeading, .takes_complex = true};
  int64_t lowest;
  int64_t highest;

  Type infer(ArraySpan inputs) const { return type_of(inputs[0]); }
  void eval(ArraySpan inputs, const NDArray& out) const {
    const auto rows = static_cast<size_t>(out.dim(-2));
    const auto columns = static_cast<size_t>(out.dim(-1));
    const size_t matrices = static_cast<size_t>(out.size()) / (rows * columns);
    kernels::copy_band(packed(inputs[0]).data(), {matrices, rows, columns, lowest, highest},
                       size_of(out.dtype()), out.data());
  }
  NDArray vjp(const Backward& b) const { return apply(*this, {b.grad()}); }
  Dims attributes() const { return {lowest, highest}; }
};

}  // namespace

NDArray diagonal(const NDArray& x, int64_t offset) {
  require_matrices(x);
  return apply(MatrixDiagonal{tame(offset)}, {x});
}

NDArray embed_diagonal(const NDArray& values, const Shape& shape, int64_t offset) {
  return apply(EmbedDiagonal{shape, offset}, {values});
}

NDArray band(const NDArray& x, int64_t lowest, int64_t highest) {
  require_matrices(x);
  return apply(Band{tame(lowest), tame(highest)}, {x});
}

}  // namespace nd
