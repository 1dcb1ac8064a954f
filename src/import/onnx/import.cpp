#include "import/onnx/import.h"

#include "core/error.h"
#include "import/file_kind.h"
#include "import/onnx/scope.h"

namespace nd::onnx {
namespace {

Model parse(std::string_view file) {
  refuse_other_kinds(file, FileKind::kOnnx);
  try {
    return Model(file);
  } catch (...) {
    rethrow_in("could not read the file as an ONNX model");
  }
}

struct RangeFinder {
  void add(const Body& body) {
    for (const Tensor& tensor : body.initializers) tensor.list_ranges(ranges);
    for (const NodeProto& node : body.nodes) add(node.attributes);
  }

  void add(const std::vector<Attribute>& attributes) {
    for (const Attribute& attribute : attributes) {
      if (const std::optional<Tensor> tensor = attribute.tensor()) tensor->list_ranges(ranges);
      if (attribute.graph) add(*attribute.graph);
    }
  }

  std::vector<ExternalRange> ranges;
};

void note_labels(Importer& importer, const Edges& outputs) {
  const auto note = [&](ValueInfo& value, std::optional<uint32_t> list) {
    if (!list) return;
    const Labels& labels = importer.labels[*list];
    importer.budget.spend(labels.integers.size() * sizeof(int64_t));
    for (std::string_view word : labels.words) importer.budget.spend(word.size() + sizeof(int64_t));
    value.labels = labels;
  };
  Body& body = importer.model.graph;
  for (ValueInfo& input : body.inputs) {
    if (StatedType(input.type).code == kStringCode) note(input, LabelLists::kShared);
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    note(body.outputs[i], importer.labels.list_of(outputs[i]));
  }
}

Signature signature_of(Body& body) {
  // The inputs have the first slots.
  for (const Tensor& tensor : body.initializers) {
    const uint32_t slot = body.slots.at(tensor.name());
    if (slot < body.inputs.size()) body.inputs[slot].name = {};
  }
  std::erase_if(body.inputs, [](const ValueInfo& input) { return input.name.empty(); });
  return {std::move(body.inputs), std::move(body.outputs)};
}

}  // namespace

std::vector<ExternalRange> external_ranges(const StreamedFile& file) {
  const Model model = parse(file.bytes);
  RangeFinder finder;
  finder.add(model.graph);
  for (const Function& function : model.functions) {
    finder.add(function.body);
    finder.add(function.defaults);
  }
  return std::move(finder.ranges);
}

Signature import_model(const StreamedFile& file, ExternalFiles files, Graph& graph,
                       int64_t max_iterations) {
  uint64_t bytes = file.size;
  for (const ExternalFile& external : files) bytes += external.file.size;
  Importer importer(parse(file.bytes), {file, files}, graph, max_iterations, bytes);
  const Edges outputs = Scope(importer).translate_all({});
  importer.files.check_sizes();
  importer.finish(outputs);
  note_labels(importer, outputs);
  return signature_of(importer.model.graph);
}

}  // namespace nd::onnx
