#include "import/samediff/import.h"

#include "core/error.h"
#include "import/file_kind.h"
#include "import/samediff/flat_array.h"
#include "import/samediff/importer.h"
#include "import/samediff/schema.h"

namespace nd::samediff {
namespace {

Training training_of(const FlatTable& root, Budget& budget) {
  Training training{root.text(FlatGraph::kTrainingConfig), root.texts(FlatGraph::kLossVariables)};
  for (const FlatTable& state : root.tables(FlatGraph::kUpdaterState)) {
    const std::vector<std::string_view> keys = state.texts(UpdaterState::kKeys);
    const std::vector<FlatTable> values = state.tables(UpdaterState::kValues);
    if (keys.size() != values.size()) fail(ErrorCode::kFormat, "the updater's state is damaged");
    for (size_t i = 0; i < keys.size(); ++i) {
      budget.spend(sizeof(NDArray::Header) + sizeof(Buffer));
      training.updater_state.push_back(
          {state.text(UpdaterState::kWeight), keys[i], read_array(values[i], budget)});
    }
  }
  return training;
}

}  // namespace

Training import_graph(std::string_view file, Graph& graph, int64_t max_iterations, bool any_shape) {
  refuse_other_kinds(file, FileKind::kSameDiff);
  try {
    Importer importer(file, graph, max_iterations, any_shape);
    importer.finish(importer.translate_all());
    return training_of(importer.root, importer.budget);
  } catch (const Error& error) {
    const ErrorCode code = error.code();
    if (code == ErrorCode::kOutOfMemory || code == ErrorCode::kLimit ||
        code == ErrorCode::kInternal)
      throw;
    // ND4J writes no graph that ours refuses.
    fail(ErrorCode::kFormat, "could not read the file as a SameDiff graph: ", error.what());
  }
}

}  // namespace nd::samediff
