#pragma once

#include "array/context.h"
#include "array/primitive.h"
#include "core/function_ref.h"

namespace nd {

class Executable;

struct TracedStep : Step {
  Ref<Label> label;
};

/// A computation as data: primitives over placeholders of concrete dtypes and shapes. An array
/// that is no placeholder is a constant, or was captured and is read in each run.
struct Program : RefCounted {
  Program();
  ~Program();
  static void destroy(Program* program) { delete program; }

  Arrays parameters;
  std::vector<TracedStep> steps;
  Arrays results;
  /// That of its trace. A buffer born since then is a constant.
  uint64_t serial = 0;

  /// A graph's small sums and products then give the bits of eager calls, which costs it little.
  bool is_of_a_graph = false;

  /// The greatest of its steps'. Writing its own values does not count.
  Effect effect = Effect::kNone;
  /// For each parameter.
  std::vector<bool> is_written;
  /// Those that its steps use, and keep alive.
  Streams streams;

  /// For a loop's body or a branch: compiled for inputs that are laid out as these are.
  Ref<Executable> executable_for(ArraySpan inputs);

 private:
  Ref<Executable> executable_;
  /// The same function for the latest other layouts.
  Ref<Program> variant_;
};

/// Appends those that are not there yet.
void add_streams(Streams& streams, const Streams& more);

/// Applies one step's primitive, for a replay.
using StepReplayer = FunctionRef<Arrays(const Primitive&, ArraySpan)>;

/// Applies a body's steps to other arguments, as calling its function again would.
Arrays replay(const Program& body, ArraySpan arguments);
Arrays replay(const Program& body, ArraySpan arguments, StepReplayer replayer);

}  // namespace nd
