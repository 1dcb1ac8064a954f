#include "import/onnx/classical.h"

#include "array/elements.h"
#include "core/error.h"
#include "import/onnx/forest.h"
#include "import/onnx/text.h"
#include "import/onnx/trees.h"
#include "primitives/index/gather.h"
#include "primitives/sort/sort.h"

namespace nd::onnx {
namespace {

/// The keys, values or default of an encoder.
struct Column {
  /// From whichever of the attributes the node has, which are apart by spaces.
  Column(AttributeReader& attributes, std::string_view keys) {
    for (std::string_view key : split_outside_brackets(keys, ' ')) {
      if (NDArray x = attributes.numbers(key)) numbers = std::move(x);
      if (Words given = attributes.words(key); !given.empty()) words = std::move(given);
    }
  }

  bool is_text() const { return !words.empty(); }
  size_t size() const { return is_text() ? words.size() : numbers ? numbers.size() : 0; }

  NDArray numbers;
  Words words;
};

Edge add_encoder(AttributeReader& attributes, const Column& keys, const Column& values) {
  const OnnxNode& node = attributes.node;
  LabelLists& labels = node.importer().labels;
  const Column integer(attributes, "default_int64");
  const Column real(attributes, "default_float");
  const Column other(attributes, "default_string default_tensor");
  attributes.finish();
  if (keys.size() == 0) fail(ErrorCode::kFormat, "it has no keys");
  require_length("the values", values.size(), keys.size());
  if (keys.is_text() != reads_text(node)) {
    fail(ErrorCode::kUnsupported, keys.is_text() ? "keys of text for numbers" : "a text input");
  }

  NDArray results = values.numbers;
  NDArray otherwise = other.numbers;
  Words words = values.words;
  if (values.is_text()) {
    results = int64_vector(Dims::iota(words.size()));
    otherwise = int64_vector({std::ssize(words)});
    words.push_back(other.is_text() ? other.words[0] : "_Unused");
  }
  const bool gives_floats = is_float(results.dtype());
  if (!otherwise) otherwise = (gives_floats ? real : integer).numbers;
  if (!otherwise) otherwise = scalar(gives_floats ? -0.0 : -1, results.dtype());

  const NDArray codes = keys.is_text() ? labels.share(keys.words) : keys.numbers;
  const NDArray order = argsort(codes, 0);
  const Edge result = node.importer().add_op(
      node.name, "onnx._LookUp",
      {edge_argument(as_shared_text(node, node.input(0))), node.part("keys", take(codes, order, 0)),
       node.part("values", take(results, order, 0)),
       node.part("default", copy_elements(otherwise, results.dtype()))});
  return values.is_text() ? labels.mark(result, labels.add({words})) : result;
}

/// Text becomes its number, and a number its text.
Edge add_mapper(AttributeReader& attributes, const Column& words, const Column& numbers) {
  const bool from_text = reads_text(attributes.node);
  return add_encoder(attributes, from_text ? words : numbers, from_text ? numbers : words);
}

Edge add_category_mapper(AttributeReader& attributes) {
  return add_mapper(attributes, {attributes, "cats_strings"}, {attributes, "cats_int64s"});
}

Edge add_label_encoder(AttributeReader& attributes) {
  // The op type's first version numbers the words in turn.
  if (const Column words(attributes, "classes_strings"); words.is_text()) {
    Column numbers(attributes, "");
    numbers.numbers = int64_vector(Dims::iota(words.size()));
    return add_mapper(attributes, words, numbers);
  }
  return add_encoder(attributes, {attributes, "keys_int64s keys_floats keys_strings keys_tensor"},
                     {attributes, "values_int64s values_floats values_strings values_tensor"});
}

/// The scores stay a matrix, whose columns have the labels.
Edge add_zip_map(AttributeReader& attributes) {
  const OnnxNode& node = attributes.node;
  Importer& importer = node.importer();
  Labels labels{attributes.words("classlabels_strings"), attributes.integers("classlabels_int64s")};
  attributes.finish();
  const auto count = static_cast<int64_t>(labels.words.size() + labels.integers.size());
  const Edge scores =
      importer.add_op(node.name, "onnx._Columns", {edge_argument(node.input(0)), {count}});
  return importer.labels.mark(scores, importer.labels.add(std::move(labels)));
}

struct Translation {
  std::string_view type;
  Edge (*add)(AttributeReader&);
  bool takes_text = false;
};

constexpr Translation kTranslations[] = {
    {"ai.onnx.ml.CategoryMapper", add_category_mapper, true},
    {"ai.onnx.ml.LabelEncoder", add_label_encoder, true},
    {"ai.onnx.ml.TreeEnsemble", add_tree_ensemble},
    {"ai.onnx.ml.TreeEnsembleClassifier", add_tree_classifier},
    {"ai.onnx.ml.TreeEnsembleRegressor", add_tree_regressor},
    {"ai.onnx.ml.ZipMap", add_zip_map},
};

}  // namespace

std::optional<Edge> add_classical_op(const OnnxNode& node) {
  for (const Translation& translation : kTranslations) {
    if (translation.type != node.type) continue;
    try {
      if (node.inputs.size() != 1) fail(ErrorCode::kFormat, "it takes one input");
      if (!translation.takes_text && reads_text(node))
        fail(ErrorCode::kUnsupported, "a text input");
      AttributeReader attributes(node);
      return translation.add(attributes);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kUnsupported) {
        rethrow_in(text(in_node(node.name), ": ", node.proto.type));
      }
      return add_unsupported(node.importer().graph, node.name, node, error.what());
    }
  }
  return std::nullopt;
}

void note_class_labels(const OnnxNode& node, Edge result) {
  const BoundAttribute* attribute = node.find("classlabels_strings");
  if (!attribute || !node.type.ends_with("Classifier")) return;
  LabelLists& labels = node.importer().labels;
  const Words words = attribute->value->strings();
  if (!words.empty()) labels.mark(result, labels.add({words}));
}

std::vector<std::string_view> classical_types() {
  Words types;
  for (const Translation& translation : kTranslations) types.push_back(translation.type);
  return types;
}

}  // namespace nd::onnx
