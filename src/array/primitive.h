#pragma once

#include <memory>
#include <vector>

#include "array/form.h"
#include "array/ndarray.h"

namespace nd {

class Backward;
class Batch;
class Epilogue;
class RandomStream;
class Task;
struct Program;
struct Sources;
struct Step;

struct Type {
  DType dtype;
  Shape shape;
};
using Types = std::vector<Type>;

inline Type type_of(const NDArray& x) { return {x.dtype(), x.shape()}; }

/// A view of a primitive's last input, `offset` elements further on.
struct Layout {
  Shape shape;
  Dims strides;
  int64_t offset = 0;
  bool is_read_only = false;
  /// False if the input's strides allow no such view.
  bool exists = true;
  /// It shows complex numbers as pairs of reals, or the reverse, and the fields above do not count.
  bool regroups_parts = false;
};
using Layouts = std::vector<Layout>;

inline Layout layout_of(const NDArray& x) { return {x.shape(), x.strides()}; }

using Streams = std::vector<RandomStream*>;

/// Which elements of a primitive's results vary with which of its inputs'. The backward pass needs
/// that to give zero for a zero cotangent where the local derivative is infinite or NaN.
enum class Coupling : uint8_t {
  kNone,      // the local derivatives are always finite, or the rule sees to it
  kElements,  // each element stands alone
  kRows,      // each row along the last axis does
  kMatrices,  // each matrix in the last two axes does
  kProduct,   // the result is bilinear in the first two inputs
  kUnknown,   // any element may vary with any other
};

/// How vmap applies a primitive that has no `batch` of its own.
enum class Batching : uint8_t {
  kLoop,       // to each example in turn
  kLeading,    // once, with the batch as one more leading axis of every input
  kBroadcast,  // once, since its inputs broadcast together
};

/// Whether a kernel may write straight into an array that the caller donates.
enum class Donation : uint8_t {
  kNever,
  kDisjoint,     // if it overlaps no input
  kElementwise,  // also if it is exactly an input
};

/// What a primitive does beside giving results. One that does nothing else may be left out.
enum class Effect : uint8_t {
  kNone,
  kMayFail,
  kOrdered,  // it reads or sets the state of random streams
  kRandom,   // it draws from them, and so under vmap it runs for each example
  kWrites,   // it overwrites some of its inputs, and may draw too
};

struct Traits {
  const char* name;
  Coupling coupling = Coupling::kNone;
  Batching batching = Batching::kLoop;
  Donation donation = Donation::kNever;
  Effect effect = Effect::kNone;
  /// Its results do not vary with its inputs, so it needs no `vjp`.
  bool is_flat = false;
  /// Its integers stand for the inputs: see Tape.
  bool quantizes = false;
  /// It converts 8-bit levels to float32. A trace keeps it as a step, for fuse_quantized() to find.
  bool dequantizes = false;
  /// Its kernel knows complex arrays. Any other kernel is refused them, and every view takes them.
  bool takes_complex = false;
};

/// A primitive's fields as a list, for its `attributes()`.
template <class... Fields>
Dims integers_of(Fields... fields) {
  return {static_cast<int64_t>(fields)...};
}

/// Refers to an operation that the library does not build from others. That is any struct whose
/// fields are its attributes, with `traits` that outlive it, and one of:
///
/// - `infer(inputs)`, which gives a Type or Types, and `eval(inputs, out or outs)`, which fills
///   contiguous results. It is not called for empty results, unless it has an effect.
/// - `infer(inputs)` and `run(inputs)`, which gives Arrays; and perhaps `task(inputs)`, which does
///   the same but can pause.
/// - `view(inputs)`, which gives a Layout or Layouts.
///
/// It may also have:
///
/// - `vjp(backward)`, the gradient for one input, written with primitives so that it can be
///   differentiated again. It may keep the broadcast shape and promoted dtype; null means zeros.
/// - `batch(batch)`, its results for all examples at once, or none to leave that to a loop.
/// - `form(inputs)`, and `eval(inputs, out, epilogue)`, for the compiler.
/// - `attributes()`, as integers, those of its fields that the types of a step do not show. An
///   exporter reads them.
/// - `sources(step, output)`, if it only picks elements of its first input.
/// - `writes(index)`, whether it overwrites that input.
/// - `streams()` that it uses, and `programs()` that it runs.
class Primitive {
 public:
  /// Borrows the struct.
  template <class P>
    requires requires(const P& p) { p.traits; }
  Primitive(const P& primitive)
      : rules_(&kRules<P>), traits_(&primitive.traits), self_(&primitive) {}

