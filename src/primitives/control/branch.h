#pragma once

#include "program/trace.h"

namespace nd {

/// A traced function of no arguments.
struct Branch {
  /// Closes the trace.
  Branch(Trace& trace, const Arrays& results)
      : body(trace.finish(results)), captures(trace.captures()) {}

  Ref<Program> body;
  Arrays captures;
};

/// The results of one branch or the other, which must agree in dtype and shape. The predicate is
/// one bool.
Arrays choose(const NDArray& predicate, const Branch& if_true, const Branch& if_false);

/// The same for functions. If the predicate is known, only one is called.
Arrays cond(const NDArray& predicate, FunctionRef<Arrays()> if_true,
            FunctionRef<Arrays()> if_false);

}  // namespace nd
