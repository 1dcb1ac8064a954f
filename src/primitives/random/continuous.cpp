#include "primitives/random/continuous.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "array/elements.h"
#include "core/error.h"
#include "kernels/random/gamma.h"
#include "kernels/random/location_scale.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/random/sample.h"
#include "primitives/random/states.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

using kernels::Family;

constexpr Traits kGamma = sampler_traits("gamma's alpha", Donation::kNever, true);
constexpr Traits kBeta = sampler_traits("beta", Donation::kDisjoint, true);

void fill(const kernels::StreamState& state, Family family, const NDArray& location,
          const NDArray& scale, const NDArray& top, const NDArray& out) {
  const Shape both = broadcast_shapes(location.shape(), scale.shape());
  kernels::location_scale(
      state, family,
      {ParameterReader(location, both), ParameterReader(scale, both), ParameterReader(top, both)},
      draws_in(out, both));
}

/// Rounds the bounds to the dtype, so that the draws can keep strictly below the upper one.
void fill_uniform(const kernels::StreamState& state, const NDArray& low, const NDArray& high,
                  const NDArray& out) {
  const DType dtype = out.dtype();
  const Shape shape = broadcast_shapes(low.shape(), high.shape());
  const auto converted = [&](const NDArray& x, DType to) {
    NDArray result = NDArray::empty(to, shape);
    write_elements(x, result);
    return result;
  };
  const NDArray start = converted(low, dtype);
  const NDArray end = converted(high, dtype);
  const NDArray starts = packed(start, DType::kFloat64);
  const NDArray widths = copy_elements(end, DType::kFloat64);
  kernels::step_down(end.data(), dtype, end.size());
  const NDArray tops = packed(end, DType::kFloat64);
  for (int64_t i = 0; i < widths.size(); ++i) {
    const double first = starts.data<double>()[i];
    const double last = widths.data<double>()[i];
    if (!(last >= first && last - first <= largest_value(dtype))) {
      fail(ErrorCode::kArgument, "expected low <= high, a finite distance apart in ", dtype,
           ", got ", first, " and ", last);
    }
    widths.data<double>()[i] = last - first;
    tops.data<double>()[i] = std::max(tops.data<double>()[i], first);
  }
  const bool is_fast = std::holds_alternative<kernels::FastState>(state);
  fill(state, Family::kUniform, start, packed(widths, is_fast ? widen_half(dtype) : dtype), tops,
       out);
}

/// The standard draws that a stream gave from the state that is its input.
struct StandardDraws {
  static constexpr Traits traits{.name = "a sampler", .is_flat = true};
  Family family;
  bool is_fast;
  Type type;

  Type infer(ArraySpan) const { return type; }
  void eval(ArraySpan inputs, const NDArray& out) const {
    RandomStream stream;
    if (!is_fast) stream.state = kernels::PhiloxState{};
    set_states({&stream}, inputs[0]);
    const NDArray one = number(1);
    fill(stream.state, family, number(0), one, one, out);
  }
};

struct LocationScale {
  static constexpr Traits traits{.name = "a sampler",
                                 .coupling = Coupling::kElements,
                                 .donation = Donation::kDisjoint,
                                 .effect = Effect::kRandom};
  Family family;
  Ref<RandomStream> stream;
  Type type;
  /// As a second result, from which its gradient makes the standard draws again.
  bool gives_state;

  Types infer(ArraySpan) const {
    return gives_state ? Types{type, states_type(streams())} : Types{type};
  }
  void eval(ArraySpan inputs, ArraySpan outs) const {
    if (gives_state) write_elements(states_of(streams()), outs[1]);
    if (outs[0].size() > 0) fill_draws(inputs[0], inputs[1], outs[0]);
    stream->advance(kernels::kBlocksPerElement * outs[0].size());
  }
  void fill_draws(const NDArray& first, const NDArray& second, const NDArray& out) const {
    if (family == Family::kUniform) return fill_uniform(stream->state, first, second, out);
    // TensorFlow has its parameters in the dtype of the result.
    const bool rounds = !stream->is_fast() && is_half(type.dtype);
    const auto parameter = [&](const NDArray& x) { return rounds ? packed(x, type.dtype) : x; };
    fill(stream->state, family, parameter(first), parameter(second), second, out);
  }
  NDArray vjp(const Backward& b) const {
    const bool is_log = family == Family::kLogNormal;
    NDArray grad = is_log ? b.grad() * b.output() : b.grad();
    if (b.index() == 0 && family != Family::kUniform) return grad;
    const NDArray standard = apply(
        StandardDraws{is_log ? Family::kNormal : family, stream->is_fast(), type}, {b.output(1)});
    return grad * (b.index() == 0 ? 1 - standard : standard);
  }
  Streams streams() const { return {stream.get()}; }
};

