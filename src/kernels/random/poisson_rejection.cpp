#include "kernels/random/poisson_rejection.h"

#include <algorithm>
#include <cmath>

#include "kernels/random/index_list.h"
#include "kernels/random/rough_math.h"

// The names a, b, u and v are the paper's; `edge` is u's distance from the nearer of 0 and 1.
// Most attempts fall in the squeeze, a region of sure acceptance. is_accepted() defines the outcome
// of the others; a float32 screen predicts it, except within the screen's error of the boundary.
namespace nd::kernels {
namespace {

constexpr int kMaxAttempts = 16384;

/// One attempt for each pending draw.
struct Attempts {
  double u[kDrawChunk];
  double v[kDrawChunk];
  double rate[kDrawChunk];
  double b[kDrawChunk];
  double count[kDrawChunk];
};

Doubles edge_of(Doubles u) { return constant<0.5>() - absolute(u - constant<0.5>()); }

void propose(bool split_rate, const double* rates, const PendingDraws& pending,
             Attempts& attempts) {
  const size_t size = (pending.size + 3) / 4 * 4;
  for (size_t i = 0; i < size; i += 2) {
    const Doubles rate = {rates[pending.places[i]], rates[pending.places[i + 1]]};
    store_lanes(attempts.rate + i, rate);
    store_lanes(attempts.b + i, constant<0.931>() + constant<2.53>() * square_root(rate));
  }
  const Doubles whole_share = Doubles{} + (split_rate ? 1.0 : 0.0);
  for (size_t i = 0; i < size; i += 2) {
    const Doubles rate = load_lanes(attempts.rate + i);
    const Doubles b = load_lanes(attempts.b + i);
    const Doubles u = load_lanes(attempts.u + i);
    const Doubles a = constant<-0.059>() + constant<0.02483>() * b;
    const Doubles whole = round_down(rate) * whole_share;
    const Doubles spread = ((a + a) / edge_of(u) + b) * (u - constant<0.5>());
    store_lanes(attempts.count + i, round_down(spread + (rate - whole) + constant<0.43>()) + whole);
  }
}

/// Lists the attempts that are outside the squeeze or too large, and returns their number.
size_t list_doubtful(const Attempts& attempts, size_t size, double largest_count,
                     uint32_t* doubtful) {
  const auto sure = [&, largest = Doubles{} + largest_count](size_t i) {
    const Doubles b = load_lanes(attempts.b + i);
    const Doubles squeeze = constant<0.9277>() - constant<3.6224>() / (b - constant<2.0>());
    return (edge_of(load_lanes(attempts.u + i)) >= constant<0.07>()) &
           (load_lanes(attempts.v + i) <= squeeze) & (load_lanes(attempts.count + i) <= largest);
  };
  const auto in_doubt = [&](size_t i) { return ~bits_as<Ints>(low_words(sure(i), sure(i + 2))); };
  return list_indices(size, in_doubt, doubtful);
}

bool is_accepted(const RejectionRules& rules, const Attempts& attempts, size_t i) {
  const double count = attempts.count[i];
  const double v = attempts.v[i];
  const double b = attempts.b[i];
  const double edge = 0.5 - std::fabs(attempts.u[i] - 0.5);
  if (count < 0 || count > rules.largest_count || (edge < 0.013 && v > edge)) return false;
  const double a = -0.059 + 0.02483 * b;
  const double area = 1.1239 + 1.1328 / (b - 3.4);
  return rules.accepts(count, attempts.rate[i], v * area / (a / (edge * edge) + b));
}

/// The doubtful attempts in float32.
struct RoughAttempts {
  float edge[kDrawChunk];
  float v[kDrawChunk];
  float b[kDrawChunk];
  float count[kDrawChunk];
  /// count - rate.
  float gap[kDrawChunk];
};

/// `listed` must be padded to a multiple of four.
void gather(const Attempts& attempts, const uint32_t* listed, size_t size, RoughAttempts& rough) {
  for (size_t j = 0; j < size; j += 4) {
    const uint32_t i[4] = {listed[j], listed[j + 1], listed[j + 2], listed[j + 3]};
    const auto front = [&](const double* values) { return Doubles{values[i[0]], values[i[1]]}; };
    const auto back = [&](const double* values) { return Doubles{values[i[2]], values[i[3]]}; };
    const Doubles counts[2] = {front(attempts.count), back(attempts.count)};
    const Floats gap = to_floats(counts[0] - front(attempts.rate), counts[1] - back(attempts.rate));
    const Floats edge = to_floats(edge_of(front(attempts.u)), edge_of(back(attempts.u)));
    const Floats v = to_floats(front(attempts.v), back(attempts.v));
    store_lanes(rough.b + j, to_floats(front(attempts.b), back(attempts.b)));
    store_lanes(rough.count + j, to_floats(counts[0], counts[1]));
    store_lanes(rough.gap + j, gap);
    store_lanes(rough.edge + j, edge);
    store_lanes(rough.v + j, v);
  }
}

/// Sets a mask for each attempt that is surely accepted, and one for each surely rejected. The test
/// is ln(height sqrt(2 pi count)) <= poisson_log_weight(count, rate). It takes two loops, since
/// the processor cannot overlap turns of one with so long a chain of steps.
void screen(const RoughAttempts& attempts, size_t size, double largest_count, int32_t* accepted,
            int32_t* rejected) {
  float heights[kDrawChunk];
  float weights[kDrawChunk];
  float errors[kDrawChunk];
  for (size_t i = 0; i < size; i += 4) {
    const Floats edge = load_lanes(attempts.edge + i);
    const Floats b = load_lanes(attempts.b + i);
    const Floats count = load_lanes(attempts.count + i);
    const Floats gap = load_lanes(attempts.gap + i);
    const Floats area = constant<1.1239F>() + constant<1.1328F>() / (b - constant<3.4F>());
    const Floats slope = polynomial<0.02483F, -0.059F>(b) / (edge * edge) + b;
    const Floats root = square_root(count * constant<6.28318531F>());
    store_lanes(heights + i, load_lanes(attempts.v + i) * area * root / slope);

    const Floats s = gap / (count + (count - gap));
    const Floats series = polynomial<2.0F / 9, 2.0F / 7, 2.0F / 5, 2.0F / 3>(s * s);
    const Floats deviance = s * (gap + count * (s * s) * series);
    store_lanes(weights + i, constant<-1.0F / 12>() / count - deviance);
    // The last term covers the cancellation in TensorFlow's form of the test.
    const Floats error = polynomial<1e-4F, 1e-3F>(deviance) + count * constant<1e-13F>();
    store_lanes(errors + i, nan_unless(absolute(s) < constant<0.35F>(), error));
  }

  const Floats largest = Floats{} + static_cast<float>(std::min(largest_count, 0x1p127));
  for (size_t i = 0; i < size; i += 4) {
    const Floats height = load_lanes(heights + i);
    const Floats slack = load_lanes(weights + i) - binary_log(height) * constant<0.693147181F>();
    const Floats error = nan_unless(height > constant<1e-30F>(), load_lanes(errors + i));
    const Floats edge = load_lanes(attempts.edge + i);
    const Ints fits = load_lanes(attempts.count + i) < largest;
    const Ints cut_off =
        (edge < constant<0.01299F>()) & (load_lanes(attempts.v + i) > constant<0.013F>());
    store_lanes(accepted + i, (slack > error) & (edge > constant<0.01301F>()) & fits);
    store_lanes(rejected + i, (-slack > error) | cut_off);
  }
}

void keep_rejected(const RejectionRules& rules, const Attempts& attempts, PendingDraws& pending) {
  uint32_t doubtful[kDrawChunk + 4];
  const size_t doubts = list_doubtful(attempts, pending.size, rules.largest_count, doubtful);
  std::fill_n(doubtful + doubts, 4, 0);
  RoughAttempts rough;
  gather(attempts, doubtful, doubts, rough);
  int32_t accepted[kDrawChunk];
  int32_t rejected[kDrawChunk];
  screen(rough, doubts, rules.largest_count, accepted, rejected);

  uint32_t left[kDrawChunk];
  const size_t size =
      list_indices(doubts, [&](size_t j) { return ~load_lanes(accepted + j); }, left);
  size_t kept = 0;
  for (size_t n = 0; n < size; ++n) {
    const uint32_t i = doubtful[left[n]];
    if (rejected[left[n]] != 0 || !is_accepted(rules, attempts, i)) pending.carry_over(i, kept++);
  }
  pending.size = kept;
}

}  // namespace

void poisson_by_rejection(const PhiloxState& stream, const RejectionRules& rules,
                          const double* rates, PendingDraws& pending, double* counts) {
  Attempts attempts;
  for (int round = 0; round < kMaxAttempts && pending.size > 0; ++round) {
    pending.draw_uniforms(stream, attempts.u, attempts.v);
    propose(rules.split_rate, rates, pending, attempts);
    for (size_t i = 0, size = pending.size; i < size; ++i)
      counts[pending.places[i]] = attempts.count[i];
    keep_rejected(rules, attempts, pending);
  }
}

}  // namespace nd::kernels
