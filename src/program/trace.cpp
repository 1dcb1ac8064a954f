#include "program/trace.h"

#include <algorithm>
#include <unordered_set>

#include "array/apply.h"
#include "array/copy.h"
#include "array/elements.h"
#include "core/error.h"
#include "program/segment.h"

namespace nd {
namespace {

/// A larger result of constants would be memory that the program keeps, and is quick to fuse.
constexpr int64_t kMaxFoldedElements = 1024;
/// Once a run is no program, fusing fewer elements costs more than it saves.
constexpr int64_t kMinFusedElements = 2048;
constexpr size_t kMaxSegmentSteps = 256;
/// A loop of JavaScript's is unrolled.
constexpr size_t kMaxSteps = 500'000;

int64_t element_total(const Types& types) {
  int64_t total = 0;
  for (const Type& type : types) total += checked_element_count(type.shape);
  return total;
}

void find_effects(Program& program) {
  program.is_written.resize(program.parameters.size());
  for (const TracedStep& step : program.steps) {
    Effect effect = step.primitive.traits().effect;
    if (effect > Effect::kMayFail) add_streams(program.streams, step.primitive.streams());
    if (effect == Effect::kWrites) {
      effect = step.primitive.streams().empty() ? Effect::kMayFail : Effect::kRandom;
      for (size_t i = 0; i < step.inputs.size(); ++i) {
        const auto parameter =
            std::ranges::find(program.parameters, step.inputs[i].buffer(), &NDArray::buffer);
        if (!step.primitive.writes(i) || parameter == program.parameters.end()) continue;
        program.is_written[parameter - program.parameters.begin()] = true;
        effect = Effect::kWrites;
      }
    }
    program.effect = std::max(program.effect, effect);
  }
}

Interpreter* after_reading(ArraySpan inputs) {
  if (inferring()) return context.interpreter;
  for (const NDArray& x : inputs) x.data();
  return nullptr;
}

}  // namespace

Trace::Trace(Kind kind) : kind_(kind) {
  context.hidden_tapes |= outer_tapes;
  context.label = nullptr;
}

NDArray Trace::placeholder(const Type& type) const {
  const uint64_t bytes = checked_element_count(type.shape) * size_of(type.dtype);
  return NDArray::over(Buffer::placeholder(bytes, serial), 0, type.dtype, type.shape,
                       contiguous_strides(type.shape));
}

NDArray Trace::placeholder_like(const NDArray& x) const {
  const uint64_t bytes = x.has_data() ? x.buffer()->size() : 0;
  NDArray result = NDArray::over(Buffer::placeholder(bytes, serial), x.header().offset, x.dtype(),
                                 x.shape(), x.strides());
  result.header().read_only = x.is_read_only();
  return result;
}

NDArray Trace::parameter_like(const NDArray& x) {
  NDArray result = parameters_.emplace_back(placeholder_like(x));
  if (kind_ == Kind::kRun) sources_[result.buffer()] = x;
  if (is_inexact(x.dtype())) result.header().tapes = outer_tapes;
  return result;
}

NDArray Trace::parameter(const Type& type) {
  NDArray result = parameters_.emplace_back(placeholder(type));
  // Ops ask whether a tape follows a value. Any outer one may, when the body is replayed.
  if (is_inexact(type.dtype)) result.header().tapes = outer_tapes;
  return result;
}

bool Trace::is_constant(const NDArray& x) const {
  const Buffer& buffer = *x.buffer();
  // A tape that is hidden would follow the body's replay.
  if (x.header().examples || (x.header().tapes & outer_tapes) != 0) return false;
  return !buffer.is_placeholder && (is_segmented_ || buffer.birth >= serial);
}

void Trace::guard(Buffer& buffer) {
  Trace* outermost = this;
  for (Interpreter* each = outer; each; each = each->outer) {
    if (each->is_trace()) outermost = static_cast<Trace*>(each);
  }
  std::vector<Guard>& guards = outermost->guards_;
  if (outermost->kind_ != Kind::kFunction) return;
  if (!guards.empty() && guards.back().buffer.get() == &buffer) return;
  guards.push_back({Ref<Buffer>::share(&buffer), buffer.version()});
}

void Trace::assume_constant(const NDArray& x) {
  if (x.buffer()->is_placeholder || is_constant(x)) return;
  guard(*x.buffer());
  adopt_constant(x);
}

void Trace::adopt_constant(const NDArray& x) {
  x.buffer()->birth = Buffer::clock;
  x.buffer()->is_adopted = true;
}

NDArray Trace::captured(const NDArray& x) {
  if (!x || is_constant(x) || (owns(*x.buffer()) && !x.header().examples)) return x;
  if (kind_ != Kind::kBody) {
    if (x.header().examples || x.buffer()->is_placeholder) fail_as_escaped();
    return x;
  }
  const auto [place, is_new] = capture_numbers_.try_emplace(&x.header(), captures_.size());
  if (is_new) {
    captures_.push_back(x);
    const NDArray& parameter = capture_parameters_.emplace_back(placeholder_like(x));
    parameter.header().tapes = x.header().tapes | (Tape::any_follows(x) ? outer_tapes : 0);
    sources_[parameter.buffer()] = x;
  }
  return capture_parameters_[place->second];
}

bool Trace::can_compute_now(const Primitive& primitive, ArraySpan inputs) const {
  if (!std::ranges::all_of(inputs, [&](const NDArray& x) { return !x || is_constant(x); })) {
    return false;
  }
  if (primitive.is_view()) return true;
  if (primitive.traits().dequantizes) return false;
  if (primitive.traits().effect > Effect::kMayFail && !(is_segmented_ && steps_.empty())) {
    return false;
  }
  const int64_t size = element_total(primitive.infer(inputs));
  return is_segmented_ ? size < kMinFusedElements
                       : size <= kMaxFoldedElements && primitive.is_kernel();
}

/// A constant that is written must begin each run afresh, so it becomes the result of a copy.
void Trace::note_write(const NDArray& target) {
  has_writes_ = true;
  Buffer& buffer = *target.buffer();
  if (!is_constant(target)) return;
  const Shape all{static_cast<int64_t>(buffer.size() / size_of(target.dtype()))};
  const NDArray whole = NDArray::over(Ref<Buffer>::share(&buffer), 0, target.dtype(), all, {1});
  first_steps_.push_back(
      {{Primitive(Convert{target.dtype()}).owned(), {copy_elements(whole)}, {whole}}});
  buffer.is_placeholder = has_written_a_constant_ = true;
  buffer.birth = serial;
}

Arrays Trace::process(const Primitive& primitive, ArraySpan given) {
  if (kind_ == Kind::kRun && steps_.size() >= (is_segmented_ ? kMaxSegmentSteps : kMaxSteps)) {
    end_segment();
  }
  if (can_compute_now(primitive, given)) {
    try {
      return evaluate(primitive, given);
    } catch (const Error&) {
      // The branch may never be taken.
      if (kind_ != Kind::kBody || primitive.is_view()) throw;
    }
  }
  if (steps_.size() == kMaxSteps) {
    fail(ErrorCode::kLimit, "a trace holds at most ", kMaxSteps,
         " steps: write a long loop with scan");
  }
  Arrays inputs;
  uint32_t following = 0;
  for (const NDArray& x : given) {
    inputs.push_back(captured(x));
    if (x) following |= inputs.back().header().tapes & outer_tapes;
  }
  Arrays outputs;
  if (primitive.is_view()) {
    outputs = evaluate(primitive, inputs);
    if (kind_ != Kind::kBody) return outputs;
  } else {
    for (const Type& type : primitive.infer(inputs)) outputs.push_back(placeholder(type));
  }
  for (const NDArray& y : outputs) y.header().tapes = is_inexact(y.dtype()) ? following : 0;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!primitive.writes(i)) continue;
    note_write(inputs[i]);
    given[i].buffer()->mark_written();
  }
  Ref<Label> label = context.label ? Ref<Label>::share(context.label) : Ref<Label>();
  steps_.push_back({{primitive.owned(), std::move(inputs), outputs}, std::move(label)});
  return outputs;
}

