#include <algorithm>
#include <cmath>

#include "kernels/cast.h"
#include "kernels/random/frozen_math.h"
#include "kernels/random/gamma.h"
#include "kernels/random/gamma_proposal.h"
#include "kernels/random/parameter_major.h"
#include "kernels/random/tensorflow_standard.h"

namespace nd::kernels {
namespace {

/// What nearly every element of a chunk needs: normals from its first block, and uniforms from its
/// second (from its first, if alpha is 1). Each pair is in the order of the block's words.
struct Prefetched {
  uint64_t offsets[kDrawChunk];
  double normals[2 * kDrawChunk];
  double uniforms[2 * kDrawChunk];
};

void fetch_pairs(const PhiloxState& state, const uint64_t* offsets, size_t count, double* pairs) {
  double late[kDrawChunk];
  double early[kDrawChunk];
  philox_uniform_pairs(state, offsets, count, late, early);
  for (size_t i = 0; i < count; i += 2) {
    store_interleaved(pairs + 2 * i, load_lanes(early + i), load_lanes(late + i));
  }
}

/// One element's draws. Normals and uniforms wait in pairs, which are used from the back; whichever
/// runs out takes the element's next block.
class GammaSource {
 public:
  GammaSource(const PhiloxState& state, const Prefetched& ready, size_t place)
      : state_(state),
        start_(ready.offsets[place]),
        normals_{ready.normals[2 * place], ready.normals[2 * place + 1]},
        uniforms_{ready.uniforms[2 * place], ready.uniforms[2 * place + 1]} {}

  double normal() {
    if (normals_left_ == 0) {
      fetch(normals_);
      box_muller(normals_, 2);
      normals_left_ = 2;
    }
    return normals_[--normals_left_];
  }

  double uniform() {
    if (uniforms_left_ == 0) {
      if (blocks_used_ == 1) {
        ++blocks_used_;
      } else {
        fetch(uniforms_);
      }
      uniforms_left_ = 2;
    }
    return uniforms_[--uniforms_left_];
  }

 private:
  [[gnu::noinline]] void fetch(double* pair) {
    const PhiloxBlock block = philox_block(state_, start_ + blocks_used_++);
    pair[0] = uniform_from_words(block[0], block[1]);
    pair[1] = uniform_from_words(block[2], block[3]);
  }

  const PhiloxState& state_;
  uint64_t start_;
  double normals_[4];  // box_muller() writes four
  double uniforms_[2];
  size_t blocks_used_ = 1;
  size_t normals_left_ = 2;
  size_t uniforms_left_ = 0;
};

double draw_gamma(double alpha, GammaSource source) {
  if (alpha == 0 || std::isinf(alpha)) return std::fabs(alpha);
  // 1 - u is exact, so this is log1p.
  if (alpha == 1) return 0 - std::log(1 - source.uniform());
  const GammaProposal<double> proposal(alpha);
  for (;;) {
    const double x = source.normal();
    const double v = proposal.cube(x);
    if (v <= 0) continue;
    const double u = source.uniform();
    if (u < proposal.squeeze(x) || std::log(u) < 0.5 * x * x + proposal.d * (1 - v + std::log(v))) {
      return proposal.d * v * (alpha < 1 ? std::pow(source.uniform(), 1 / alpha) : 1);
    }
  }
}

}  // namespace

void gamma(const PhiloxState& state, ReadParameters alphas, const Draws& out) {
  ElementParameters parameters(alphas, out);
  for_each_chunk(0, out.count(), [&](size_t first, size_t count) {
    const double* alpha = parameters.of_chunk(first, count);
    Prefetched ready;
    uint64_t uniform_offsets[kDrawChunk];
    ParameterMajorOffsets offsets(out, first);
    for (size_t i = 0; i < padded(count); ++i) {
      ready.offsets[i] = offsets.next();
      uniform_offsets[i] = ready.offsets[i] + (alpha[i] != 1);
    }
    fetch_pairs(state, ready.offsets, count, ready.normals);
    box_muller(ready.normals, 2 * count);
    fetch_pairs(state, uniform_offsets, count, ready.uniforms);
    double values[kDrawChunk];
    for (size_t i = 0; i < count; ++i) values[i] = draw_gamma(alpha[i], {state, ready, i});
    cast(DType::kFloat64, values, out.dtype, element_address(out, first), count);
  });
}

}  // namespace nd::kernels
