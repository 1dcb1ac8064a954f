#include "import/translate.h"

#include <algorithm>

#include "core/error.h"

namespace nd {
namespace {

std::string_view before(std::string_view text, std::string_view separator) {
  return text.substr(0, text.find(separator));
}

/// Empty if the separator is not there.
std::string_view after(std::string_view text, std::string_view separator) {
  const size_t place = text.find(separator);
  return place == std::string_view::npos ? "" : text.substr(place + separator.size());
}

bool is_absent(const NodeArgument& argument) {
  return argument.edges.empty() && !is_given(argument.literal);
}

/// Fills an op's parameters from one node.
class Binder {
 public:
  Binder(const Graph& graph, const SourceNode& node, const Schema& schema)
      : graph_(graph),
        node_(node),
        schema_(schema),
        arguments_(schema.parameters.size()),
        unread_(node.attribute_names) {}

  void bind_items(std::string_view items) {
    std::vector<std::string_view> inputs;
    for (std::string_view item : split_outside_brackets(items, ',')) {
      if (item.find('=') == std::string_view::npos) {
        inputs.push_back(item);
        continue;
      }
      for (std::string_view source : split_outside_brackets(after(item, "="), '|')) {
        offer(before(item, "="), source);
      }
    }
    bind_inputs(inputs);
  }

  void bind_by_name() {
    std::vector<std::string_view> inputs;
    for (const Parameter& parameter : schema_.parameters) {
      if (!parameter.named_only) inputs.push_back(parameter.name);
    }
    bind_inputs(inputs);
    for (const Parameter& parameter : schema_.parameters) {
      offer(parameter.name, text("@", parameter.name));
    }
  }

  std::vector<NodeArgument> finish() {
    if (!unread_.empty()) fail(ErrorCode::kUnsupported, "attribute '", unread_[0], "'");
    // As the frameworks do.
    if (schema_.has_overflow) offer(schema_.parameters.back().name, "'wrap'");
    for (size_t i = 0; i < arguments_.size(); ++i) {
      const Parameter& parameter = schema_.parameters[i];
      if (parameter.type == ParameterType::kStream) offer(parameter.name, "@stream");
      if (!parameter.optional && is_absent(arguments_[i])) {
        fail(ErrorCode::kFormat, node_.type, " needs a value for '", parameter.name, "'");
      }
      const auto* word = std::get_if<std::string>(&arguments_[i].literal);
      if (word && !parameter.choices.empty() &&
          std::ranges::find(parameter.choices, *word) == parameter.choices.end()) {
        fail(ErrorCode::kUnsupported, parameter.name, " '", *word, "'");
      }
    }
    return std::move(arguments_);
  }

 private:
  size_t index_of(std::string_view parameter) const {
    const size_t index = schema_.index_of(parameter);
    if (index == arguments_.size()) fail(ErrorCode::kInternal, "no parameter ", parameter);
    return index;
  }

  /// Gives a parameter an attribute or a literal, unless it has a value.
  void offer(std::string_view parameter, std::string_view source) {
    const bool is_attribute = source.starts_with('@');
    if (is_attribute) std::erase(unread_, source.substr(1));
    if (parameter == "_") return;
    const size_t i = index_of(parameter);
    if (!is_absent(arguments_[i])) return;
    arguments_[i] = is_attribute ? node_.attribute(source.substr(1), schema_.parameters[i])
                                 : NodeArgument{parse_literal(source)};
  }

  void check_rank(size_t input, size_t rank) const {
    const NDArray& x = graph_.value_at(*node_.inputs[input]);
    if (!x || !x.has_rank() || x.ndim() == rank) return;
    fail(ErrorCode::kShape, node_.type, " expects rank ", rank, " for input ", input, ", got ",
         describe(x));
  }

  void bind_inputs(const std::vector<std::string_view>& items) {
    const size_t given = node_.inputs.size();
    size_t next = 0;
    for (std::string_view item : items) {
      if (item == "_") {
        ++next;
        continue;
      }
      const size_t i = index_of(before(item, ":"));
      const bool is_list = schema_.parameters[i].type == ParameterType::kArrays;
      if (is_list) arguments_[i] = {Arrays()};
      const size_t end = next + (is_list ? std::max(given + 1, items.size()) - items.size() : 1);
      for (; next < end; ++next) {
        if (next >= given || !node_.inputs[next]) continue;
        if (!after(item, ":").empty()) check_rank(next, after(item, ":")[0] - '0');
        arguments_[i].literal = {};
        arguments_[i].edges.push_back(*node_.inputs[next]);
      }
    }
    if (given > next) fail(ErrorCode::kFormat, node_.type, " takes ", next, " inputs, got ", given);
  }

