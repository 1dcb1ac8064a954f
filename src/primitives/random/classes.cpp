#include "primitives/random/classes.h"

#include <cmath>
#include <limits>
#include <numeric>

#include "array/elements.h"
#include "core/error.h"
#include "kernels/random/categorical.h"
#include "kernels/random/integers.h"
#include "primitives/random/sample.h"

namespace nd {
namespace {

constexpr Primitive kClasses{"a sampler", zero_gradient};

void check_size(int64_t size) {
  if (size == kUnknown || (size >= 0 && size <= std::numeric_limits<int32_t>::max())) return;
  fail(size < 0 ? ErrorCode::kArgument : ErrorCode::kLimit,
       "expected from 0 to 2^31 - 1 items to draw from, got ", size);
}

int64_t blocks_of(int64_t words) { return (words + 3) / 4; }

std::vector<double> checked_probabilities(const NDArray& p) {
  require_within(p, 0, 1, "probabilities p in [0, 1]");
  std::vector<double> probabilities = to_doubles(p);
  const double total = std::accumulate(probabilities.begin(), probabilities.end(), 0.0);
  // As in NumPy, about the square root of the dtype's precision.
  const double tolerance = is_half(p.dtype()) ? 0.03 : p.dtype() == DType::kFloat32 ? 3e-4 : 1.5e-8;
  if (std::fabs(total - 1) > tolerance) {
    fail(ErrorCode::kArgument, "expected probabilities p that sum to 1, got a sum of ", total);
  }
  return probabilities;
}

void fill_choices(int64_t size, bool replace, const NDArray& p, const RandomStream& stream,
                  const NDArray& out) {
  if (size == 0 || (!replace && out.size() > size)) {
    fail(ErrorCode::kArgument, "cannot choose ", out.size(), " of ", size, " items",
         replace ? "" : " without replace");
  }
  const kernels::Draws draws = draws_in(out, {});
  if (!p) {
    const kernels::IntegerRange all{0, static_cast<uint64_t>(size - 1)};
    if (replace) return kernels::integers(stream.state, {&all, 1}, draws);
    return kernels::permutation(stream.state, size, draws.samples, out.data<uint32_t>());
  }
  const std::vector<double> probabilities = checked_probabilities(p);
  if (replace) {
    return kernels::categorical(
        stream.state, {ParameterReader(p, p.shape()), probabilities.size(), false}, true, draws);
  }
  kernels::distinct_classes(std::get<kernels::FastState>(stream.state), probabilities,
                            {out.data<uint32_t>(), draws.samples});
}

}  // namespace

NDArray categorical(const Shape& shape, const NDArray& logits, DType dtype, bool batch_first,
                    bool validate, RandomStream& stream) {
  if (dtype != DType::kInt32 && dtype != DType::kInt64) {
    fail(ErrorCode::kDType, "expected int32 or int64 for the classes, got ", dtype);
  }
  if (logits.ndim() == 0 || logits.dim(-1) == 0) {
    fail(ErrorCode::kShape, "expected logits [..., classes] with at least one class, got ",
         logits.shape());
  }
  check_size(logits.dim(-1));
  if (validate) {
    require_within(logits, -INFINITY, std::numeric_limits<double>::max(),
                   "logits that are finite or -Infinity");
  }
  const Shape batch = logits.shape().first(logits.ndim() - 1);
  const auto compute = [&](const NDArray& out) {
    const ParameterReader read(logits, logits.shape());
    kernels::categorical(stream.state, {read, static_cast<size_t>(logits.dim(-1)), true},
                         batch_first, draws_in(out, batch));
  };
  NDArray result =
      apply(kClasses, {logits}, dtype, batch_first ? batch + shape : shape + batch, compute);
  if (inferring()) return result;
  // TensorFlow rounds each row's samples up to a multiple of four, and counts each twice.
  const int64_t groups =
      result.size() == 0 ? 0 : element_count(batch) * blocks_of(element_count(shape));
  stream.advance(8 * kernels::kBlocksPerElement * groups);
  return result;
}

NDArray random_order(int64_t size, RandomStream& stream) {
  check_size(size);
  NDArray order = apply(kClasses, {}, DType::kInt32, {size}, [&](const NDArray& out) {
    kernels::permutation(stream.state, size, size, out.data<uint32_t>());
  });
  if (!inferring()) stream.advance(blocks_of(size - 1));
  return order;
}

NDArray choose_indices(const Shape& shape, int64_t size, bool replace, const NDArray& p,
                       RandomStream& stream) {
  require_fast(stream);
  check_size(size);
  if (p && !shapes_agree(p.shape(), {size})) {
    fail(ErrorCode::kShape, "expected p of shape ", Shape{size}, ", got ", p.shape());
  }
  return draw(kClasses, {}, DType::kInt32, shape, stream,
              [&](const NDArray& out) { fill_choices(size, replace, p, stream, out); });
}

}  // namespace nd
