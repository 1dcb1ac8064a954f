#include "primitives/classical/forest.h"

#include <cmath>

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/selection.h"
#include "primitives/sort/sort.h"

namespace nd {
namespace {

enum Input : uint8_t { kRows, kNodes, kRoots, kColumns, kTargets, kWeights };

std::span<const int32_t> elements_of(const NDArray& x) {
  return {x.data<int32_t>(), static_cast<size_t>(x.size())};
}

void require_sound(bool holds) {
  if (!holds) fail(ErrorCode::kFormat, "the tables of the trees are damaged");
}

struct ScoreForest {
  static constexpr Traits traits{.name = "forest"};
  int64_t leaf_count;
  int64_t target_count;
  Aggregate aggregate;

  Type infer(ArraySpan inputs) const {
    return {DType::kFloat64, {inputs[kRows].dim(0), target_count}};
  }
  void eval(ArraySpan inputs, const NDArray& out) const {
    const NDArray x = packed(inputs[kRows]);
    kernels::score_forest(forest_in(inputs), x.data<float>(), x.dim(0), x.dim(1),
                          out.data<double>());
  }

  kernels::Forest forest_in(ArraySpan inputs) const {
    return {inputs[kNodes].data<kernels::TreeNode>() + leaf_count,
            elements_of(inputs[kRoots]),
            elements_of(inputs[kColumns]),
            inputs[kTargets].data<int32_t>(),
            inputs[kWeights].data<double>(),
            static_cast<size_t>(target_count),
            aggregate};
  }

  /// The kernel trusts every index, and a saved graph may hold anything.
  void check(ArraySpan inputs) const {
    for (size_t i = kNodes; i <= kWeights; ++i) {
      require_sound(inputs[i].is_contiguous() && inputs[i].size() > 0 &&
                    inputs[i].dtype() == (i == kWeights ? DType::kFloat64 : DType::kInt32));
    }
    const int64_t count = inputs[kNodes].size() / 4;
    const int64_t weights = inputs[kWeights].size();
    require_sound(leaf_count > 0 && leaf_count <= count && inputs[kTargets].size() == weights);
    const kernels::Forest forest = forest_in(inputs);
    const int64_t tests = count - leaf_count;
    bool holds = forest.targets[weights - 1] >= 0;
    for (int64_t i = -leaf_count; i < tests; ++i) {
      const kernels::TreeNode& node = forest.nodes[i];
      holds &= node.column >= 0 && node.column < std::ssize(forest.columns);
      holds &= i >= 0 || (node.bound >= 0 && node.bound < weights);
      for (int32_t next : node.next) holds &= i < 0 ? next == i : next >= -leaf_count && next < i;
    }
    for (int32_t root : forest.roots) holds &= root >= -leaf_count && root < tests;
    for (int32_t target : elements_of(inputs[kTargets])) {
      holds &= target >= -target_count && target < target_count;
    }
    require_sound(holds);
    for (int32_t column : forest.columns) {
      if (column >= 0 && column / 2 < inputs[kRows].dim(1)) continue;
      fail(ErrorCode::kShape, "a tree reads feature ", column >> 1, ", but the input has ",
           inputs[kRows].dim(1), " features");
    }
  }
};

}  // namespace

NDArray score_forest(const NDArray& x, const ForestTables& tables, Aggregate aggregate) {
  require_sound(tables.target_count > 0 && tables.target_count <= INT32_MAX);
  const ScoreForest primitive{tables.leaf_count, tables.target_count, aggregate};
  const Arrays inputs{
      x, tables.nodes, tables.roots, tables.columns, tables.targets, tables.weights};
  if (!inferring()) primitive.check(inputs);
  return nd::apply(primitive, inputs);
}

NDArray ranks_among(const NDArray& sorted, const NDArray& x) {
  // float32 counts exactly up to twice this.
  constexpr int64_t kMaxValues = 1 << 23;
  if (sorted.size() > kMaxValues) {
    fail(ErrorCode::kLimit, "float64 trees may have at most ", kMaxValues, " thresholds");
  }
  const NDArray ranks = search_sorted(sorted, x, false) + search_sorted(sorted, x, true);
  return where(isnan(x), number(NAN), astype(ranks, DType::kFloat32));
}

}  // namespace nd
