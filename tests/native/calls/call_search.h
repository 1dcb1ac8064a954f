#pragma once

#include <random>
#include <set>

#include "argument_maker.h"

namespace nd {

/// Finds calls that an op accepts. Few arbitrary calls suit an op with several arguments, so it
/// varies one argument at a time: of calls that were accepted, or until there are any, of those
/// that came as far as a new refusal. It is seeded, and starts from the op's examples.
class CallSearch {
 public:
  explicit CallSearch(const RegisteredOp& op);
  CallSearch(const CallSearch&) = delete;
  CallSearch& operator=(const CallSearch&) = delete;

  Call next();
  /// One of these follows each next().
  void note_acceptance(const Arrays& results);
  void note_refusal(std::string_view message);

  /// Whether the last call is one of the examples as it stands, which must be accepted.
  bool is_at_example() const { return tries_ <= example_count_; }
  /// How many accepted calls had work to do: their first result is not empty.
  size_t full_calls() const { return accepted_.size(); }

 private:
  const RegisteredOp& op_;
  std::mt19937 engine_{1};
  ArgumentMaker maker_;
  size_t example_count_;
  size_t tries_ = 0;
  std::vector<Call> accepted_;
  std::vector<Call> refused_;
  std::set<std::string> refusals_;
  Call last_;
};

}  // namespace nd
