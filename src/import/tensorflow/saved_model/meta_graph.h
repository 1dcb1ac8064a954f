#pragma once

#include <string_view>
#include <vector>

#include "import/message.h"

namespace nd::tensorflow {

/// Which of a SavedModel's graphs and signatures to import. Either may be left empty.
struct Selection {
  /// Apart by commas.
  std::string_view tags;
  std::string_view signature;
};

/// One graph of a saved_model.pb with one of its signatures, as views of the file.
struct MetaGraph {
  /// The name and TensorInfo of each value, in the order of their names.
  using Values = std::vector<std::pair<std::string_view, Message>>;

  MetaGraph(std::string_view file, Selection selection);

  /// Whether it has variables, and an op that restores them.
  bool needs_checkpoint() const;

  Message graph_def;
  std::string_view restore_op;
  /// The node that TensorFlow runs once the variables are restored, if any.
  std::string_view main_op;
  Values inputs;
  Values outputs;
  /// TensorFlow 2's SavedObjectGraph.
  Message objects;
  /// TensorFlow 1's VariableDefs.
  std::vector<std::string_view> trainable_variables;
};

}  // namespace nd::tensorflow
