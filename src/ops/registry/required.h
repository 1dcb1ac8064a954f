#pragma once

#include "core/error.h"
#include "ops/registry/arguments.h"

namespace nd {

/// Arguments::named() for a parameter without a default, which a damaged file may have left out.
template <class T>
T required(const Arguments& arguments, std::string_view name) {
  if (std::optional<T> value = arguments.named<T>(name)) return std::move(*value);
  fail(ErrorCode::kArgument, "expected a value for ", name);
}

}  // namespace nd
