#pragma once

#include <unordered_map>

#include "program/program.h"

namespace nd {

/// A buffer whose elements a trace has relied on, at that version.
struct Guard {
  Ref<Buffer> buffer;
  uint32_t version;

  bool holds() const { return buffer->version() == version; }
};

/// Records primitives as the steps of a program, and gives placeholders for their results. Small
/// steps on constants are computed at once.
class Trace : public Interpreter {
 public:
  enum class Kind : uint8_t {
    /// Of a compiled function. Its program reads captured arrays where they are.
    kFunction,
    /// Of a loop's body or a branch. Each captured array becomes a further parameter, and views are
    /// steps too, so that the program can be replayed.
    kBody,
    /// Of a graph's run, whose parameters have elements. Reading a placeholder runs the steps so
    /// far, which ends a segment; the run as a whole is then no program.
    kRun,
  };

  explicit Trace(Kind kind);

  static Trace* innermost() { return static_cast<Trace*>(innermost_trace()); }

  /// A placeholder that is laid out as x is, or that is contiguous.
  NDArray parameter_like(const NDArray& x);
  NDArray parameter(const Type& type);

  /// Says that x stays as it is, unless its version changes.
  void assume_constant(const NDArray& x);
  /// The same for a constant of another program, which nothing can write.
  static void adopt_constant(const NDArray& x);

  /// Closes the trace. No result of the program is a constant, and those of a body are contiguous.
  Ref<Program> finish(Arrays results);
  /// For a body: the arrays for the parameters that follow its own.
  const Arrays& captures() const { return captures_; }
  /// The program is right only while these hold.
  std::vector<Guard> take_guards() { return std::move(guards_); }
  bool has_written_a_constant() const { return has_written_a_constant_; }

  size_t step_count() const { return steps_.size(); }
  /// Takes back the latest steps, leaving that many.
  void roll_back(size_t count);

  /// For a run: computes every placeholder that anything else refers to.
  void end_segment();
  bool is_segmented() const { return is_segmented_; }
  Kind kind() const { return kind_; }

  bool is_trace() const override { return true; }
  bool takes(const Primitive&, ArraySpan) const override { return true; }
  Arrays process(const Primitive& primitive, ArraySpan inputs) override;
  bool is_constant(const NDArray& x) const override;
  void prepare_to_read(const NDArray& x) override;

 private:
  bool owns(const Buffer& buffer) const { return buffer.is_placeholder && buffer.birth == serial; }
  NDArray placeholder(const Type& type) const;
  NDArray placeholder_like(const NDArray& x) const;
  NDArray captured(const NDArray& x);
  bool can_compute_now(const Primitive& primitive, ArraySpan inputs) const;
  void note_write(const NDArray& target);
  void compute_from_captures(const NDArray& x);
  void guard(Buffer& buffer);

  Kind kind_;
  std::vector<TracedStep> steps_;
  /// Those that give written constants their first values in each run.
  std::vector<TracedStep> first_steps_;
  Arrays parameters_;
  Arrays captures_;
  Arrays capture_parameters_;
  std::unordered_map<const NDArray::Header*, size_t> capture_numbers_;
  /// The arrays behind those parameters that have elements.
  std::unordered_map<Buffer*, NDArray> sources_;
  std::vector<Guard> guards_;
  bool has_writes_ = false;
  bool has_read_a_capture_ = false;
  bool has_written_a_constant_ = false;
  bool is_segmented_ = false;
};

/// While one exists, primitives are computed at once, so that their errors can be caught. Making it
/// reads the inputs. Tapes still record.
class Untraced {
 public:
  explicit Untraced(ArraySpan inputs);

 private:
  Setting<Interpreter*> setting_;
};

}  // namespace nd
