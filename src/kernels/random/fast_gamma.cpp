#include <algorithm>
#include <cmath>
#include <span>

#include "kernels/cast.h"
#include "kernels/random/fast_standard.h"
#include "kernels/random/frozen_lanes.h"
#include "kernels/random/frozen_math.h"
#include "kernels/random/gamma.h"
#include "kernels/random/gamma_proposal.h"
#include "kernels/random/index_list.h"

// A gamma's first attempt uses bulk words, and any later ones the element's own.
namespace nd::kernels {
namespace {

constexpr size_t kPartsPerGamma = 4;

/// The logarithm of the chance to accept 1 + t, over 3d: ln(1 + t) less its first three terms.
double log_remainder(double t) {
  if (std::fabs(t) > 0.01) return frozen_log(1 + t) - t * (1 - t * (0.5 - t / 3));
  // Those terms would cancel, and a large d would magnify what is left of them.
  double sum = 0;
  for (int power = 11; power >= 4; --power) sum = 1.0 / power - t * sum;
  return -(t * t) * (t * t) * sum;
}

double finish_gamma(double alpha, double x, double u, ElementWords words) {
  const GammaProposal<double> proposal(alpha);
  for (;; x = next_normal(words), u = next_uniform(words)) {
    const double cube = proposal.cube(x);
    if (cube <= 0) continue;
    if (u < proposal.squeeze(x) ||
        u < frozen_exp(proposal.d * (3 * log_remainder(proposal.c * x)))) {
      return proposal.d * cube;
    }
  }
}

/// A chunk's gammas, each as raised × exp(-shrink / alpha). Apart, they cannot underflow.
struct Gammas {
  Gammas(FastChunk& chunk, size_t part, const double* alphas);

  double raised[kDrawChunk];
  /// An exponential where alpha is below 1, otherwise 0.
  double shrink[kDrawChunk];
  bool any_shrunk;
};

Gammas::Gammas(FastChunk& chunk, size_t part, const double* alphas) {
  double normals[kDrawChunk];
  double uniforms[kDrawChunk];
  fast_normals(chunk, part, normals);
  fast_uniforms(chunk, part + 2, uniforms);
  Ints small{};
  const auto propose = [&](size_t i) {
    const Doubles alpha = load_lanes(alphas + i);
    const Doubles x = load_lanes(normals + i);
    const GammaProposal<Doubles> proposal(alpha);
    store_lanes(raised + i, proposal.d * proposal.cube(x));
    small |= bits_as<Ints>(alpha < 1);
    // Inside the squeeze |x| < 2.35, so the cube is positive.
    return load_lanes(uniforms + i) >= proposal.squeeze(x);
  };
  const auto in_doubt = [&](size_t i) {
    return bits_as<Ints>(low_words(propose(i), propose(i + 2)));
  };
  uint32_t places[kDrawChunk];
  for (const uint32_t i : std::span(places, list_indices(chunk.count, in_doubt, places))) {
    if (std::isinf(alphas[i])) continue;
    raised[i] = finish_gamma(alphas[i], normals[i], uniforms[i], chunk.own_words(i, part + 1));
  }

  any_shrunk = sign_bits(small) != 0;
  if (any_shrunk) {
    fast_exponentials(chunk, part + 3, shrink);
    for (size_t i = 0; i < chunk.count; i += 2) {
      store_lanes(shrink + i, load_lanes(alphas + i) < 1 ? load_lanes(shrink + i) : Doubles{});
    }
  } else {
    // Later chunks must find their words in the same place.
    chunk.fill(part + 3, reinterpret_cast<uint32_t*>(shrink), 2 * kDrawChunk);
    std::fill_n(shrink, kDrawChunk, 0);
  }
}

}  // namespace

void gamma(const FastState& state, ReadParameters alphas, const Draws& out) {
  split_draws(out, [&](DrawRange range) {
    ElementParameters parameters(alphas, out);
    for_each_chunk(state, range, [&](FastChunk& chunk) {
      const size_t count = chunk.count;
      const double* alpha = parameters.of_chunk(chunk.first, count);
      Gammas x(chunk, 0, alpha);
      if (x.any_shrunk) {
        for (size_t i = 0; i < count; i += 2) {
          const Doubles exponent = -load_lanes(x.shrink + i) / absolute(load_lanes(alpha + i));
          store_lanes(x.raised + i, load_lanes(x.raised + i) * frozen::exp(exponent));
        }
      }
      cast(DType::kFloat64, x.raised, out.dtype, element_address(out, chunk.first), count);
    });
  });
}

void beta(const FastState& state, ReadParameters a, ReadParameters b, const Draws& out) {
  split_draws(out, [&](DrawRange range) {
    ElementParameters first_parameters(a, out);
    ElementParameters second_parameters(b, out);
    for_each_chunk(state, range, [&](FastChunk& chunk) {
      const size_t count = chunk.count;
      const double* first = first_parameters.of_chunk(chunk.first, count);
      const double* second = second_parameters.of_chunk(chunk.first, count);
      Gammas x(chunk, 0, first);
      const Gammas y(chunk, kPartsPerGamma, second);
      // x / (x + y), as 1 / (1 + y / x).
      for (size_t i = 0; i < count; i += 2) {
        Doubles ratio = load_lanes(y.raised + i) / load_lanes(x.raised + i);
        if (x.any_shrunk || y.any_shrunk) {
          // Scaled by the smaller parameter, so that two overflows cannot meet.
          const Doubles least = smaller(load_lanes(first + i), load_lanes(second + i));
          const Doubles gap = load_lanes(x.shrink + i) * (least / load_lanes(first + i)) -
                              load_lanes(y.shrink + i) * (least / load_lanes(second + i));
          ratio *= frozen::exp(gap / least);
        }
        store_lanes(x.raised + i, 1 / (1 + ratio));
      }
      cast(DType::kFloat64, x.raised, out.dtype, element_address(out, chunk.first), count);
    });
  });
}

}  // namespace nd::kernels
