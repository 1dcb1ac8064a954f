#include "primitives/image/suppress.h"

#include <algorithm>

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"

namespace nd {
namespace {

constexpr Traits kSuppressTraits{"non-max suppression"};
constexpr Mark kSuppress{kSuppressTraits};

}  // namespace

Suppression suppression(int64_t limit, double overlap_threshold, double score_threshold) {
  if (limit < 0) fail(ErrorCode::kArgument, "expected a limit of 0 or more boxes, got ", limit);
  return {static_cast<size_t>(std::min<int64_t>(limit, INT32_MAX)), overlap_threshold,
          score_threshold};
}

Arrays suppress(const NDArray& boxes, const NDArray& scores, const Suppression& how,
                DType working) {
  if (scores.ndim() != 1 ||
      !shapes_agree(boxes.shape(), {scores.size(), how.given_overlaps ? scores.size() : 4})) {
    fail(ErrorCode::kShape, "expected ", how.given_overlaps ? "overlaps [n, n]" : "boxes [n, 4]",
         " and scores [n], got ", boxes.shape(), " and ", scores.shape());
  }
  if (!how.given_overlaps && !(how.overlap_threshold >= 0 && how.overlap_threshold <= 1)) {
    fail(ErrorCode::kArgument, "expected an IoU threshold from 0 to 1, got ",
         how.overlap_threshold);
  }
  if (!(how.sigma >= 0)) {
    fail(ErrorCode::kArgument, "expected a sigma of 0 or more, got ", how.sigma);
  }
  if (inferring()) {
    return {NDArray::without_data(DType::kInt32, {kUnknown}),
            NDArray::without_data(scores.dtype(), {kUnknown})};
  }
  const NDArray chosen = NDArray::empty(DType::kInt32, scores.shape());
  const NDArray lowered = NDArray::empty(working, scores.shape());
  const auto run = [&]<class T>(T* chosen_scores) {
    return static_cast<int64_t>(kernels::suppress(how, packed(boxes, working).data<T>(),
                                                  packed(scores, working).data<T>(), scores.size(),
                                                  chosen.data<int32_t>(), chosen_scores));
  };
  const Shape found{working == DType::kFloat32 ? run(lowered.data<float>())
                                               : run(lowered.data<double>())};
  return {copy_elements(chosen.view(found, {1})),
          with_rule(kSuppress, {boxes, scores},
                    copy_elements(lowered.view(found, {1}), scores.dtype()))};
}

Dims suppress_classes(const NDArray& boxes, const NDArray& scores, const Suppression& how) {
  const NDArray corners = packed(boxes, DType::kFloat32);
  const NDArray rows = packed(scores, DType::kFloat32);
  const int64_t count = scores.dim(1);
  Dims positions;
  for (int64_t first = 0; first < scores.size(); first += count) {
    const NDArray chosen =
        suppress(corners.view({count, 4}, {4, 1}, boxes.dim(0) == 1 ? 0 : 4 * first),
                 rows.view({count}, {1}, first), how)[0];
    for (int64_t i = 0; i < chosen.size(); ++i)
      positions.push_back(first + chosen.data<int32_t>()[i]);
  }
  return positions;
}

}  // namespace nd
