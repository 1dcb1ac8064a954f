#include "primitives/random/resolution.h"

#include "array/apply.h"
#include "core/error.h"
#include "primitives/random/sample.h"

namespace nd {
namespace {

using kernels::Fit;

/// In the order of Distribution.
constexpr const char* kParameterNames[][2] = {
    {"low", "high"},    {"mean", "std"},    {"mean", "std"}, {"mean", "std"},
    {"scale", nullptr}, {"alpha", "scale"}, {"a", "b"},      {"rate", nullptr},
};

[[noreturn]] void refuse(Distribution distribution, double first, double second, DType dtype) {
  const auto [first_name, second_name] = kParameterNames[static_cast<size_t>(distribution)];
  const bool is_coarse = kernels::fit_of(distribution, first, second, dtype) == Fit::kTooCoarse;
  const std::string problem =
      text(dtype, is_coarse ? " cannot resolve the spread of" : " cannot hold the samples of", " ",
           first_name, " ", first, second_name ? text(" and ", second_name, " ", second) : "");
  for (DType wider : {DType::kFloat32, DType::kFloat64}) {
    if (kernels::fit_of(distribution, first, second, wider) != Fit::kFits) continue;
    fail(ErrorCode::kDType, problem, "; use dtype '", wider, "'");
  }
  fail(ErrorCode::kArgument, problem, ", nor can any other dtype");
}

}  // namespace

void require_resolution(Distribution distribution, const NDArray& first, const NDArray& second,
                        DType dtype) {
  if (!is_float(dtype)) return;
  verify({first, second}, [=](ArraySpan given) {
    const Shape both = broadcast_shapes(given[0].shape(), given[1].shape());
    const int64_t count = checked_element_count(both);
    if (count == 0 || kernels::ranges_fit(distribution, kernels::value_range(given[0].strided()),
                                          kernels::value_range(given[1].strided()), dtype)) {
      return;
    }
    const auto misfit = kernels::find_misfit(distribution, ParameterReader(given[0], both),
                                             ParameterReader(given[1], both), count, dtype);
    if (misfit) refuse(distribution, misfit->first, misfit->second, dtype);
  });
}

}  // namespace nd
