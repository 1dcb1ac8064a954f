#pragma once

#include "core/error.h"

namespace nd::nd4j {

/// An iArg that chooses among `count` cases, as the enum that lists them.
template <class Choice = size_t>
Choice choice(const char* role, int64_t value, int64_t count) {
  if (value < 0 || value >= count) {
    fail(ErrorCode::kArgument, "expected ", role, " from 0 to ", count - 1, ", got ", value);
  }
  return static_cast<Choice>(value);
}

}  // namespace nd::nd4j
