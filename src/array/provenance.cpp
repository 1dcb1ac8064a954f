#include "array/provenance.h"

#include <algorithm>
#include <ranges>

namespace nd {
namespace {

Provenance* innermost = nullptr;

bool is_traced(const NDArray& x) { return x && x.header().traces != 0; }

template <class Steps>
void add_sources(const Steps& steps, Provenance::Values& values) {
  const auto is_known = [&](const NDArray& x) { return values.contains(&x.header()); };
  for (const auto& step : std::views::reverse(steps)) {
    if (std::ranges::none_of(step.outputs, is_known)) continue;
    for (const NDArray& x : step.inputs) {
      if (x) values.insert(&x.header());
    }
  }
}

}  // namespace

Provenance::Provenance() : outer_(std::exchange(innermost, this)) {}

void Provenance::trace(const NDArray& x) {
  if (!is_inexact(x.dtype())) return;
  traced_.push_back(x);
  ++x.header().traces;
}

void Provenance::stop() {
  if (!std::exchange(is_active_, false)) return;
  for (const NDArray& x : traced_) --x.header().traces;
  Provenance** link = &innermost;
  while (*link != this) link = &(*link)->outer_;
  *link = outer_;
}

void Provenance::record(ArraySpan inputs, ArraySpan outputs) {
  if (std::ranges::none_of(inputs, is_traced)) return;
  if (std::ranges::none_of(outputs, is_inexact, &NDArray::dtype)) return;
  for (Provenance* each = innermost; each; each = each->outer_) {
    each->steps_.push_back({{inputs.begin(), inputs.end()}, {outputs.begin(), outputs.end()}});
    for (const NDArray& x : outputs) each->trace(x);
  }
}

void Provenance::note_read(const NDArray& x) {
  if (!Tape::any_follows(x)) return;
  for (Provenance* each = innermost; each; each = each->outer_) each->read_.push_back(x);
}

bool Provenance::has_traces(ArraySpan values) const {
  return !steps_.empty() || std::ranges::any_of(values, [&](const NDArray& value) {
    return std::ranges::any_of(traced_,
                               [&](const NDArray& x) { return &x.header() == &value.header(); });
  });
}

Provenance::Values Provenance::sources_of(ArraySpan values, const Tape& tape) const {
  Values sources;
  for (const NDArray& x : values) sources.insert(&x.header());
  add_sources(tape.entries(), sources);
  add_sources(steps_, sources);
  return sources;
}

}  // namespace nd
