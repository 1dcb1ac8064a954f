#pragma once

#include "ops/registry/registry.h"

// Joins ND4J's rows to the registry. All have the same parameters: ND4J's five lists, then these.
namespace nd::nd4j {

inline constexpr size_t kIArgsParameter = 1;
/// The results' dtypes as a file states them, to which they are converted.
inline constexpr size_t kStatedDTypesParameter = 5;
/// The dtype of the array that receives the first result.
inline constexpr size_t kDTypeParameter = 6;
inline constexpr size_t kStreamParameter = 7;

void register_rows(std::vector<RegisteredOp>& ops);

/// Makes the stream of a node from any seeds among its iArgs, so that each run draws afresh.
void give_seeded_stream(const Row& row, const Value& i_args, Value& stream);

/// In inference, gives results without a rank if it cannot tell more.
Arrays run_row(const Row& row, const Arguments& arguments);

/// The results' number and dtypes. It needs only the dtypes of the inputs, which may be null.
Arrays infer_row_dtypes(const Row& row, const Arguments& arguments);

}  // namespace nd::nd4j