void Trace::roll_back(size_t count) {
  while (steps_.size() > count) steps_.pop_back();
}

void Trace::prepare_to_read(const NDArray& x) {
  if (is_constant(x)) return;
  if (context.refuses_reads && !is_segmented_) fail_to_read();
  if (kind_ == Kind::kRun) return end_segment();
  if (has_writes_) fail_to_read();
  if (owns(*x.buffer())) return compute_from_captures(x);
  has_read_a_capture_ = true;
  const Setting outside(context.interpreter, outer);
  if (Interpreter* trace = innermost_trace()) return trace->prepare_to_read(x);
  guard(*x.buffer());
}

/// What follows from constants and captures alone can be read, as long as the guards hold.
void Trace::compute_from_captures(const NDArray& x) {
  std::unordered_set<Buffer*> needed{x.buffer()};
  std::vector<const TracedStep*> behind;
  for (size_t i = steps_.size(); i-- > 0 && !x.buffer()->has_bytes();) {
    const TracedStep& step = steps_[i];
    if (step.primitive.is_view()) continue;
    size_t used = 0;
    for (const NDArray& y : step.outputs) used += needed.erase(y.buffer());
    if (used == 0 || step.outputs[0].buffer()->has_bytes()) continue;
    if (step.primitive.traits().effect > Effect::kMayFail) fail_to_read();
    behind.push_back(&step);
    for (const NDArray& input : step.inputs) {
      if (input && owns(*input.buffer())) needed.insert(input.buffer());
      if (input && !owns(*input.buffer())) input.data();
    }
  }
  // NOLINTNEXTLINE(bugprone-nondeterministic-pointer-iteration-order): they are independent.
  for (Buffer* parameter : needed) {
    if (parameter->has_bytes()) continue;
    const auto source = sources_.find(parameter);
    if (source == sources_.end()) fail_to_read();
    source->second.data();
    parameter->materialize(*source->second.buffer());
  }
  for (size_t i = behind.size(); i-- > 0;) {
    const Arrays outputs = evaluate(behind[i]->primitive, behind[i]->inputs);
    for (size_t j = 0; j < outputs.size(); ++j) {
      behind[i]->outputs[j].buffer()->materialize(*packed(outputs[j]).buffer());
    }
  }
}

