#pragma once

#include <string_view>

#include "core/function_ref.h"

namespace nd::fuzz {

void try_graph_def(std::string_view file);
void try_onnx(std::string_view file);
void try_samediff(std::string_view file);
/// The files of the folder, packed as tests/fuzz/seeds.js describes.
void try_saved_model(std::string_view packed);
/// The bytes choose an op and its arguments.
void try_op(std::string_view choices);

/// The cap on memory spares libFuzzer's own work.
inline thread_local bool is_running_target = false;

/// Whether the action ended without an error. An internal one is a finding, and aborts.
bool succeeds(FunctionRef<void()> action);
[[noreturn]] void report(std::string_view finding);

}  // namespace nd::fuzz
