#include "array/tape.h"

#include <algorithm>
#include <bit>

#include "array/apply.h"
#include "array/provenance.h"
#include "core/error.h"

namespace nd {
namespace {

constexpr int kMaxTapes = 32;

Tape* tapes[kMaxTapes];
uint32_t bits_in_use = 0;

constexpr Traits kWatchTraits{.name = "watch", .batching = Batching::kLeading};
constexpr Mark kWatch{kWatchTraits, [](const Backward& b) { return b.grad(); }};

constexpr Traits kQuantizeTraits{
    .name = "quantize", .batching = Batching::kLeading, .quantizes = true};
constexpr Mark kQuantize{kQuantizeTraits};

constexpr Traits kDequantizeTraits{"dequantize"};
constexpr Mark kDequantize{kDequantizeTraits, [](const Backward&) -> NDArray {
                             fail(
                                 ErrorCode::kGradient,
                                 "the gradient is lost at the quantiser whose integers this reads: "
                                 "train the float model, or only what comes after the last "
                                 "quantiser");
                           }};

uint64_t sum_of_versions(ArraySpan arrays) {
  uint64_t sum = 0;
  for (const NDArray& x : arrays) sum += x ? x.buffer()->version() : 0;
  return sum;
}

}  // namespace

NDArray zero_gradient(const Backward&) { return {}; }

bool TapeEntry::was_overwritten() const {
  return sum_of_versions(inputs) + sum_of_versions(outputs) != versions;
}

Tape::Tape() {
  const int slot = std::countr_one(bits_in_use);
  if (slot == kMaxTapes) fail(ErrorCode::kLimit, "gradients nest at most ", kMaxTapes, " deep");
  bit_ = 1U << slot;
  bits_in_use |= bit_;
  context.hidden_tapes &= ~bit_;
  tapes[slot] = this;
}

Tape::~Tape() { stop(); }

uint32_t Tape::open_tapes() { return bits_in_use; }

void Tape::keep_only(uint32_t open) { bits_in_use &= open; }

bool Tape::any_follows(const NDArray& x) {
  return x.header().tapes != 0 || (x.header().examples && any_follows(x.examples()));
}

void Tape::stop() {
  if (bit_ == 0) return;
  for (const NDArray& x : watched_) x.header().tapes &= ~bit_;
  for (const TapeEntry& entry : entries_) {
    for (const NDArray& x : entry.outputs) x.header().tapes &= ~bit_;
  }
  bits_in_use &= ~std::exchange(bit_, 0);
}

NDArray Tape::watch(const NDArray& x) {
  if (x.is_list()) fail(ErrorCode::kGradient, "cannot differentiate with respect to ", describe(x));
  if (!is_inexact(x.dtype())) return x.alias();
  NDArray watched = apply(kWatch, {&x, 1});
  watched_.push_back(watched);
  watched.header().tapes |= bit_;
  return watched;
}

NDArray Tape::quantized(ArraySpan inputs, const NDArray& levels) {
  Arrays all(inputs.begin(), inputs.end());
  all.push_back(levels);
  return with_rule(kQuantize, all, levels);
}

void Tape::follow_levels(uint32_t following, const NDArray& levels) {
  for (following &= ~levels.header().tapes; following != 0; following &= following - 1) {
    Tape& tape = *tapes[std::countr_zero(following)];
    tape.watched_.push_back(levels);
    levels.header().tapes |= tape.bit_;
  }
}

void Tape::record(const Primitive& primitive, ArraySpan inputs, ArraySpan outputs,
                  uint32_t excluded) {
  const uint32_t recording = bits_in_use & ~context.hidden_tapes & ~excluded;
  if (recording == 0) return;
  Provenance::record(inputs, outputs);
  uint32_t following = 0;
  uint32_t following_levels = 0;
  for (const NDArray& x : inputs) {
    if (!x) continue;
    const bool is_value = is_inexact(x.dtype()) && !primitive.traits().quantizes;
    (is_value ? following : following_levels) |= x.header().tapes & recording;
  }
  for (const NDArray& x : outputs) {
    if (is_integer(x.dtype())) follow_levels(following_levels, x);
  }
  if (std::ranges::none_of(outputs, is_inexact, &NDArray::dtype)) return;
  following |= following_levels;
  for (; following != 0; following &= following - 1) {
    Tape& tape = *tapes[std::countr_zero(following)];
    std::vector<bool> followed;
    for (const NDArray& x : inputs) followed.push_back(x && (x.header().tapes & tape.bit_) != 0);
    const Primitive rule = following_levels & tape.bit_ ? kDequantize : primitive;
    tape.entries_.push_back({{rule.owned(), Arrays(inputs.begin(), inputs.end()),
                              Arrays(outputs.begin(), outputs.end())},
                             sum_of_versions(inputs) + sum_of_versions(outputs),
                             std::move(followed),
                             tape.node_});
    for (const NDArray& x : outputs) {
      if (is_inexact(x.dtype())) x.header().tapes |= tape.bit_;
    }
  }
}

}  // namespace nd