NDArray location_scale(Family family, const Shape& shape, const NDArray& first,
                       const NDArray& second, DType dtype, RandomStream& stream) {
  require_float(dtype);
  const Type type{dtype, shape + broadcast_shapes(first.shape(), second.shape())};
  const bool may_be_followed = Tape::open_tapes() != 0;
  return apply(LocationScale{family, Ref<RandomStream>::share(&stream), type, may_be_followed},
               {first, second});
}

NDArray of_normal_family(Family family, const Shape& shape, const NDArray& mean,
                         const NDArray& deviation, DType dtype, RandomStream& stream) {
  require_within(deviation, 0, INFINITY, "std of 0 or more");
  return location_scale(family, shape, mean, deviation, dtype, stream);
}

void check_scale(const NDArray& scale) { require_within(scale, 0, INFINITY, "scale of 0 or more"); }

}  // namespace

NDArray uniform(const Shape& shape, const NDArray& low, const NDArray& high, DType dtype,
                RandomStream& stream) {
  return location_scale(Family::kUniform, shape, low, high, dtype, stream);
}

NDArray normal(const Shape& shape, const NDArray& mean, const NDArray& deviation, DType dtype,
               RandomStream& stream) {
  return of_normal_family(Family::kNormal, shape, mean, deviation, dtype, stream);
}

NDArray truncated_normal(const Shape& shape, const NDArray& mean, const NDArray& deviation,
                         DType dtype, RandomStream& stream) {
  return of_normal_family(Family::kTruncatedNormal, shape, mean, deviation, dtype, stream);
}

NDArray log_normal(const Shape& shape, const NDArray& mean, const NDArray& deviation, DType dtype,
                   RandomStream& stream) {
  require_fast(stream);
  return of_normal_family(Family::kLogNormal, shape, mean, deviation, dtype, stream);
}

NDArray exponential(const Shape& shape, const NDArray& scale, DType dtype, RandomStream& stream) {
  require_fast(stream);
  check_scale(scale);
  return location_scale(Family::kExponential, shape, number(0), scale, dtype, stream);
}

NDArray sample_gamma(const Shape& shape, const NDArray& alpha, const NDArray& scale, DType dtype,
                     RandomStream& stream) {
  require_float(dtype);
  require_within(alpha, 0, INFINITY, "alpha of 0 or more");
  check_scale(scale);
  // TensorFlow has alpha in the dtype of the result.
  const NDArray alphas = broadcast_to(stream.is_fast() ? alpha : astype(alpha, dtype),
                                      broadcast_shapes(alpha.shape(), scale.shape()));
  const auto at_unit_scale = [&](DType of_draws) {
    return sample(kGamma, {kernels::gamma, kernels::gamma}, shape, alphas, of_draws, stream);
  };
  if (scale.is_weak() && to_doubles(scale)[0] == 1) return at_unit_scale(dtype);
  // A narrower draw could overflow or underflow where the scaled one does not.
  return astype(at_unit_scale(DType::kFloat64) * scale, dtype);
}

NDArray sample_beta(const Shape& shape, const NDArray& a, const NDArray& b, DType dtype,
                    RandomStream& stream) {
  using Limits = std::numeric_limits<double>;
  require_float(dtype);
  for (const NDArray& parameter : {a, b}) {
    require_within(parameter, Limits::denorm_min(), Limits::max(), "finite a and b above 0");
  }
  return sample(kBeta, kernels::beta, shape, a, b, dtype, stream);
}

}  // namespace nd
