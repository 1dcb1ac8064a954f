#pragma once

#include <string>

#include "array/ndarray.h"

namespace nd {

class Primitive;
class Profiler;
class RunMode;

/// Names the op or node that a traced step is part of, for errors and profiles.
struct Label : RefCounted {
  static constexpr uint32_t kNoNode = UINT32_MAX;
  static void destroy(Label* label) { delete label; }

  Ref<Label> outer;
  std::string name;
  uint32_t node = kNoNode;
};

/// A trace or a batch. While it is open, it takes primitives over from eager evaluation.
class Interpreter {
 public:
  Interpreter();
  virtual ~Interpreter() { close(); }
  Interpreter(const Interpreter&) = delete;
  Interpreter& operator=(const Interpreter&) = delete;

  /// They close in the reverse order of their opening.
  void close();

  /// Whether it takes every primitive. A batch takes only those that concern it.
  virtual bool is_trace() const = 0;
  virtual bool takes(const Primitive& primitive, ArraySpan inputs) const = 0;
  virtual Arrays process(const Primitive& primitive, ArraySpan inputs) = 0;

  /// For a trace: whether x has elements that are the same in every run.
  virtual bool is_constant(const NDArray&) const { return true; }
  /// For a trace: gives x its elements, or fails with kTrace.
  virtual void prepare_to_read(const NDArray&) {}

  Interpreter* const outer;
  const uint64_t serial;
  /// The tapes that were open before it. They see only what it passes on.
  const uint32_t outer_tapes;

 private:
  uint32_t hidden_before_;
  Label* label_before_;
  bool is_open_ = true;
};

/// Everything that changes what applying a primitive does.
struct Context {
  /// The innermost one.
  Interpreter* interpreter = nullptr;
  /// One bit for each open tape that must not record.
  uint32_t hidden_tapes = 0;
  /// Ops give the dtype and shape of their results, and compute nothing.
  bool is_inferring = false;
  /// A trace lets only constants be read, since the op that reads could become a step itself.
  bool refuses_reads = false;
  /// Steps are being exported, so an op avoids primitives that only speed it up.
  bool wants_plain_steps = false;
  /// A primitive may write its result straight into this.
  const NDArray* donated = nullptr;
  RunMode* run_mode = nullptr;
  Label* label = nullptr;
  Profiler* profiler = nullptr;
};

inline constinit Context context;

/// Sets a field of the context for its own lifetime.
template <class T>
class Setting {
 public:
  Setting(T& field, std::type_identity_t<T> value)
      : field_(field), before_(std::exchange(field, value)) {}
  ~Setting() { field_ = before_; }
  Setting(const Setting&) = delete;
  Setting& operator=(const Setting&) = delete;

 private:
  T& field_;
  T before_;
};

/// While one exists, primitives are computed at once, and no tape that is open sees them.
class Evaluation {
 private:
  Setting<Interpreter*> interpreter_{context.interpreter, nullptr};
  Setting<uint32_t> tapes_{context.hidden_tapes, UINT32_MAX};
  Setting<bool> reads_{context.refuses_reads, false};
  Setting<const NDArray*> donated_{context.donated, nullptr};
};

/// Labels the steps that are traced during its lifetime.
class Labelled {
 public:
  explicit Labelled(std::string_view name, uint32_t node = Label::kNoNode);

 private:
  Ref<Label> label_;
  Setting<Label*> setting_;
};

/// In a catch block: throws again with the label's names before the message.
[[noreturn]] void rethrow_in(const Label* label);

inline bool inferring() { return context.is_inferring; }

/// Thrown during inference by an op that cannot even tell the rank of its results.
struct ShapeNotKnown {};

/// Null if there is none.
Interpreter* innermost_trace();

/// Whether x has elements that code may read and decide by: it is neither traced nor batched.
bool is_known(const NDArray& x);

void prepare_to_read(const NDArray& x);

inline constexpr std::string_view kRefusedRead =
    "this array has no elements to read inside jit, vmap, scan, cond or whileLoop: choose with "
    "where "
    "or cond, loop with whileLoop, or return the array and read it outside";

/// Refuses to read a traced or batched array, or one that has outlived its trace or batch.
[[noreturn]] void fail_to_read();
[[noreturn]] void fail_as_escaped();

}  // namespace nd
