#pragma once

#include <span>
#include <utility>

#include "ops/registry/arguments.h"

namespace nd {

using OpFunction = void (*)(const Arguments& arguments, Arrays& results);

enum OpFlag : uint16_t {
  kMethod = 1 << 0,      // also a method of NDArray and SDVariable
  kView = 1 << 1,        // results may share memory with an input
  kDirectOut = 1 << 2,   // one primitive makes the result, and may write it straight into `out`
  kAnyRank = 1 << 3,     // inference may pass it arrays whose rank is unknown
  kNoGradient = 1 << 4,  // asking for a gradient through it is an error
  kHidden = 1 << 5,      // the package's own: it has no typed function and is not listed
  kAnySizes = 1 << 6,    // inference may pass this foreign op arrays with unknown sizes
  kVaries = 1 << 7,      // inference must not compute it, even from constants
  kPredicate = 1 << 8,   // without an axis, its typed function gives a JavaScript boolean
};

/// The one definition of an op. The typed function and its TypeScript types, `exec`, graph nodes,
/// inference and the op reference all come from it.
///
/// A foreign op, whose signature begins with "tf." or "onnx.", is an op type of that framework. It
/// stands only in imported graphs: see docs/architecture.md. Its `doc` states its limits, if any,
/// and `aliases` may name the op that it is a form of, for opInfo.
struct Op {
  const char* signature;  // see Schema
  const char* doc;
  OpFunction function;
  uint16_t flags = 0;
  /// Further names for `exec`, apart by spaces. The registry name is the function's in snake_case,
  /// unless the first of these begins with "=".
  const char* aliases = "";
  /// How ND4J's positional lists fill the parameters, as JSON: see Nd4jLayout in
  /// web/lib/ops/schema.ts.
  const char* nd4j_layout = "";
};

using Family = std::span<const Op> (*)();

namespace binding {

inline void append(Arrays& results, NDArray&& result) { results.push_back(std::move(result)); }
inline void append(Arrays& results, Arrays&& several) { results = std::move(several); }

/// Not inlined, so that all functions of one C++ type share it.
template <class Returned, class... Parameters>
[[gnu::noinline]] void call(Returned (*function)(Parameters...), const Arguments& arguments,
                            Arrays& results) {
  [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
    append(results, function(arguments.get<std::remove_cvref_t<Parameters>>(kIndex)...));
  }(std::index_sequence_for<Parameters...>());
}

}  // namespace binding

/// Makes an op of a plain function whose parameters are the signature's, in order. A last one
/// of type Arguments stands for all the rest, which the function then finds by name.
template <auto kFunction>
void bind(const Arguments& arguments, Arrays& results) {
  binding::call(kFunction, arguments, results);
}

}  // namespace nd
