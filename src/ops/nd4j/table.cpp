#include "ops/nd4j/table.h"

#include "array/apply.h"
#include "core/error.h"
#include "ops/nd4j/row.h"
#include "primitives/convert.h"

namespace nd::nd4j {
namespace {

constexpr Rows (*kFamilies[])() = {
    elementwise_rows, reduce_rows, shape_rows,       index_rows, creation_rows,  linalg_rows,

    activation_rows,  layer_rows,  convolution_rows, block_rows, recurrent_rows, loss_rows,
    image_rows,
};

/// run_row() stands in for the function, and infer_row_dtypes() for the dtype rule.
constexpr Binding kUnbound{nullptr, binding::kParameters<Arguments>};

// A list of dtypes is their names, apart by spaces.
constexpr const char* kSignature =
    "nd4j.(inputs: arrays?, iArgs: ints?, tArgs: floats?, bArgs: ints?, dArgs: string?, "
    "outputTypes: string?, dtype: dtype?) -> outputs: inputs...";
constexpr Op kPlain{kSignature, "", kUnbound, kAnyRank};
constexpr Op kMeasuring{kSignature, "", kUnbound, kAnyRank | kGivesSizes};
constexpr Op kMoving{kSignature, "", kUnbound, kAnyRank | kMovesElements};
constexpr Op kSampler{
    "nd4j.(inputs: arrays?, iArgs: ints?, tArgs: floats?, bArgs: ints?, dArgs: string?, "
    "outputTypes: string?, dtype: dtype?, stream: stream) -> outputs: inputs...",
    "", kUnbound, kAnyRank};

const Op& definition_of(const Row& row) {
  if (row.flags & kRandom) return kSampler;
  if (row.flags & kMeasures) return kMeasuring;
  return row.flags & (kMoves | kJoins) ? kMoving : kPlain;
}

Arrays results_of(const Row& row, OpCall& call) {
  if (row.flags & kGivesBool) call.gives({DType::kBool});
  if (row.flags & kGivesInt64) call.gives({DType::kInt64});
  if ((row.flags & kFloats) && !is_float(call.dtype_of(0))) {
    fail(ErrorCode::kDType, "expected floats, got ", call.dtype_of(0));
  }
  switch (row.kind) {
    case Row::Kind::kOne:
      return {row.one(call)};
    case Row::Kind::kMany:
      return row.many(call);
    case Row::Kind::kUnary:
      return {row.unary(call[0])};
    default:
      if (row.flags & kGivesBool) return {row.binary(call[0], call[1])};
      // SameDiff states floats for an integer and a float, in either order.
      const DType dtype = call.stated_dtypes().empty() ? call.dtype_of(0) : call.stated_dtypes()[0];
      return {astype(row.binary(astype(call[0], dtype), astype(call[1], dtype)), dtype)};
  }
}

Arrays run(const Row& row, OpCall& call) try {
  Arrays results = results_of(row, call);
  call.check_all_read();
  const std::vector<DType>& stated = call.stated_dtypes();
  if (stated.size() > results.size()) {
    fail(ErrorCode::kShape, "expected ", stated.size(), " results, got ", results.size());
  }
  for (size_t i = 0; i < stated.size(); ++i) results[i] = astype(results[i], stated[i]);
  return results;
} catch (const ShapeNotKnown&) {
  if (!inferring()) throw;
  return call.results_without_rank();
}

}  // namespace

void register_rows(std::vector<RegisteredOp>& ops) {
  for (const auto family : kFamilies) {
    for (const Row& row : family()) {
      ops.emplace_back(definition_of(row), row.name, row);
    }
  }
}

void give_seeded_stream(const Row& row, const Value& i_args, Value& stream) {
  if (!(row.flags & kSeeded) || is_given(stream)) return;
  const Dims* seeds = std::get_if<Dims>(&i_args);
  if (seeds && !seeds->empty()) stream = stream_of_seeds(*seeds);
}

Arrays run_row(const Row& row, const Arguments& arguments) {
  OpCall call(arguments, row.flags & kNeedsSizes ? OpCall::Needs::kSizes : OpCall::Needs::kRank);
  return run(row, call);
}

Arrays infer_row_dtypes(const Row& row, const Arguments& arguments) {
  const Setting inference(context.is_inferring, true);
  OpCall call(arguments, OpCall::Needs::kImpossible);
  try {
    return run(row, call);
  } catch (const Error& error) {
    // The run that needs this node reports any other error.
    if (error.code() == ErrorCode::kOutOfMemory) throw;
    return call.results_without_rank();
  }
}

}  // namespace nd::nd4j
