#pragma once

// An engine whose own stack overflows leaves WebAssembly at once, and may run no destructors. These
// undo what the calls that it left had set.
namespace nd {

/// Ends every InferenceScope, OutputOffer and Deferral.
void reset_apply();

/// Ends every RunMode.
void reset_run_mode();

}  // namespace nd
