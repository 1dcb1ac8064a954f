#pragma once

#include "ops/registry/registry.h"

// The ops of other frameworks. foreign.cpp registers them; the module of nd4wasm/core links
// bindings/core.cpp in its place, so that the linker drops them all.
namespace nd {

void register_families(std::span<const Family> families, std::vector<RegisteredOp>& ops);
void register_foreign_ops(std::vector<RegisteredOp>& ops);

/// Fails, naming the entry point that has it, if this is a foreign op and the build has none.
void check_in_build(std::string_view op_name);

}  // namespace nd
