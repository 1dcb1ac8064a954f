#include "graph/signatures.h"

#include "program/trace.h"

namespace nd {

bool could_be_sizes(const NDArray& x) {
  constexpr int64_t kMaxElements = 64;
  return !is_inexact(x.dtype()) && x.size() <= kMaxElements;
}

void Signatures::note(const Plan& plan, uint32_t slot, const NDArray& value) {
  std::vector<Signature>& slots = by_plan_[&plan];
  slots.resize(plan.slot_count);
  if (!value) return;
  has_other_values_ = has_other_values_ || value.is_list() || value.is_weak();
  if (has_other_values_) return;
  auto hash = static_cast<uint32_t>(value.dtype()) + 1;
  const auto mix = [&](int64_t word) { hash = (hash ^ static_cast<uint32_t>(word)) * 0x01000193; };
  for (const int64_t size : value.shape()) mix(size);
  for (const int64_t stride : value.strides()) mix(stride);
  const bool is_known = could_be_sizes(value) && Trace::innermost()->is_constant(value);
  if (is_known && value.is_contiguous()) {
    for (const uint8_t byte : std::span(value.data<uint8_t>(), bytes_of(value))) mix(byte);
  }
  slots[slot] = {hash, is_known};
}

std::span<const Signatures::Signature> Signatures::of(const Plan& plan) const {
  const auto found = by_plan_.find(&plan);
  if (found == by_plan_.end() || has_other_values_) return {};
  return found->second;
}

}  // namespace nd
