#include "ops/registry/registry.h"

#include <algorithm>

#include "core/error.h"
#include "ops/families.h"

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

std::vector<RegisteredOp> register_families() {
  std::vector<RegisteredOp> ops;
  for (const auto family : kFamilies) {
    for (const Op& op : family()) ops.emplace_back(op);
  }
  return ops;
}

}  // namespace

RegisteredOp::RegisteredOp(const Op& op) : op_(op) {
  const std::string_view aliases = op.aliases;
  name_ = aliases.starts_with('=') ? aliases.substr(1, aliases.find(' ') - 1)
                                   : snake_case(path().substr(path().find('.') + 1));
}

std::string_view RegisteredOp::path() const {
  const std::string_view signature = op_.signature;
  return signature.substr(0, signature.find('('));
}

std::vector<std::string_view> RegisteredOp::aliases() const {
  std::vector<std::string_view> names = split_outside_brackets(op_.aliases, ' ');
  if (*op_.aliases == '=') names.erase(names.begin());
  return names;
}

const Schema& RegisteredOp::schema() const {
  if (!schema_) schema_ = std::make_unique<Schema>(op_.signature);
  return *schema_;
}

std::span<const RegisteredOp> all_ops() {
  static const std::vector<RegisteredOp> ops = register_families();
  return ops;
}

const RegisteredOp& find_op(std::string_view name) {
  for (const RegisteredOp& op : all_ops()) {
    if (op.name() == name) return op;
  }
  std::vector<std::string_view> names;
  for (const RegisteredOp& op : all_ops()) {
    const std::vector<std::string_view> aliases = op.aliases();
    if (std::ranges::find(aliases, name) != aliases.end()) return op;
    names.push_back(op.name());
  }
  fail(ErrorCode::kUnsupported, "there is no op named '", name, "'", suggestion(name, names));
}

}  // namespace nd
