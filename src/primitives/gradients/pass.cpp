#include "primitives/gradients/pass.h"

#include <algorithm>
#include <cmath>

#include "array/elements.h"
#include "core/error.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/selection.h"
#include "primitives/gradients/zero_cotangents.h"

namespace nd {

BackwardPass::BackwardPass(const Tape& tape, ArraySpan outputs, ArraySpan seeds, ArraySpan targets,
                           BackwardMode mode)
    : tape_(tape), steps_left_(tape.entries().size()), mode_(mode) {
  for (const NDArray& target : targets) targets_.insert(&target.header());
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!seeds[i] || !is_inexact(outputs[i].dtype())) continue;
    sum_for(outputs_.emplace_back(outputs[i])).add(seeds_.emplace_back(seeds[i]));
  }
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

  std::optional<Labelled> label;
  if (entry.node) label.emplace(*entry.node, 0);
  const Primitive& primitive = entry.primitive;
  if (entry.was_overwritten()) {
    fail(ErrorCode::kGradient, "an array that ", primitive.name(),
         " read or made has been overwritten since, so its gradient is lost");
  }
  if (primitive.has_sources()) pass_on_picked(entry);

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

    Sources sources;
    entry.primitive.find_sources(entry, i, sources);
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
  if (is_probe() || seeds_.empty() || !b.grad(output) || !may_have_any(is_zero)) return is_zero;
  if (!probe_) {
    Arrays nans;
    for (size_t i = 0; i < seeds_.size(); ++i) {
      const NDArray nan = scalar(NAN, outputs_[i].dtype());
      nans.push_back(Tape::any_follows(seeds_[i]) ? nan : only_where(seeds_[i], nan));
    }
    probe_ = std::make_unique<BackwardPass>(tape_, outputs_, nans, Arrays(), BackwardMode::kProbe);
  }
  probe_->run_until(steps_left_);
  const NDArray reach = probe_->gradient_of(tape_.entries()[steps_left_ - 1].outputs[output]);
  return reach ? except_where(reach, is_zero) : is_zero;
}

void BackwardPass::send_tracer(const NDArray& x, const NDArray& cotangent) {
  if (is_probe() || seeds_.empty()) return;
  if (!tracer_)
    tracer_ = std::make_unique<BackwardPass>(tape_, Arrays(), Arrays(), Arrays(), mode_);
  tracer_->sum_for(x).add(cotangent);
}

NDArray BackwardPass::tracer_at(const NDArray& output) {
  if (!tracer_) return {};
  tracer_->run_until(steps_left_);
  return tracer_->gradient_of(output);
}

}  // namespace nd
