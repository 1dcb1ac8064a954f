#include "array/context.h"

#include "array/tape.h"
#include "core/error.h"

namespace nd {
namespace {

/// Programs run and replay by recursion, and the stack is small.
constexpr int kMaxNesting = 32;

Interpreter* checked_outer() {
  int depth = 0;
  for (const Interpreter* each = context.interpreter; each; each = each->outer) ++depth;
  if (depth == kMaxNesting) {
    fail(ErrorCode::kLimit, "loops, branches and vmap nest at most ", kMaxNesting, " deep");
  }
  return context.interpreter;
}

Ref<Label> label_for(std::string_view name, uint32_t node) {
  if (!context.interpreter) return {};
  Ref<Label> outer = context.label ? Ref<Label>::share(context.label) : Ref<Label>();
  return Ref<Label>::adopt(new Label{{}, std::move(outer), std::string(name), node});
}

}  // namespace

Interpreter::Interpreter()
    : outer(checked_outer()),
      serial(++Buffer::clock),
      outer_tapes(Tape::open_tapes()),
      hidden_before_(context.hidden_tapes),
      label_before_(context.label) {
  context.interpreter = this;
}

void Interpreter::close() {
  if (!std::exchange(is_open_, false)) return;
  context.interpreter = outer;
  context.hidden_tapes = hidden_before_;
  context.label = label_before_;
}

Labelled::Labelled(std::string_view name, uint32_t node)
    : label_(label_for(name, node)), setting_(context.label, label_.get()) {}

void rethrow_in(const Label* label) {
  if (!label) throw;
  std::string names;
  for (; label; label = label->outer.get()) {
    const std::string name =
        label->node == Label::kNoNode ? label->name : text("node '", label->name, "'");
    names = names.empty() ? name : text(name, ": ", names);
  }
  rethrow_in(names);
}

Interpreter* innermost_trace() {
  Interpreter* each = context.interpreter;
  while (each && !each->is_trace()) each = each->outer;
  return each;
}

bool is_known(const NDArray& x) {
  if (!x.has_data() || x.header().examples) return false;
  const Interpreter* trace = innermost_trace();
  return trace ? trace->is_constant(x) : x.buffer()->has_bytes();
}

void prepare_to_read(const NDArray& x) {
  if (x.header().examples) context.interpreter ? fail_to_read() : fail_as_escaped();
  if (x.size() == 0) return;
  if (Interpreter* trace = innermost_trace()) trace->prepare_to_read(x);
  if (!x.buffer()->has_bytes()) fail_as_escaped();
}

void fail_to_read() { fail(ErrorCode::kTrace, kRefusedRead); }

void fail_as_escaped() {
  fail(
      ErrorCode::kTrace,
      "this array was made inside jit, vmap, scan, cond or whileLoop, and has no elements outside: "
      "return it from that function");
}

}  // namespace nd