  const Graph& graph_;
  const SourceNode& node_;
  const Schema& schema_;
  std::vector<NodeArgument> arguments_;
  std::vector<std::string_view> unread_;
};

OpTypes::Entry entry_for(std::string_view type, const RegisteredOp& op) {
  if (!op.is_foreign()) return {type, op.name()};
  return {type, op.definition().aliases, op.definition().doc};
}

}  // namespace

OpTypes::OpTypes(std::string_view prefix, std::span<const MappingFamily> families)
    : prefix_(prefix) {
  for (const MappingFamily family : families) {
    for (const Mapping& mapping : family()) {
      for (std::string_view type : split_outside_brackets(mapping.types, ' ')) {
        last_row_[type] = rows_.size();
        rows_.push_back({type, &mapping});
      }
    }
  }
}

std::string OpTypes::call_for(std::string_view type, int64_t opset) const {
  if (const auto last = last_row_.find(type); last != last_row_.end()) {
    // The rows of one type stand in the order of their opsets.
    for (uint32_t i = last->second + 1; i-- > 0;) {
      if (rows_[i].type == type && rows_[i].mapping->since <= opset) return rows_[i].mapping->call;
    }
  }
  const std::string name = text(prefix_, type);
  return op_named(name) ? name : "";
}

Edge OpTypes::add(Graph& graph, const std::string& name, const SourceNode& node) const {
  const std::string call = call_for(node.type, node.opset);
  if (call.empty()) return add_unsupported(graph, name, node);
  const RegisteredOp& op = find_op(before(call, "("));
  std::vector<NodeArgument> arguments;
  try {
    Binder binder(graph, node, op.schema());
    if (const std::string_view items = after(call, "("); items.empty()) {
      binder.bind_by_name();
    } else {
      binder.bind_items(before(items, ")"));
    }
    arguments = binder.finish();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kUnsupported) rethrow_in(in_node(name));
    return add_unsupported(graph, name, node, error.what());
  }
  return graph.add_op(name, op, std::move(arguments));
}

uint32_t OpTypes::result_index(std::string_view type, std::string_view result) const {
  const std::string call = call_for(type, 0);
  std::vector<std::string_view> names = split_outside_brackets(after(call, "->"), ',');
  if (names.empty()) {
    for (const Result& own : find_op(before(call, "(")).schema().results) names.push_back(own.name);
  }
  if (names.size() == 1) return 0;
  const size_t index = std::ranges::find(names, result) - names.begin();
  if (index == names.size()) fail(ErrorCode::kFormat, type, " has no output '", result, "'");
  return index;
}

std::vector<OpTypes::Entry> OpTypes::entries() const {
  std::vector<Entry> all;
  all.reserve(rows_.size());
  for (const Row& row : rows_) {
    all.push_back(entry_for(row.type, find_op(before(row.mapping->call, "("))));
  }
  for (const RegisteredOp& op : all_ops()) {
    const std::string_view name = op.name();
    // One whose name begins with an underscore is a part of other op types.
    if (name.starts_with(prefix_) && name[prefix_.size()] != '_') {
      all.push_back(entry_for(name.substr(prefix_.size()), op));
    }
  }
  return all;
}

Value shape_literal(const NDArray& type) {
  if (!type || !type.has_rank()) return {};
  Shape shape = type.shape();
  std::ranges::replace(shape, kUnknown, -1);
  return shape;
}

Edge add_unsupported(Graph& graph, const std::string& name, const SourceNode& node,
                     std::string_view why) {
  std::vector<Edge> inputs;
  for (const std::optional<Edge>& input : node.inputs) {
    if (input) inputs.push_back(*input);
  }
  return graph.add_unsupported(name, text(node.type, why.empty() ? "" : " with ", why), inputs);
}

}  // namespace nd
