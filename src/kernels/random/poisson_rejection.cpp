#include "kernels/random/poisson_rejection.h"

#include <cmath>

// Each round makes one attempt for every pending draw, so that no vector lane waits for another.
namespace nd::kernels {
namespace {

constexpr int kMostAttempts = 16384;

/// One attempt for each pending draw.
struct Attempts {
  double u[kDrawChunk];
  double v[kDrawChunk];
  double count[kDrawChunk];
  /// The hat's width, b in Hörmann's paper.
  double width[kDrawChunk];
};

template <class T>
T hat_tail(T width) {
  return -0.059 + 0.02483 * width;
}

/// Writes every proposal as its draw's count, and lists the attempts outside the squeeze, the
/// region of sure acceptance. Returns their number.
[[gnu::noinline]] size_t propose(const RejectionRules& rules, const double* rates,
                                 const PendingDraws& pending, Attempts& attempts, double* counts,
                                 uint32_t* doubtful) {
  using Pair = Batch<double>;
  const Pair whole_share(rules.split_rate ? 1.0 : 0.0);
  const Pair largest_count(rules.largest_count);
  const size_t size = pending.size;
  size_t doubts = 0;
  for (size_t i = 0; i < size; i += 2) {
    const bool has_second = i + 1 < size;
    const uint32_t places[2] = {pending.places[i], pending.places[i + has_second]};
    const Pair rate(rates[places[0]], rates[places[1]]);
    const Pair whole = xsimd::floor(rate) * whole_share;
    const Pair width = 0.931 + 2.53 * xsimd::sqrt(rate);
    const Pair u = load(attempts.u + i) - 0.5;
    const Pair edge = 0.5 - xsimd::abs(u);
    const Pair spread = (2.0 * hat_tail(width) / edge + width) * u;
    const Pair count = xsimd::floor(spread + (rate - whole) + 0.43) + whole;
    const Mask<double> sure = (count <= largest_count) & (edge >= Pair(0.07)) &
                              (load(attempts.v + i) <= 0.9277 - 3.6224 / (width - 2.0));
    store(attempts.count + i, count);
    store(attempts.width + i, width);

    const Doubles proposals = as_vector(count);
    counts[places[1]] = proposals[1];
    counts[places[0]] = proposals[0];
    const uint32_t sure_bits = sign_bits(bits_as<Ints>(sure.data));
    doubtful[doubts] = i;
    doubts += ~sure_bits & 1;
    doubtful[doubts] = i + 1;
    doubts += (~sure_bits >> 2) & has_second;
  }
  return doubts;
}

/// Leaves pending only the doubtful attempts that fail the full test.
[[gnu::noinline]] void keep_rejected(const RejectionRules& rules, const double* rates,
                                     const Attempts& attempts, const uint32_t* doubtful,
                                     size_t doubts, PendingDraws& pending) {
  size_t kept = 0;
  for (size_t j = 0; j < doubts; ++j) {
    const size_t i = doubtful[j];
    const double count = attempts.count[i];
    const double v = attempts.v[i];
    const double width = attempts.width[i];
    const double edge = 0.5 - std::fabs(attempts.u[i] - 0.5);
    const bool possible =
        count >= 0 && count <= rules.largest_count && (edge >= 0.013 || v <= edge);
    const bool accepted = possible && rules.accepts(count, rates[pending.places[i]], v,
                                                    1.1239 + 1.1328 / (width - 3.4),
                                                    hat_tail(width) / (edge * edge) + width);
    pending.carry_over(i, kept);
    kept += !accepted;
  }
  pending.size = kept;
}

}  // namespace

void poisson_by_rejection(const PhiloxState& stream, const RejectionRules& rules,
                          const double* rates, PendingDraws& pending, double* counts) {
  Attempts attempts;
  uint32_t doubtful[kDrawChunk];
  for (int round = 0; round < kMostAttempts && pending.size > 0; ++round) {
    pending.draw_uniforms(stream, attempts.u, attempts.v);
    const size_t doubts = propose(rules, rates, pending, attempts, counts, doubtful);
    keep_rejected(rules, rates, attempts, doubtful, doubts, pending);
  }
}

}  // namespace nd::kernels
