// Lookup tables, and variables that a run assigns.
#include "array/apply.h"
#include "array/elements.h"
#include "array/mode.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/registry/call.h"
#include "ops/tensorflow/families.h"
#include "primitives/convert.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/selection.h"
#include "primitives/index/gather.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"
#include "primitives/sort/sort.h"

namespace nd::tensorflow {
namespace {

constexpr DType kWord = DType::kInt64;

/// A table is int64 [2, n]: its keys in order, and then their values, with a float as its 64 bits.
NDArray make_table(const NDArray& keys, const NDArray& values) {
  require_rank_of("keys", keys, 1);
  require_shape_of("values", values, keys.shape());
  if (!is_integer(keys.dtype()))
    fail(ErrorCode::kDType, "expected integer keys, got ", keys.dtype());
  const NDArray words =
      is_float(values.dtype())
          ? call("tf.Bitcast", {astype(values, DType::kFloat64)}, {{"type", kWord}})
          : astype(values, kWord);
  return take(stack({astype(keys, kWord), words}, 0), argsort(keys, 0), 1);
}

NDArray find(const NDArray& table, const NDArray& keys, const NDArray& fallback) {
  require_shape_of("the table", table, {2, kUnknown});
  require_broadcast_of("default_value", fallback, keys.shape());
  if (inferring() || table.size() == 0) return filled(keys.shape(), fallback, fallback.dtype());
  const Arrays rows = unstack(table, 0);
  const NDArray wanted = astype(keys, kWord);
  const NDArray places =
      minimum(search_sorted(rows[0], wanted, false), integer_number(table.dim(1) - 1));
  NDArray values = take(rows[1], places, 0);
  if (is_float(fallback.dtype()))
    values = call("tf.Bitcast", {values}, {{"type", DType::kFloat64}});
  return where(equal(take(rows[0], places, 0), wanted), astype(values, fallback.dtype()), fallback);
}

NDArray count_keys(const NDArray& table) { return astype(call("size", {table, -1}), kWord); }

/// SameDiff::output() stores the result once the run has ended, and `fit` once the step has.
NDArray next_value(const NDArray& variable, const NDArray& value) {
  require_shape_of("the assigned value", value, variable.shape());
  if (!inferring()) RunMode::report({variable.alias(), value.alias(), 0});
  return identity(value);
}

NDArray handle(const NDArray& variable) {
  if (inferring()) return identity(variable);
  fail(ErrorCode::kUnsupported, "a branch or loop takes a variable that the run assigns");
}

constexpr Op kOps[] = {
    {"tf._Table(keys: array, values: array) -> table: int64", "", bind<make_table>, kAnySizes},
    {"tf.LookupTableFindV2(fixed table_handle: array, keys: array, fixed default_value: array) "
     "-> values: default_value",
     "Only integer keys.", bind<find>, kAnySizes},
    {"tf.LookupTableSizeV2(table_handle: array) -> size: int64", "", bind<count_keys>, kAnySizes},
    {"tf._NextValue(variable: array, value: array) -> y: value", "", bind<next_value>,
     kAnySizes | kVaries},
    {"tf._Handle(variable: array) -> y: variable", "", bind<handle>, kAnySizes | kVaries},
};

}  // namespace

std::span<const Op> state_ops() { return kOps; }

}  // namespace nd::tensorflow
