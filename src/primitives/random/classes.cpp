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

constexpr Traits kClasses = sampler_traits("a sampler");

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

void fill_choices(int64_t size, bool replace, const NDArray& p, const RandomStream::State& state,
                  const NDArray& out) {
  if (size == 0 || (!replace && out.size() > size)) {
    fail(ErrorCode::kArgument, "cannot choose ", out.size(), " of ", size, " items",
         replace ? "" : " without replace");
  }
  const kernels::Draws draws = draws_in(out, {});
  if (!p) {
    const kernels::IntegerRange all{0, static_cast<uint64_t>(size - 1)};
    if (replace) return kernels::integers(state, {&all, 1}, draws);
    return kernels::permutation(state, size, draws.samples, out.data<uint32_t>());
  }
  const std::vector<double> probabilities = checked_probabilities(p);
  if (replace) {
    return kernels::categorical(state, {ParameterReader(p, p.shape()), probabilities.size(), false},
                                true, draws);
  }
  kernels::distinct_classes(std::get<kernels::FastState>(state), probabilities,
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
  const auto fill = [=](const RandomStream::State& state, ArraySpan inputs, const NDArray& out) {
    const ParameterReader read(inputs[0], inputs[0].shape());
    kernels::categorical(state, {read, static_cast<size_t>(inputs[0].dim(-1)), true}, batch_first,
                         draws_in(out, batch));
  };
  const Shape result = batch_first ? batch + shape : shape + batch;
  // TensorFlow rounds each row's samples up to a multiple of four, and counts each twice.
  const bool has_draws = !inferring() && checked_element_count(result) > 0;
  const int64_t groups = has_draws ? element_count(batch) * blocks_of(element_count(shape)) : 0;
  return draw(kClasses, {logits}, {dtype, result}, stream, fill,
              8 * kernels::kBlocksPerElement * groups);
}

NDArray random_order(int64_t size, RandomStream& stream) {
  check_size(size);
  const auto fill = [](const RandomStream::State& state, ArraySpan, const NDArray& out) {
    kernels::permutation(state, out.size(), out.size(), out.data<uint32_t>());
  };
  return draw(kClasses, {}, {DType::kInt32, {size}}, stream, fill,
              inferring() ? 0 : blocks_of(size - 1));
}

NDArray choose_indices(const Shape& shape, int64_t size, bool replace, const NDArray& p,
                       RandomStream& stream) {
  require_fast(stream);
  check_size(size);
  if (p && !shapes_agree(p.shape(), {size})) {
    fail(ErrorCode::kShape, "expected p of shape ", Shape{size}, ", got ", p.shape());
  }
  const auto fill = [=](const RandomStream::State& state, ArraySpan inputs, const NDArray& out) {
    fill_choices(size, replace, inputs.empty() ? NDArray() : inputs[0], state, out);
  };
  return draw(kClasses, {&p, p ? 1U : 0U}, {DType::kInt32, shape}, stream, fill);
}

}  // namespace nd
