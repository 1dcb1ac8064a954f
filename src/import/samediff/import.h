#pragma once

#include "graph/graph.h"

namespace nd::samediff {

/// What a file says of its training. The texts are views of the file.
struct Training {
  struct State {
    std::string_view weight;
    /// Such as "M" or "V".
    std::string_view key;
    NDArray value;
  };

  /// A TrainingConfig as JSON, or empty.
  std::string_view configuration;
  std::vector<std::string_view> losses;
  std::vector<State> updater_state;
};

/// Adds the nodes of a .fb file. One whose op or dtype is not supported is kept as such, and fails
/// only the runs that need it. With `any_shape`, the placeholders have no declared shapes.
Training import_graph(std::string_view file, Graph& graph, int64_t max_iterations, bool any_shape);

}  // namespace nd::samediff
