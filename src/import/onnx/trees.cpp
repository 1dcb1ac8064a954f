#include "import/onnx/trees.h"

#include <algorithm>

#include "array/elements.h"
#include "core/error.h"
#include "import/onnx/forest.h"
#include "primitives/shape/join.h"
#include "primitives/sort/sort.h"

namespace nd::onnx {
namespace {

constexpr std::string_view kAggregates = "AVERAGE SUM MIN MAX";
constexpr std::string_view kTransforms = "NONE SOFTMAX LOGISTIC SOFTMAX_ZERO PROBIT";
/// Those of Trees::Mode, with a leaf in the place of a set, which these op types lack.
constexpr std::string_view kModes =
    "BRANCH_LEQ BRANCH_LT BRANCH_GTE BRANCH_GT BRANCH_EQ BRANCH_NEQ LEAF";
constexpr int64_t kLeaf = Trees::kMember;

Value word_at(std::string_view choices, int64_t place) {
  const Words words = split_outside_brackets(choices, ' ');
  if (place < 0 || place >= std::ssize(words)) {
    fail(ErrorCode::kFormat, "expected the number of one of ", choices, ", got ", place);
  }
  return std::string(words[place]);
}

Dims list_of(AttributeReader& attributes, std::string_view key, size_t length) {
  Dims values = attributes.integers(key);
  require_length(key, values.size(), length);
  return values;
}

std::vector<double> weights_of(AttributeReader& attributes, std::string_view key) {
  const NDArray weights = attributes.reals(key);
  return weights ? to_doubles(weights) : std::vector<double>();
}

/// Reads what both forms have for each node, once the modes are there.
void read_nodes(AttributeReader& attributes, std::string_view thresholds_key, Trees& trees) {
  constexpr std::string_view kMissing = "nodes_missing_value_tracks_true";
  const size_t count = trees.modes.size();
  if (count == 0) fail(ErrorCode::kFormat, "it has no trees");
  trees.features = list_of(attributes, "nodes_featureids", count);
  trees.if_true = list_of(attributes, "nodes_truenodeids", count);
  trees.if_false = list_of(attributes, "nodes_falsenodeids", count);
  trees.missing_is_true = attributes.integers(kMissing);
  if (!trees.missing_is_true.empty()) require_length(kMissing, trees.missing_is_true.size(), count);
  trees.thresholds = attributes.reals(thresholds_key);
  require_length(thresholds_key, trees.thresholds ? trees.thresholds.size() : 0, count);
  attributes.reals("nodes_hitrates");
}

/// The older form names a node by its tree's id and its own, and counts leaves among the nodes.
class NamedNodes {
 public:
  void add(int64_t tree, int64_t id) {
    if (places_.emplace(key_of(tree, id), static_cast<uint32_t>(places_.size())).second) return;
    fail(ErrorCode::kFormat, "tree ", tree, " has two nodes of id ", id);
  }

  uint32_t find(int64_t tree, int64_t id) const {
    const auto found = places_.find(key_of(tree, id));
    if (found == places_.end()) fail(ErrorCode::kFormat, "tree ", tree, " has no node of id ", id);
    return found->second;
  }

 private:
  static uint64_t key_of(int64_t tree, int64_t id) {
    if (static_cast<uint64_t>(tree | id) > INT32_MAX) {
      fail(ErrorCode::kFormat, "tree ", tree, " has no node of id ", id);
    }
    // The odd factor keeps keys distinct, and spreads them for a hash that is only their low bits.
    return (static_cast<uint64_t>(tree) << 32 | static_cast<uint64_t>(id)) * 0x9e3779b97f4a7c15;
  }

