#include "ops/registry/registry.h"

#include <algorithm>
#include <unordered_map>

#include "core/error.h"
#include "core/lasting.h"
#include "ops/families.h"
#include "ops/foreign.h"

namespace nd {
namespace {

std::string snake_case(std::string_view camel_case) {
  std::string result;
  for (char letter : camel_case) {
    const bool upper = letter >= 'A' && letter <= 'Z';
    if (upper) result += '_';
    result += upper ? static_cast<char>(letter - 'A' + 'a') : letter;
  }
  return result;
}

std::vector<RegisteredOp> register_all() {
  std::vector<RegisteredOp> ops;
  register_families(kFamilies, ops);
  register_foreign_ops(ops);
  return ops;
}

}  // namespace

RegisteredOp::RegisteredOp(const Op& op)
    : op_(op), is_foreign_(path().starts_with("tf.") || path().starts_with("onnx.")) {
  const std::string_view aliases = op.aliases;
  if (is_foreign_) {
    name_ = path();
  } else if (aliases.starts_with('=')) {
    name_ = aliases.substr(1, aliases.find(' ') - 1);
  } else {
    name_ = snake_case(path().substr(path().find('.') + 1));
  }
}

RegisteredOp::RegisteredOp(const Op& op, const char* name, const nd4j::Row& row)
    : op_(op), nd4j_row_(&row), is_foreign_(true), name_(text("nd4j.", name)) {}

std::string_view RegisteredOp::path() const {
  if (nd4j_row_) return name_;
  const std::string_view signature = op_.signature;
  return signature.substr(0, signature.find('('));
}

std::vector<std::string_view> RegisteredOp::aliases() const {
  if (is_foreign_) return {};
  std::vector<std::string_view> names = split_outside_brackets(op_.aliases, ' ');
  if (*op_.aliases == '=') names.erase(names.begin());
  return names;
}

const Schema& RegisteredOp::schema() const {
  if (!schema_) schema_ = make_lasting([this] { return std::make_unique<Schema>(op_.signature); });
  return *schema_;
}

void register_families(std::span<const Family> families, std::vector<RegisteredOp>& ops) {
  for (const Family family : families) {
    for (const Op& op : family()) ops.emplace_back(op);
  }
}

std::span<const RegisteredOp> all_ops() {
  static const std::vector<RegisteredOp> ops = make_lasting(register_all);
  return ops;
}

const RegisteredOp* op_named(std::string_view name) {
  static const auto by_name = make_lasting([] {
    std::unordered_map<std::string_view, uint32_t> places;
    for (const RegisteredOp& op : all_ops()) places.emplace(op.name(), &op - all_ops().data());
    return places;
  });
  const auto found = by_name.find(name);
  return found == by_name.end() ? nullptr : &all_ops()[found->second];
}

const RegisteredOp& find_op(std::string_view name) {
  if (const RegisteredOp* op = op_named(name)) return *op;
  check_in_build(name);
  std::vector<std::string_view> names;
  for (const RegisteredOp& op : all_ops()) {
    const std::vector<std::string_view> aliases = op.aliases();
    if (std::ranges::find(aliases, name) != aliases.end()) return op;
    if (!op.is_foreign()) names.push_back(op.name());
  }
  fail(ErrorCode::kUnsupported, "there is no op named '", name, "'",
       op_named(text("nd4j.", name)) ? ": for ND4J's, call nd4j.exec" : suggestion(name, names));
}

}  // namespace nd
