#include "import/tensorflow/saved_model/meta_graph.h"

#include <algorithm>

#include "core/error.h"
#include "import/file_kind.h"
#include "import/tensorflow/op_types.h"
#include "import/wire.h"

namespace nd::tensorflow {
namespace {

using Names = std::vector<std::string_view>;

/// Protobuf writes a map in any order, and keeps the last entry of each key.
MetaGraph::Values sorted_map(const Message& message, uint32_t number) {
  MetaGraph::Values entries;
  std::unordered_map<std::string_view, uint32_t> places;
  Field::each(message, [&](Field& field) {
    if (field.number() != number) return;
    const auto entry = field.map_entry();
    const uint32_t place = places.emplace(entry.first, entries.size()).first->second;
    entries.resize(places.size());
    entries[place] = entry;
  });
  const auto by_name = [](const auto& a, const auto& b) { return a.first < b.first; };
  std::ranges::make_heap(entries, by_name);  // a tenth of the code of std::sort
  std::ranges::sort_heap(entries, by_name);
  return entries;
}

/// Empty if there is none.
Message value_for(const MetaGraph::Values& entries, std::string_view key) {
  const auto found = std::ranges::find(entries, key, &MetaGraph::Values::value_type::first);
  return found == entries.end() ? Message() : found->second;
}

std::string listed(const Names& names) {
  std::string list;
  for (std::string_view name : names) list += text(list.empty() ? "'" : ", '", name, "'");
  return list;
}

std::string_view graph_tagged(std::string_view file, std::string_view tags) {
  enum : uint8_t { kMetaGraph = 2, kInfo = 1, kTag = 4 };
  const Names graphs = Field::all(file, kMetaGraph);
  if (graphs.empty()) fail(ErrorCode::kFormat, "it holds no graph, so it may be cut short");
  if (graphs.size() == 1 && tags.empty()) return graphs[0];
  const Names wanted = split_outside_brackets(tags.empty() ? "serve" : tags, ',');
  std::string choices;
  for (std::string_view graph : graphs) {
    const Names own = Field::all(Message(graph).at(kInfo), kTag);
    const auto is_own = [&](std::string_view tag) { return std::ranges::count(own, tag) > 0; };
    if (own.size() == wanted.size() && std::ranges::all_of(wanted, is_own)) return graph;
    choices += text(choices.empty() ? "[" : " or [", listed(own), "]");
  }
  fail(ErrorCode::kArgument, "no graph has the tags [", listed(wanted), "]; expected ", choices);
}

Message signature_named(const MetaGraph::Values& signatures, std::string_view name) {
  const std::string_view wanted = name.empty() ? "serving_default" : name;
  Names names;
  Message last;
  for (const auto& [key, signature] : signatures) {
    if (key.starts_with("__saved_model_")) continue;
    if (key == wanted) return signature;
    names.push_back(key);
    last = signature;
  }
  if (names.empty()) {
    fail(ErrorCode::kUnsupported,
         "the model has no signatures: save it with tf.saved_model.save(..., signatures=...)");
  }
  if (names.size() == 1 && name.empty()) return last;
  fail(ErrorCode::kArgument, "the model has no signature '", wanted, "'; expected one of ",
       listed(names));
}

}  // namespace

MetaGraph::MetaGraph(std::string_view file, Selection selection) try {
  enum : uint8_t { kGraphDef = 2, kSaver = 3, kCollection = 4, kSignature = 5, kObjects = 7 };
  enum : uint8_t { kRestoreOp = 3, kInput = 1, kOutput = 2, kName = 1 };
  enum : uint8_t { kNodeList = 1, kBytesList = 2, kValue = 1 };
  refuse_other_kinds(file, FileKind::kSavedModel);
  const Message graph = graph_tagged(file, selection.tags);
  const Values signatures = sorted_map(graph, kSignature);
  const Message signature = signature_named(signatures, selection.signature);
  graph_def = graph.at(kGraphDef);
  restore_op = Field::last(graph.at(kSaver), kRestoreOp);
  inputs = sorted_map(signature, kInput);
  outputs = sorted_map(signature, kOutput);
  objects = graph.at(kObjects);

  const Values collections = sorted_map(graph, kCollection);
  const auto collection = [&](std::string_view name, uint32_t kind) {
    return Field::all(value_for(collections, name).at(kind), kValue);
  };
  trainable_variables = collection("trainable_variables", kBytesList);
  // The newest of the three ways to name it holds.
  constexpr std::string_view kInitOp = "__saved_model_init_op";
  main_op =
      Field::last(value_for(sorted_map(value_for(signatures, kInitOp), kOutput), kInitOp), kName);
  for (const char* name : {"saved_model_main_op", "legacy_init_op"}) {
    const Names nodes = collection(name, kNodeList);
    if (main_op.empty() && !nodes.empty()) main_op = nodes[0];
  }
} catch (const Error& error) {
  if (error.code() != ErrorCode::kFormat) throw;
  rethrow_in("saved_model.pb");
}

bool MetaGraph::needs_checkpoint() const try {
  enum : uint8_t { kNode = 1, kOp = 2 };
  const auto is_variable = [](std::string_view node) {
    return role_of(Field::last(node, kOp)) == Role::kVariable;
  };
  return !restore_op.empty() && std::ranges::any_of(Field::all(graph_def, kNode), is_variable);
} catch (...) {
  rethrow_in("saved_model.pb");
}

}  // namespace nd::tensorflow