  std::unordered_map<uint64_t, uint32_t> places_;
};

/// `prefix` begins the names of the weights' attributes.
Trees read_named_trees(AttributeReader& attributes, std::string_view prefix) {
  Trees trees;
  const Words modes = split_outside_brackets(kModes, ' ');
  for (std::string_view mode : attributes.words("nodes_modes")) {
    trees.modes.push_back(static_cast<int64_t>(place_among(modes, "nodes_modes", mode)));
  }
  read_nodes(attributes, "nodes_values", trees);
  const size_t count = trees.modes.size();
  const Dims tree_ids = list_of(attributes, "nodes_treeids", count);
  const Dims ids = list_of(attributes, "nodes_nodeids", count);
  NamedNodes nodes;
  Dims links;
  std::unordered_map<uint64_t, uint32_t> seen_trees;
  for (size_t i = 0; i < count; ++i) {
    nodes.add(tree_ids[i], ids[i]);
    const auto own = static_cast<int64_t>(i);
    links.push_back(trees.modes[i] == kLeaf ? ~own : own);
    // A tree's first node is its root.
    if (seen_trees.emplace(static_cast<uint64_t>(tree_ids[i]), uint32_t{0}).second) {
      trees.roots.push_back(links[i]);
    }
  }
  for (size_t i = 0; i < count; ++i) {
    if (links[i] < 0) {
      trees.modes[i] = Trees::kLessEqual;  // never read as a node, so it must not claim a set
      continue;
    }
    trees.if_true[i] = links[nodes.find(tree_ids[i], trees.if_true[i])];
    trees.if_false[i] = links[nodes.find(tree_ids[i], trees.if_false[i])];
  }
  trees.leaf_count = static_cast<int64_t>(count);
  trees.weights = weights_of(attributes, text(prefix, "weights"));
  const size_t weights = trees.weights.size();
  trees.targets = list_of(attributes, text(prefix, "ids"), weights);
  trees.leaves = list_of(attributes, text(prefix, "nodeids"), weights);
  const Dims owners = list_of(attributes, text(prefix, "treeids"), weights);
  for (size_t i = 0; i < weights; ++i) trees.leaves[i] = nodes.find(owners[i], trees.leaves[i]);
  return trees;
}

/// Without a dtype, the scores have the input's.
Edge add_forest(AttributeReader& attributes, const std::string& name, Trees& trees,
                const NDArray& base, const Value& transform, const Value& dtype) {
  attributes.finish();
  const OnnxNode& node = attributes.node;
  const Edge x = node.input(0);
  const NDArray& type = node.importer().graph.value_at(x);
  NDArray sorted;
  if (!type || type.dtype() == DType::kFloat64 || trees.thresholds.dtype() == DType::kFloat64) {
    sorted = copy_elements(sort(trees.thresholds, 0), DType::kFloat64);
    trees.thresholds = ranks_among(sorted, trees.thresholds);
  }
  const ForestTables tables = compile_forest(trees);
  std::vector<NodeArgument> arguments{edge_argument(x)};
  const std::pair<const char*, const NDArray&> parts[] = {
      {"nodes", tables.nodes},     {"roots", tables.roots},     {"columns", tables.columns},
      {"targets", tables.targets}, {"weights", tables.weights}, {"thresholds", sorted},
      {"base_values", base}};
  for (const auto& [key, part] : parts) arguments.push_back(node.part(key, part));
  for (const Value& setting :
       {Value(tables.leaf_count), Value(tables.target_count),
        word_at(kAggregates, static_cast<int64_t>(trees.aggregate)), transform, dtype}) {
    arguments.push_back({setting});
  }
  return node.importer().add_op(name, "onnx._Forest", std::move(arguments));
}

Value named_transform(AttributeReader& attributes) {
  return word_at(kTransforms,
                 static_cast<int64_t>(attributes.choice("post_transform", kTransforms, 0)));
}

}  // namespace

Edge add_tree_ensemble(AttributeReader& attributes) {
  Trees trees;
  trees.modes = attributes.integers("nodes_modes");
  read_nodes(attributes, "nodes_splits", trees);
  if (const NDArray sets = attributes.numbers("membership_values")) {
    trees.thresholds = concat({trees.thresholds, sets}, 0);
  }
  const auto link = [&](Dims& links, std::string_view key) {
    const Dims is_leaf = list_of(attributes, key, links.size());
    for (size_t i = 0; i < links.size(); ++i) {
      if (links[i] < 0) fail(ErrorCode::kFormat, "a node leads to the index ", links[i]);
      if (is_leaf[i] != 0) links[i] = ~links[i];
    }
  };
  link(trees.if_true, "nodes_trueleafs");
  link(trees.if_false, "nodes_falseleafs");
  trees.roots = attributes.integers("tree_roots");
  for (int64_t root : trees.roots) {
    if (root < 0) fail(ErrorCode::kFormat, "a tree's root is the index ", root);
  }
  trees.weights = weights_of(attributes, "leaf_weights");
  trees.leaf_count = std::ssize(trees.weights);
  trees.leaves = Dims::iota(trees.weights.size());
  trees.targets = attributes.integers("leaf_targetids");
  trees.target_count = attributes.integer("n_targets", 1);
  const int64_t aggregate = attributes.integer("aggregate_function", 1);
  word_at(kAggregates, aggregate);
  trees.aggregate = static_cast<Aggregate>(aggregate);
  const Value transform = word_at(kTransforms, attributes.integer("post_transform", 0));
  return add_forest(attributes, attributes.node.name, trees, {}, transform, {});
}

Edge add_tree_regressor(AttributeReader& attributes) {
  Trees trees = read_named_trees(attributes, "target_");
  trees.target_count = attributes.integer("n_targets", 1);
  trees.aggregate = static_cast<Aggregate>(attributes.choice("aggregate_function", kAggregates, 1));
  const NDArray base = attributes.reals("base_values");
  const Value transform = named_transform(attributes);
  return add_forest(attributes, attributes.node.name, trees, base, transform, DType::kFloat32);
}

Edge add_tree_classifier(AttributeReader& attributes) {
  const OnnxNode& node = attributes.node;
  Trees trees = read_named_trees(attributes, "class_");
  NDArray labels = attributes.numbers("classlabels_int64s");
  const size_t words = attributes.words("classlabels_strings").size();
  if (words > 0) labels = int64_vector(Dims::iota(words));
  trees.target_count = labels ? labels.size() : 0;
  const NDArray base = attributes.reals("base_values");
  // Converters give two classes one score, which is the second's whichever id they write.
  const auto has_only = [&](int64_t id) {
    return std::ranges::count(trees.targets, id) == std::ssize(trees.targets);
  };
  if (trees.target_count == 2 && (!base || base.size() == 1) && (has_only(0) || has_only(1))) {
    trees.target_count = 1;
    std::ranges::fill(trees.targets, 0);
  }
  const bool is_probability = std::ranges::none_of(trees.weights, [](double w) { return w < 0; });
  const Value transform = named_transform(attributes);
  const Edge scores =
      add_forest(attributes, node.part_name("scores"), trees, base, {}, DType::kFloat32);
  return node.importer().add_op(
      node.name, "onnx._Classify",
      {edge_argument(scores), node.part("labels", labels), {is_probability}, {transform}});
}

}  // namespace nd::onnx