void Trace::end_segment() {
  is_segmented_ = true;
  for (const auto& [parameter, source] : std::exchange(sources_, {})) {
    parameter->materialize(*source.buffer());
    parameter->is_placeholder = false;
  }
  parameters_.clear();
  if (!steps_.empty()) run_segment(std::exchange(steps_, {}), serial);
}

Ref<Program> Trace::finish(Arrays results) {
  std::unordered_set<const Buffer*> seen;
  for (NDArray& x : results) {
    if (!x) continue;
    x = captured(x);
    bool needs_copy = is_constant(x);
    if (kind_ == Kind::kBody && !needs_copy) {
      const auto is_it = [&](const NDArray& p) { return p.buffer() == x.buffer(); };
      const bool is_parameter =
          sources_.contains(x.buffer()) || std::ranges::any_of(parameters_, is_it);
      needs_copy = is_parameter ? !x.is_contiguous()
                                : !x.is_whole_buffer() || !seen.insert(x.buffer()).second;
    }
    if (!needs_copy) continue;
    const NDArray y = placeholder(type_of(x));
    steps_.push_back({{Primitive(Convert{x.dtype()}).owned(), {x}, {y}}});
    x = y;
  }

  auto program = Ref<Program>::adopt(new Program);
  program->serial = serial;
  program->is_of_a_graph = kind_ == Kind::kRun;
  program->parameters = std::move(parameters_);
  for (NDArray& x : capture_parameters_) program->parameters.push_back(std::move(x));
  steps_.insert(steps_.begin(), first_steps_.begin(), first_steps_.end());
  program->steps = std::move(steps_);
  program->results = std::move(results);
  find_effects(*program);
  for (const TracedStep& step : program->steps) {
    for (const NDArray& x : step.inputs) {
      // They are part of the program, which is a cache.
      if (x && is_constant(x) && !x.buffer()->is_adopted) x.buffer()->stop_counting();
    }
  }
  // A later turn of the loop would read what this one has written.
  if (program->effect == Effect::kWrites && has_read_a_capture_ && kind_ == Kind::kBody)
    fail_to_read();
  close();
  return program;
}

Untraced::Untraced(ArraySpan inputs) : setting_(context.interpreter, after_reading(inputs)) {}

}  // namespace nd
