// The ops that read or write diagonals.
#include <algorithm>

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/tensorflow/families.h"
#include "primitives/convert.h"
#include "primitives/index/gather.h"
#include "primitives/shape/diagonals.h"
#include "primitives/shape/views.h"

namespace nd::tensorflow {
namespace {

NDArray diag(const NDArray& x) {
  require_min_rank_of("diagonal", x, 1);
  return reshape(embed_diagonal(ravel(x), {x.size(), x.size()}), x.shape() + x.shape());
}

NDArray diag_part(const NDArray& x) {
  const Shape half = x.shape().first(x.ndim() / 2);
  require_min_rank_of("input", x, 2);
  require_shape_of("input", x, half + half);
  return reshape(diagonal(reshape(x, {element_count(half), element_count(half)})), half);
}

NDArray band_part(const NDArray& x, int64_t below, int64_t above) {
  return band(x, below < 0 ? -INT64_MAX : -below, above < 0 ? INT64_MAX : above);
}

/// To which side the short diagonals above the main one keep, and then those below it.
enum class Align : uint8_t { kLeftLeft, kLeftRight, kRightLeft, kRightRight };

/// A run of diagonals. Apart from a matrix they are packed, one to a row, from the highest down.
struct Diagonals {
  explicit Diagonals(const Dims& k) {
    if (k.empty() || k.size() > 2 || k[0] > k.back() || k[0] < INT32_MIN || k.back() > INT32_MAX) {
      fail(ErrorCode::kArgument, "expected one diagonal or a rising pair for k, got ", k);
    }
    lowest = k[0];
    highest = k.back();
  }

  /// The rows and columns that the longest of them does not cross.
  int64_t idle_rows() const { return std::max<int64_t>(-highest, 0); }
  int64_t idle_columns() const { return std::max<int64_t>(lowest, 0); }

  Shape packed_shape(const NDArray& matrices) const {
    require_min_rank_of("input", matrices, 2);
    const int64_t rows = matrices.dim(-2);
    const int64_t columns = matrices.dim(-1);
    if ((lowest < 0 && rows != kUnknown && lowest <= -rows) ||
        (highest > 0 && columns != kUnknown && highest >= columns)) {
      fail(ErrorCode::kArgument, "diagonals ", lowest, " to ", highest, " reach beyond ",
           matrices.shape());
    }
    Shape shape = matrices.shape().first(matrices.ndim() - 2);
    if (lowest < highest) shape.push_back(highest - lowest + 1);
    shape.push_back(std::min(add_sizes(rows, -idle_rows()), add_sizes(columns, -idle_columns())));
    return shape;
  }

  /// The target, with the diagonals copied into it from the source. One of them is the matrices.
  NDArray transfer(const NDArray& source, const NDArray& target, bool packs, Align align) const {
    if (inferring() || source.size() == 0) return copy(target);
    const NDArray& matrices = packs ? source : target;
    const NDArray& rows = packs ? target : source;
    const int64_t longest = rows.dim(-1);
    const int64_t columns = matrices.dim(-1);
    const NDArray places = NDArray::empty(DType::kUInt32, {2, (highest - lowest + 1) * longest});
    auto* in_matrix = places.data<uint32_t>();
    auto* in_rows = in_matrix + places.dim(1);
    int64_t count = 0;
    for (int64_t k = highest; k >= lowest; --k) {
      const int64_t row = std::max<int64_t>(-k, 0);
      const int64_t length = std::min(matrices.dim(-2) - row, columns - row - k);
      const bool keeps_right = (static_cast<int>(align) & (k > 0 ? 2 : 1)) != 0;
      const int64_t start = (highest - k) * longest + (keeps_right ? longest - length : 0);
      for (int64_t i = 0; i < length; ++i, ++count) {
        in_matrix[count] = (row + i) * (columns + 1) + k;
        in_rows[count] = start + i;
      }
    }
    const auto part_of = [&](const NDArray& x, bool is_packed) {
      return Selection{places.view({count}, {1}, is_packed ? places.dim(1) : 0),
                       matrices.ndim() - 2, x.ndim()};
    };
    return scatter(target, part_of(target, packs), gather(source, part_of(source, !packs)),
                   Combine::kUpdate);
  }

  int64_t lowest;
  int64_t highest;
};

NDArray padding_of(const Shape& shape, const NDArray& value, DType dtype) {
  if (value) require_rank_of("padding_value", value, 0);
  return broadcast_to(value ? value : scalar(0, dtype), shape);
}

NDArray matrix_diag_part(const NDArray& x, const Dims& k, const NDArray& padding, Align align) {
  const Diagonals run(k);
  return run.transfer(x, padding_of(run.packed_shape(x), padding, x.dtype()), true, align);
}

NDArray matrix_set_diag(const NDArray& x, const NDArray& values, const Dims& k, Align align) {
  const Diagonals run(k);
  require_shape_of("diagonal", values, run.packed_shape(x));
  return run.transfer(values, x, false, align);
}

NDArray matrix_diag(const NDArray& values, const Dims& k, int64_t rows, int64_t columns,
                    const NDArray& padding, Align align) {
  const Diagonals run(k);
  const size_t axes = run.lowest < run.highest ? 2 : 1;
  require_min_rank_of("diagonal", values, axes);
  const int64_t min_rows = add_sizes(values.dim(-1), run.idle_rows());
  const int64_t min_columns = add_sizes(values.dim(-1), run.idle_columns());
  if (rows == -1 && columns == -1) rows = columns = std::max(min_rows, min_columns);
  const Shape shape = values.shape().first(values.ndim() - axes) +
                      Shape{rows == -1 ? min_rows : rows, columns == -1 ? min_columns : columns};
  const NDArray blank = padding_of(shape, padding, values.dtype());
  const bool may_be_empty = values.size() == 0 || values.size() == kUnknown;
  return may_be_empty ? copy(blank) : matrix_set_diag(blank, values, k, align);
}

constexpr Op kOps[] = {
    {"tf.Diag(diagonal: array) -> output: diagonal", "", bind<diag>, kAnySizes | kComplex, "diag"},
    {"tf.DiagPart(input: array) -> diagonal: input", "", bind<diag_part>, kAnySizes | kComplex,
     "diagonal"},
    {"tf.MatrixBandPart(input: array, num_lower: int, num_upper: int) -> band: input", "",
     bind<band_part>, kAnySizes | kComplex},
    {"tf.MatrixDiagPartV3(input: array, k: ints = [0], padding_value: array?, *, "
     "align: 'LEFT_LEFT'|'LEFT_RIGHT'|'RIGHT_LEFT'|'RIGHT_RIGHT' = 'RIGHT_LEFT') -> output: input",
     "", bind<matrix_diag_part>, kAnySizes | kComplex},
    {"tf.MatrixSetDiagV3(input: array, diagonal: array, k: ints = [0], *, "
     "align: 'LEFT_LEFT'|'LEFT_RIGHT'|'RIGHT_LEFT'|'RIGHT_RIGHT' = 'RIGHT_LEFT') -> output: input",
     "", bind<matrix_set_diag>, kAnySizes | kComplex},
    {"tf.MatrixDiagV3(input: array, k: ints = [0], num_rows: size = -1, num_cols: size = -1, "
     "padding_value: array?, *, "
     "align: 'LEFT_LEFT'|'LEFT_RIGHT'|'RIGHT_LEFT'|'RIGHT_RIGHT' = 'RIGHT_LEFT') -> output: input",
     "", bind<matrix_diag>, kAnySizes | kComplex},
};

}  // namespace

std::span<const Op> diagonal_ops() { return kOps; }

}  // namespace nd::tensorflow