  /// One that has its own copy of the struct.
  Primitive owned() const;

  const Traits& traits() const { return *traits_; }
  const char* name() const { return traits_->name; }
  bool is_view() const { return rules_->view != nullptr; }
  bool is_kernel() const { return rules_->eval != nullptr; }
  bool has_one_result() const { return rules_->infer_one || rules_->view_one; }
  bool has_vjp() const { return rules_->vjp || traits_->is_flat; }
  bool has_batch() const { return rules_->batch != nullptr; }
  bool has_sources() const { return rules_->sources != nullptr; }
  bool has_task() const { return rules_->task != nullptr; }

  Type infer_one(ArraySpan inputs) const { return rules_->infer_one(self_, inputs); }
  Types infer(ArraySpan inputs) const;
  Layout view_one(ArraySpan inputs) const { return rules_->view_one(self_, inputs); }
  Layouts view(ArraySpan inputs) const { return rules_->view(*this, inputs); }
  void eval(ArraySpan inputs, ArraySpan outs) const { rules_->eval(self_, inputs, outs); }
  void eval(ArraySpan inputs, const NDArray& out, const Epilogue& epilogue) const {
    rules_->eval_with(self_, inputs, out, epilogue);
  }
  Arrays run(ArraySpan inputs) const { return rules_->run(self_, inputs); }
  /// Only the inputs' layouts count. The task borrows the struct.
  Task* new_task(ArraySpan inputs) const { return rules_->task(self_, inputs); }
  NDArray vjp(const Backward& b) const { return rules_->vjp ? rules_->vjp(self_, b) : NDArray(); }
  Arrays batch(Batch& batch) const { return rules_->batch(self_, batch); }
  Form form(ArraySpan inputs) const { return rules_->form ? rules_->form(self_, inputs) : Form(); }
  Dims attributes() const { return rules_->attributes ? rules_->attributes(self_) : Dims(); }
  void find_sources(const Step& step, size_t output, Sources& sources) const {
    rules_->sources(self_, step, output, sources);
  }
  bool writes(size_t input) const { return rules_->writes && rules_->writes(self_, input); }
  Streams streams() const { return rules_->streams ? rules_->streams(self_) : Streams(); }
  std::vector<Program*> programs() const {
    return rules_->programs ? rules_->programs(self_) : std::vector<Program*>();
  }

 private:
  struct Storage : RefCounted {
    static void destroy(Storage* storage) { delete storage; }
    virtual ~Storage() = default;
  };

  template <class P>
  struct Stored : Storage {
    explicit Stored(const P& primitive) : primitive(primitive) {}
    P primitive;
  };

  struct Rules {
    void (*own)(Primitive& copy);
    Type (*infer_one)(const void*, ArraySpan);
    Types (*infer)(const void*, ArraySpan);
    Layout (*view_one)(const void*, ArraySpan);
    Layouts (*view)(const Primitive&, ArraySpan);
    void (*eval)(const void*, ArraySpan, ArraySpan);
    void (*eval_with)(const void*, ArraySpan, const NDArray&, const Epilogue&);
    Arrays (*run)(const void*, ArraySpan);
    Task* (*task)(const void*, ArraySpan);
    NDArray (*vjp)(const void*, const Backward&);
    Arrays (*batch)(const void*, Batch&);
    Form (*form)(const void*, ArraySpan);
    Dims (*attributes)(const void*);
    void (*sources)(const void*, const Step&, size_t, Sources&);
    bool (*writes)(const void*, size_t);
    Streams (*streams)(const void*);
    std::vector<Program*> (*programs)(const void*);
  };

