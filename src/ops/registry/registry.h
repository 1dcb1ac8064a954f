#pragma once

#include <memory>
#include <string>

#include "ops/registry/op.h"

namespace nd {

namespace nd4j {
struct Row;
}

/// An op with its names worked out.
class RegisteredOp {
 public:
  explicit RegisteredOp(const Op& op);
  /// One of ND4J's ops, which share their definitions.
  RegisteredOp(const Op& op, const char* name, const nd4j::Row& row);

  const Op& definition() const { return op_; }
  bool has(OpFlag flag) const { return (op_.flags & flag) != 0; }
  bool is_foreign() const { return is_foreign_; }
  /// Null unless it is one of ND4J's.
  const nd4j::Row* nd4j_row() const { return nd4j_row_; }
  const std::string& name() const { return name_; }
  /// Where the typed function stands under `nd`, such as "linalg.lu".
  std::string_view path() const;
  std::vector<std::string_view> aliases() const;
  /// Parsed on first use, to keep start-up short.
  const Schema& schema() const;

 private:
  const Op& op_;
  const nd4j::Row* nd4j_row_ = nullptr;
  bool is_foreign_;
  std::string name_;
  mutable std::unique_ptr<Schema> schema_;
};

std::span<const RegisteredOp> all_ops();

/// Null if no op has that name.
const RegisteredOp* op_named(std::string_view name);

/// By name or alias. Fails with the nearest name if there is no such op.
const RegisteredOp& find_op(std::string_view name);

}  // namespace nd
