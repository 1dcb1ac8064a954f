#pragma once

#include <unordered_map>

#include "graph/plan.h"

namespace nd {

/// Few enough integers to be sizes or positions, on which a trace may depend.
bool could_be_sizes(const NDArray& x);

/// What one trace saw of each value of a plan and of its blocks. Two of them show which steps
/// change from run to run. They only guide where a plan is cut, so a wrong guess costs nothing but
/// time.
class Signatures {
 public:
  struct Signature {
    /// Of the dtype, shape and strides, and of the elements if those are known.
    uint32_t hash = 0;
    /// Whether it could be sizes, and the trace had its elements.
    bool is_known = false;

    friend bool operator==(Signature, Signature) = default;
  };

  void note(const Plan& plan, uint32_t slot, const NDArray& value);

  /// By slot. It is empty if the plan did not run, or held a value that no program can take.
  std::span<const Signature> of(const Plan& plan) const;

 private:
  std::unordered_map<const Plan*, std::vector<Signature>> by_plan_;
  bool has_other_values_ = false;
};

}  // namespace nd