  template <class P>
  static const P& as(const void* self) {
    return *static_cast<const P*>(self);
  }
  static Layouts only_view(const Primitive& primitive, ArraySpan inputs);
  static Arrays listed(NDArray result);
  static Arrays listed(Arrays results) { return results; }

  template <class P>
  static constexpr Rules rules_for();
  template <class P>
  static constexpr Rules kRules = rules_for<P>();

  const Rules* rules_;
  const Traits* traits_;
  const void* self_;
  Ref<Storage> storage_;
};

template <class P>
constexpr Primitive::Rules Primitive::rules_for() {
  using Self = const void*;
  Rules rules{};
  rules.own = [](Primitive& copy) {
    if constexpr (std::is_empty_v<P> && std::is_default_constructible_v<P>) {
      static constexpr P kOnly{};
      copy.self_ = &kOnly;
    } else {
      auto* const stored = new Stored<P>(as<P>(copy.self_));
      copy.storage_ = Ref<Storage>::adopt(stored);
      copy.self_ = &stored->primitive;
    }
  };
  if constexpr (requires(const P& p, ArraySpan in) { p.infer(in).dtype; }) {
    rules.infer_one = [](Self p, ArraySpan in) { return as<P>(p).infer(in); };
    rules.eval = [](Self p, ArraySpan in, ArraySpan out) { as<P>(p).eval(in, out[0]); };
  } else if constexpr (requires(const P& p, ArraySpan in) { p.infer(in); }) {
    rules.infer = [](Self p, ArraySpan in) { return as<P>(p).infer(in); };
    if constexpr (requires(const P& p, ArraySpan in) { p.run(in); }) {
      rules.run = [](Self p, ArraySpan in) { return as<P>(p).run(in); };
    } else {
      rules.eval = [](Self p, ArraySpan in, ArraySpan out) { as<P>(p).eval(in, out); };
    }
  } else if constexpr (requires(const P& p, ArraySpan in) { p.view(in).offset; }) {
    rules.view_one = [](Self p, ArraySpan in) { return as<P>(p).view(in); };
    rules.view = only_view;
  } else {
    rules.view = [](const Primitive& p, ArraySpan in) { return as<P>(p.self_).view(in); };
  }
  if constexpr (requires(const P& p, ArraySpan in, const Epilogue& e) { p.eval(in, in[0], e); }) {
    rules.eval_with = [](Self p, ArraySpan in, const NDArray& out, const Epilogue& epilogue) {
      as<P>(p).eval(in, out, epilogue);
    };
  }
  if constexpr (requires { &P::task; }) {
    rules.task = [](Self p, ArraySpan in) -> Task* { return as<P>(p).task(in).release(); };
  }
  if constexpr (requires { &P::vjp; }) {
    rules.vjp = [](Self p, const Backward& b) { return as<P>(p).vjp(b); };
  }
  if constexpr (requires { &P::batch; }) {
    rules.batch = [](Self p, Batch& batch) { return listed(as<P>(p).batch(batch)); };
  }
  if constexpr (requires { &P::form; }) {
    rules.form = [](Self p, ArraySpan in) { return as<P>(p).form(in); };
  }
  if constexpr (requires { &P::attributes; }) {
    rules.attributes = [](Self p) { return as<P>(p).attributes(); };
  }
  if constexpr (requires { &P::sources; }) {
    rules.sources = [](Self p, const Step& step, size_t output, auto& sources) {
      sources = as<P>(p).sources(step, output);
    };
  }
  if constexpr (requires { &P::writes; }) {
    rules.writes = [](Self p, size_t input) { return as<P>(p).writes(input); };
  }
  if constexpr (requires { &P::streams; }) {
    rules.streams = [](Self p) { return as<P>(p).streams(); };
  }
  if constexpr (requires { &P::programs; }) {
    rules.programs = [](Self p) { return as<P>(p).programs(); };
  }
  return rules;
}

/// One application of a primitive, as a tape or a program records it.
struct Step {
  Primitive primitive;
  Arrays inputs;
  Arrays outputs;
};

}  // namespace nd
