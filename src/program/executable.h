#pragma once

#include <optional>

#include "kernels/fused/fused_loop.h"
#include "program/dataflow.h"

namespace nd {

/// A compiled program: operations on numbered slots, each of which holds one value's buffer.
class Executable : public RefCounted {
 public:
  using Operand = Dataflow::Operand;

  /// A primitive, or a fused loop.
  struct Operation {
    std::optional<Primitive> primitive;
    std::unique_ptr<kernels::FusedLoop> loop;
    std::vector<uint32_t> inputs;
    std::vector<uint32_t> outputs;
    /// For a primitive: its inputs without data, and how many bytes into their slots they begin.
    Arrays input_headers;
    std::vector<size_t> input_offsets;
    Arrays output_headers;
    /// The slots that nothing reads after it.
    std::vector<uint32_t> last_uses;
    /// One of those, whose buffer its only output may take over.
    uint32_t donor = Dataflow::kNone;
    /// Of each step that it stands for.
    std::vector<Dataflow::Origin> origins;
    double cycles = 0;
  };

  struct Capture {
    uint32_t slot;
    Ref<Buffer> buffer;
  };

  /// One that `runs_once` lets go of each captured buffer at its last use.
  static Ref<Executable> compile(const Program& program, bool runs_once = false);
  static void destroy(Executable* executable) { delete executable; }

  /// What runs, and what fused into each operation, as lines of text.
  std::string explain(size_t indent = 0) const;

  size_t slot_count = 0;
  size_t parameter_count = 0;  // their slots come first
  /// Constants too.
  std::vector<Capture> captures;
  std::vector<Operation> operations;
  std::vector<Operand> results;
  /// The longest table of pointers that a loop needs.
  size_t table_size = 0;
};

}  // namespace nd
