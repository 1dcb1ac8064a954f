#include "kernels/update.h"

#include <algorithm>
#include <limits>

#include "kernels/math/lanes.h"
#include "kernels/parallel.h"
#include "kernels/simd.h"

namespace nd::kernels {
namespace {

/// A moment that decays would otherwise stay subnormal for ever, and slow every later step.
template <class T>
Batch<T> flushed(Batch<T> x) {
  const Batch<T> tiny = math::constant<T, std::numeric_limits<T>::min() * T{0x1p20}>();
  return xsimd::bitwise_andnot(x, xsimd::bitwise_cast(xsimd::abs(x) < tiny));
}

/// Adam's own form has a loop without branches, whose constants fit in registers.
template <bool kIsAdam, class T>
[[gnu::noinline]] void update_lanes(const UpdateRule& rule, const T* gs, T* ws, T* ms, T* vs, T* us,
                                    size_t count) {
  const auto splat = [](double value) { return Batch<T>(static_cast<T>(value)); };
  const Batch<T> scale = splat(rule.gradient_scale), clip = splat(rule.clip);
  const Batch<T> m_keep = splat(rule.m_keep), m_gain = splat(rule.m_gain);
  const Batch<T> v_keep = splat(rule.v_keep), v_gain = splat(rule.v_gain);
  const Batch<T> g_step = splat(rule.g_step), m_step = splat(rule.m_step);
  const Batch<T> w_keep = splat(rule.w_keep), root_scale = splat(rule.root_scale);
  const Batch<T> epsilon = splat(rule.epsilon);
  const bool clips = !kIsAdam && rule.clip < std::numeric_limits<double>::infinity();
  const Batch<T> l1 = splat(rule.l1), l2 = splat(rule.l2);
  const bool penalizes = !kIsAdam && (rule.l1 != 0 || rule.l2 != 0);
  const auto divisor = kIsAdam ? Divisor::kRoot : static_cast<Divisor>(rule.divisor);
  for (size_t i = 0; i < count; i += kLanes<T>) {
    const Batch<T> w = load(ws + i);
    Batch<T> g = scale * load(gs + i);
    if (clips) g = xsimd::select(g > clip, clip, xsimd::select(g < -clip, -clip, g));
    if (penalizes) g += l1 * xsimd::sign(w) + l2 * w;
    Batch<T> step = g_step * g, m = splat(0);
    if (kIsAdam || ms) {
      m = flushed(m_keep * load(ms + i) + m_gain * g);
      store(ms + i, m);
      step = kIsAdam ? m_step * m : step + m_step * m;
    }
    if (kIsAdam || vs) {
      Batch<T> v = v_keep * load(vs + i);
      if (divisor == Divisor::kLargest) {
        v = xsimd::max(v, xsimd::abs(g)) + epsilon;
      } else if (divisor == Divisor::kSpread) {
        v += v_gain * (g - m) * (g - m) + epsilon;
      } else {
        v = flushed(v + v_gain * g * g);
      }
      store(vs + i, v);
      if (divisor == Divisor::kLargest) {
        step /= v;
      } else if (divisor == Divisor::kRatio) {
        const Batch<T> u = load(us + i), factor = xsimd::sqrt((u + epsilon) / (v + epsilon));
        store(us + i, flushed(v_keep * u + v_gain * (g * factor) * (g * factor)));
        step *= factor;
      } else {
        if (divisor == Divisor::kPeak) store(us + i, v = xsimd::max(v, load(us + i)));
        step /= root_scale * xsimd::sqrt(v) + epsilon;
      }
    }
    store(ws + i, w_keep * w - step);
  }
}

}  // namespace

template <class T>
void update(const UpdateRule& rule, const T* g, T* w, T* m, T* v, T* u, size_t count) {
  const size_t whole = count - count % kLanes<T>;
  const bool is_adam = m && v && static_cast<Divisor>(rule.divisor) == Divisor::kRoot &&
                       rule.g_step == 0 && rule.l1 == 0 && rule.l2 == 0 &&
                       rule.clip == std::numeric_limits<double>::infinity();
  const auto loop = is_adam ? update_lanes<true, T> : update_lanes<false, T>;
  split(whole, 16 * kLanes<T>, 3, [&](size_t i, size_t part) {
    loop(rule, g + i, w + i, m ? m + i : m, v ? v + i : v, u ? u + i : u, part);
  });
  if (whole == count) return;

  T* const written[] = {w, m, v, u};
  T tail[5][kLanes<T>] = {};
  std::copy(g + whole, g + count, tail[4]);
  for (size_t i = 0; i < 4; ++i) {
    if (written[i]) std::copy(written[i] + whole, written[i] + count, tail[i]);
  }
  loop(rule, tail[4], tail[0], m ? tail[1] : nullptr, v ? tail[2] : nullptr, tail[3], kLanes<T>);
  for (size_t i = 0; i < 4; ++i) {
    if (written[i]) std::copy_n(tail[i], count - whole, written[i] + whole);
  }
}

template <class T>
double sum_of_squares(const T* x, size_t count) {
  constexpr size_t kChains = 4;
  Vector<double> sums[kChains] = {};
  size_t i = 0;
  for (; i + 2 * kChains <= count; i += 2 * kChains) {
    for (size_t chain = 0; chain < kChains; ++chain) {
      const Vector<T, 2> pair = {x[i + 2 * chain], x[i + 2 * chain + 1]};
      const auto wide = __builtin_convertvector(pair, Vector<double>);
      sums[chain] += wide * wide;
    }
  }
  const Vector<double> lanes = (sums[0] + sums[1]) + (sums[2] + sums[3]);
  double total = lanes[0] + lanes[1];
  for (; i < count; ++i) total += static_cast<double>(x[i]) * x[i];
  return total;
}

template void update(const UpdateRule&, const float*, float*, float*, float*, float*, size_t);
template void update(const UpdateRule&, const double*, double*, double*, double*, double*, size_t);
template double sum_of_squares(const float*, size_t);
template double sum_of_squares(const double*, size_t);

}  // namespace nd::kernels
