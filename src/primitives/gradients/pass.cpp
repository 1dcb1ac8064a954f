#include "primitives/gradients/pass.h"

#include <algorithm>
#include <cmath>

#include "array/elements.h"
#include "core/error.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/selection.h"
#include "primitives/gradients/zero_cotangents.h"

namespace nd {

BackwardPass::BackwardPass(const Tape& tape, NDArray output, NDArray seed, ArraySpan targets)
    : tape_(tape),
      output_(std::move(output)),
      seed_(std::move(seed)),
      steps_left_(tape.entries().size()) {
  for (const NDArray& target : targets) targets_.insert(&target.header());
  if (output_ && is_float(output_.dtype())) sum_for(output_).add(seed_);
}

void BackwardPass::run_until(size_t steps_left) {
  for (; steps_left_ > steps_left; --steps_left_) step(tape_.entries()[steps_left_ - 1]);
}

GradientSum& BackwardPass::sum_for(const NDArray& x) {
  return sums_.try_emplace(&x.header(), x).first->second;
}

NDArray BackwardPass::gradient_of(const NDArray& x) {
  const auto found = sums_.find(&x.header());
  return found == sums_.end() ? NDArray() : found->second.total();
}

void BackwardPass::step(const TapeEntry& entry) try {
  const auto has_gradient = [&](const NDArray& y) { return sums_.contains(&y.header()); };
  if (std::ranges::none_of(entry.outputs, has_gradient)) return;

  const Primitive& primitive = *entry.primitive;
  if (!primitive.gradient) fail(ErrorCode::kUnsupported, primitive.name, " has no gradient");
  if (entry.was_overwritten()) {
    fail(ErrorCode::kGradient, "an array that ", primitive.name,
         " read or made has been overwritten since, so its gradient is lost");
  }
  if (primitive.sources) pass_on_picked(entry);

  Arrays incoming;
  for (const NDArray& output : entry.outputs) {
    incoming.push_back(gradient_of(output));
    if (!targets_.contains(&output.header())) sums_.erase(&output.header());
  }
  if (std::ranges::none_of(incoming, &NDArray::operator bool)) return;
  Arrays memo;
  for (size_t i = 0; i < entry.inputs.size(); ++i) {
    if (!entry.followed[i]) continue;
    const NDArray gradient = apply_rule(Backward(*this, entry, incoming, i, memo));
    if (gradient) sum_for(entry.inputs[i]).add(gradient);
  }
} catch (...) {
  if (entry.node) rethrow_in(text("node '", *entry.node, "'"));
  throw;
}

/// The rule of a view or a gather fills an array of its input's size, which would make a loop over
/// the parts of an array quadratic. This passes on what it can without the rule.
void BackwardPass::pass_on_picked(const TapeEntry& entry) {
  const NDArray& x = entry.inputs[0];
  if (x.size() > UINT32_MAX) return;
  const bool is_small = is_one_of_many_small_reads(entry);
  for (size_t i = 0; i < entry.outputs.size(); ++i) {
    const NDArray& y = entry.outputs[i];
    const auto found = sums_.find(&y.header());
    if (found == sums_.end() || targets_.contains(found->first)) continue;
    GradientSum& terms = found->second;
    const bool same_shape = y.shape() == x.shape();
    if (!is_small && !same_shape && !terms.has_sparse()) continue;

    const Sources sources = entry.primitive->sources(entry, i);
    GradientSum& total = sum_for(x);
    if (same_shape && sources.keeps_order()) total.take_all(terms);
    if (terms.has_sparse()) total.take_sparse(terms, sources);
    if (is_small && terms.has_dense()) total.add_at(sources, terms.total());
    if (is_small) sums_.erase(&y.header());
  }
}

/// A few reads are quicker through their rules, which move whole rows.
bool BackwardPass::is_one_of_many_small_reads(const TapeEntry& entry) {
  constexpr int64_t kMinRatio = 8;
  constexpr int kMaxDenseReads = 4;
  int64_t size = 0;
  for (const NDArray& y : entry.outputs) size += sums_.contains(&y.header()) ? y.size() : 0;
  const NDArray& x = entry.inputs[0];
  return size < x.size() / kMinRatio && ++small_reads_[x.buffer()] > kMaxDenseReads;
}

// A NaN stays NaN under any factor that varies, so a seed of NaN finds all that the result reaches.
NDArray BackwardPass::unreached(const Backward& b, size_t output) {
  NDArray is_zero = zero_cotangents(b, output);
  if (is_probe_ || !seed_ || !b.grad(output) || !has_any(is_zero)) return is_zero;
  if (!probe_) {
    const NDArray nan = scalar(NAN, output_.dtype());
    probe_ = std::make_unique<BackwardPass>(
        tape_, output_, Tape::any_follows(seed_) ? nan : only_where(seed_, nan), Arrays());
    probe_->is_probe_ = true;
  }
  probe_->run_until(steps_left_);
  const NDArray reach = probe_->gradient_of(tape_.entries()[steps_left_ - 1].outputs[output]);
  return reach ? except_where(reach, is_zero) : is_zero;
}

void BackwardPass::send_tracer(const NDArray& x, const NDArray& cotangent) {
  if (is_probe_ || !seed_) return;
  if (!tracer_) tracer_ = std::make_unique<BackwardPass>(tape_, NDArray(), NDArray(), Arrays());
  tracer_->sum_for(x).add(cotangent);
}

NDArray BackwardPass::tracer_at(const NDArray& output) {
  if (!tracer_) return {};
  tracer_->run_until(steps_left_);
  return tracer_->gradient_of(output);
}

}  // namespace nd
