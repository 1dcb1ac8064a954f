#pragma once

#include "ops/registry/binding.h"

namespace nd {

enum OpFlag : uint16_t {
  kMethod = 1 << 0,         // also a method of NDArray and SDVariable
  kView = 1 << 1,           // results may share memory with an input
  kDirectOut = 1 << 2,      // one primitive makes the result, and may write it straight into `out`
  kAnyRank = 1 << 3,        // inference may pass it arrays whose rank is unknown
  kNoGradient = 1 << 4,     // asking for a gradient through it is an error
  kHidden = 1 << 5,         // the package's own: it has no typed function and is not listed
  kAnySizes = 1 << 6,       // inference may pass this foreign op arrays with unknown sizes
  kVaries = 1 << 7,         // never computed ahead from constants: it may follow the mode of a run
  kPredicate = 1 << 8,      // without an axis, its typed function gives a JavaScript boolean
  kVariadic = 1 << 9,       // its typed function also takes the last list's arrays one by one
  kListsVectors = 1 << 10,  // there, a lone list of lists is the arrays, and not one matrix
  // These two let graph inference follow a shape that is only partly known.
  kGivesSizes = 1 << 11,     // its results are sizes of its first array parameter
  kMovesElements = 1 << 12,  // integer results hold only elements of that parameter, unchanged
  kComplex = 1 << 13,        // it takes complex arrays and dtypes, which any other op refuses
};

/// The one definition of an op. The typed function and its TypeScript types, `exec`, graph nodes,
/// inference and the op reference all come from it.
///
/// A foreign op, whose signature begins with "tf." or "onnx.", is an op type of that framework. It
/// stands only in imported graphs: see docs/architecture.md. Its `doc` states its limits, if any,
/// and `aliases` may name the op that it is a form of, for opInfo.
struct Op {
  /// A signature that does not match the function's parameters is a compile error.
  consteval Op(const char* signature, const char* doc, const Binding& binding, uint16_t flags = 0,
               const char* aliases = "", const char* nd4j_layout = "")
      : signature(signature),
        doc(doc),
        function(binding.function),
        flags(flags),
        aliases(aliases),
        nd4j_layout(nd4j_layout) {
    require_match(check_signature(signature, binding.parameters, binding.wrapped));
    if (binding.infer_parameters.empty()) return;
    require_match(check_signature(signature, binding.infer_parameters, kAnyCount));
  }

  const char* signature;  // see Schema
  const char* doc;
  OpFunction function;
  uint16_t flags;
  /// Further names for `exec`, apart by spaces. The registry name is the function's in snake_case,
  /// unless the first of these begins with "=".
  const char* aliases;
  /// How ND4J's positional lists fill the parameters, as JSON: see Nd4jLayout in
  /// web/lib/ops/schema.ts.
  const char* nd4j_layout;
};

using Family = std::span<const Op> (*)();

}  // namespace nd
