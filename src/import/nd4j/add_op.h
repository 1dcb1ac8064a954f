#pragma once

#include "import/graph_builder.h"

namespace nd::nd4j {

/// An ND4J op by its own name, with its lists. ops/nd4j/row.h says what a legacy op takes in them.
struct OpNode {
  std::string_view op;
  Edges inputs;
  Dims i_args;
  std::vector<double> t_args;
  /// 0 or 1.
  Dims b_args;
  std::vector<DType> d_args;
  /// The dtypes that the file states for the first results, if any. The results take them, as in
  /// SameDiff; and they give the number of results when inference cannot.
  std::vector<DType> output_dtypes;
};

/// Adds the op, or an unsupported node if the table has none of that name.
Edge add_op(Graph& graph, const std::string& name, const OpNode& node);

}  // namespace nd::nd4j
