// The ops that prepare a model's features.
#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/onnx/families.h"
#include "ops/onnx/ml/scores.h"
#include "ops/registry/required.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/exponential.h"
#include "primitives/elementwise/logic.h"
#include "primitives/elementwise/selection.h"
#include "primitives/index/gather.h"
#include "primitives/reduce/reduce.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"
#include "primitives/sort/sort.h"

namespace nd::onnx {
namespace {

enum class Norm : uint8_t { kMax, kL1, kL2 };

/// One value for all the features, or one for each.
NDArray per_feature(const char* role, const NDArray& values, const NDArray& x) {
  require_min_rank_of("X", x, 1);
  if (values.size() != 1) require_shape_of(role, values, {x.dim(-1)});
  return values;
}

/// Equality by which NaN is itself.
NDArray matches(const NDArray& a, const NDArray& b) {
  return is_float(a.dtype()) ? logical_or(equal(a, b), logical_and(isnan(a), isnan(b)))
                             : equal(a, b);
}

NDArray as_floats(const NDArray& x) {
  return x.dtype() == DType::kFloat64 ? x : astype(x, DType::kFloat32);
}

NDArray extract(const NDArray& x, const NDArray& indices) {
  require_min_rank_of("X", x, 1);
  return take(with_leading_axes(x, 2), as_indices_below(x.dim(-1), ravel(indices), "Y"), -1);
}

NDArray binarize(const NDArray& x, double threshold) {
  return astype(greater(x, number(threshold)), x.dtype());
}

NDArray scale(const NDArray& x, const NDArray& offset, const NDArray& factor) {
  NDArray y = as_floats(x);
  if (offset) y = y - per_feature("offset", offset, x);
  if (factor) y = y * per_feature("scale", factor, x);
  return astype(y, DType::kFloat32);
}

NDArray normalize(const NDArray& x, Norm norm) {
  const NDArray y = as_floats(x);
  const Dims last{-1};
  const NDArray size = norm == Norm::kMax  ? max(y, last, true)
                       : norm == Norm::kL1 ? sum(abs(y), last, true)
                                           : sqrt(sum(square(y), last, true));
  return astype(y / where(size, size, number(1)), DType::kFloat32);
}

NDArray impute(const NDArray& x, double real, int64_t integer, const Arguments& rest) {
  const bool has_floats = is_float(x.dtype());
  const char* const role = has_floats ? "imputed_value_floats" : "imputed_value_int64s";
  const NDArray values = astype(required<NDArray>(rest, role), x.dtype());
  return where(matches(x, has_floats ? number(real) : integer_number(integer)),
               per_feature(role, values, x), x);
}

NDArray one_hot(const NDArray& x, bool allows_others, const NDArray& codes, const Arguments& rest) {
  const NDArray categories = codes ? codes : required<NDArray>(rest, "cats_int64s");
  const NDArray hits = equal(expand_dims(astype(x, DType::kInt64), {-1}), categories);
  if (!allows_others) {
    verify({any(hits, Dims{-1})}, [](ArraySpan known) {
      if (to_doubles(all(known[0]))[0] != 0) return;
      fail(ErrorCode::kArgument, "X holds a value that is none of the categories");
    });
  }
  return astype(hits, DType::kFloat32);
}

/// Each input is cut or padded with zeros to its width.
NDArray vectorize(const Arrays& inputs, const Dims& widths) {
  if (widths.size() != inputs.size()) {
    fail(ErrorCode::kShape, "expected inputdimensions for ", inputs.size(), " inputs");
  }
  Arrays parts;
  for (size_t i = 0; i < inputs.size(); ++i) {
    require_count("inputdimensions", widths[i]);
    const NDArray x = as_rows(inputs[i]);
    const NDArray kept = narrow(x, 1, 0, std::min(x.dim(1), widths[i]));
    parts.push_back(embed(kept, {0, 0}, {1, 1}, {x.dim(0), widths[i]}));
  }
  return concat(parts, 1);
}

/// The keys ascend, and the last of equal ones counts.
NDArray look_up(const NDArray& x, const NDArray& keys, const NDArray& values,
                const NDArray& otherwise) {
  require_shape_of("the values", values, keys.shape());
  // A place of -1 is the last key, which is then no match.
  const NDArray places = search_sorted(keys, x, true) - integer_number(1);
  return where(matches(take(keys, places, 0), x), take(values, places, 0), reshape(otherwise, {}));
}

constexpr Op kOps[] = {
    {"onnx.ai.onnx.ml.ArrayFeatureExtractor(X: array, Y: indices) -> Z: X", "", bind<extract>,
     kAnySizes, "take"},
    {"onnx.ai.onnx.ml.Binarizer(X: array, *, threshold: float = 0) -> Y: X", "", bind<binarize>,
     kAnySizes},
    {"onnx.ai.onnx.ml.Scaler(X: array, *, offset: array?, scale: array?) -> Y: float32", "",
     bind<scale>, kAnySizes},
    {"onnx.ai.onnx.ml.Normalizer(X: array, *, norm: 'MAX'|'L1'|'L2' = 'MAX') -> Y: float32", "",
     bind<normalize>, kAnySizes},
    {"onnx.ai.onnx.ml.Imputer(X: array, *, replaced_value_float: float = 0, "
     "replaced_value_int64: int = 0, imputed_value_floats: array?, imputed_value_int64s: array?) "
     "-> Y: X",
     "", bind<impute>, kAnySizes},
    {"onnx.ai.onnx.ml.OneHotEncoder(X: array, *, zeros: bool = true, cats_strings: array?, "
     "cats_int64s: array?) -> Y: float32",
     "", bind<one_hot>, kAnySizes},
    {"onnx.ai.onnx.ml.FeatureVectorizer(X: arrays, *, inputdimensions: ints) -> Y: float32", "",
     bind<vectorize>},
    {"onnx._LookUp(x: array, keys: array, values: array, otherwise: array) -> y: values", "",
     bind<look_up>, kAnySizes},
};

}  // namespace

std::span<const Op> feature_ops() { return kOps; }

}  // namespace nd::onnx
