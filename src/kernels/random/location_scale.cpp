#include "kernels/random/location_scale.h"

#include <cmath>
#include <cstring>
#include <span>

#include "kernels/cast.h"
#include "kernels/random/fast_standard.h"
#include "kernels/random/frozen_math.h"
#include "kernels/random/index_list.h"
#include "kernels/random/tensorflow_standard.h"

namespace nd::kernels {
namespace {

Ints beyond_two(const float* values) { return absolute(load_lanes(values)) >= constant<2.0F>(); }
Ints beyond_two(const double* values) {
  const auto pair = [&](size_t i) { return absolute(load_lanes(values + i)) >= constant<2.0>(); };
  return bits_as<Ints>(low_words(pair(0), pair(2)));
}

template <class T>
void fast_truncated_normals(FastChunk& chunk, T* values) {
  fast_normals(chunk, 0, values);
  uint32_t places[kDrawChunk];
  const auto outside = [values](size_t i) { return beyond_two(values + i); };
  for (const uint32_t i : std::span(places, list_indices(chunk.count, outside, places))) {
    ElementWords words = chunk.own_words(i, 1);
    while (std::fabs(values[i]) >= 2) values[i] = next_normal(words);
  }
}

template <class T>
void draw_standard(const StreamChunk& chunk, Family family, DType dtype, T* values) {
  switch (family) {
    case Family::kUniform:
      return chunk.fast ? fast_uniforms(*chunk.fast, 0, values)
                        : tensorflow_uniforms(chunk, dtype, values);
    case Family::kTruncatedNormal:
      return chunk.fast ? fast_truncated_normals(*chunk.fast, values)
                        : tensorflow_truncated_normals(chunk, values);
    case Family::kExponential:
      return fast_exponentials(*chunk.fast, 0, values);
    default:
      return chunk.fast ? fast_normals(*chunk.fast, 0, values) : tensorflow_normals(chunk, values);
  }
}

/// A parameter of each element, in the dtype of the arithmetic.
class Operand {
 public:
  Operand(ReadParameters read, const Draws& out)
      : parameters_(read, out),
        dtype_(widen_half(out.dtype)),
        repeats_(kDrawChunk % out.parameters == 0) {}

  template <class T>
  const T* of(const StreamChunk& chunk) {
    if (!std::exchange(is_read_, true) || !repeats_) {
      cast(DType::kFloat64, parameters_.of_chunk(chunk.first, chunk.count), dtype_, values_,
           padded(chunk.count));
    }
    return reinterpret_cast<const T*>(values_);
  }

 private:
  ElementParameters parameters_;
  DType dtype_;
  /// Whether every chunk has the same ones.
  bool repeats_;
  bool is_read_ = false;
  double values_[kDrawChunk];
};

/// Replaces each vector of a padded chunk with change(it, its place).
template <class T, class Change>
void update(T* values, size_t count, Change change) {
  for (size_t i = 0; i < count; i += 2 * kLanes<T>) {
    for (const size_t place : {i, i + kLanes<T>}) {
      store_lanes(values + place, change(load_lanes(values + place), place));
    }
  }
}

template <class T>
void fill(const StreamState& state, Family family, const Placement& placement, const Draws& out) {
  const DType working = widen_half(out.dtype);
  split_draws(out, [&](DrawRange range) {
    Operand locations(placement.location, out);
    Operand scales(placement.scale, out);
    Operand tops(placement.top, out);
    for_each_chunk(state, range, [&](const StreamChunk& chunk) {
      const size_t count = chunk.count;
      void* target = element_address(out, chunk.first);
      T spare[kDrawChunk];
      T* values = working == out.dtype && count == padded(count) ? static_cast<T*>(target) : spare;
      const T* location = locations.of<T>(chunk);
      const T* scale = scales.of<T>(chunk);
      draw_standard(chunk, family, out.dtype, values);
      if (chunk.fast || working == out.dtype) {
        update(values, count, [=](Vector<T> x, size_t i) {
          return x * load_lanes(scale + i) + load_lanes(location + i);
        });
      } else {
        // TensorFlow's Python code rounds to a 16-bit dtype at each step.
        const auto round = [&] {
          cast(working, values, out.dtype, target, count);
          cast(out.dtype, target, working, values, count);
        };
        round();
        update(values, count, [=](Vector<T> x, size_t i) { return x * load_lanes(scale + i); });
        round();
        update(values, count, [=](Vector<T> x, size_t i) { return x + load_lanes(location + i); });
      }
      if (family == Family::kUniform) {
        const T* top = tops.of<T>(chunk);
        update(values, count,
               [=](Vector<T> x, size_t i) { return smaller(x, load_lanes(top + i)); });
      }
      if (family == Family::kLogNormal) {
        double wide[kDrawChunk];
        cast(working, values, DType::kFloat64, wide, padded(count));
        frozen_exp(wide, count);
        cast(DType::kFloat64, wide, out.dtype, target, count);
      } else if (values != target) {
        cast(working, values, out.dtype, target, count);
      }
    });
  });
}

}  // namespace

void location_scale(const StreamState& state, Family family, const Placement& placement,
                    const Draws& out) {
  (out.dtype == DType::kFloat64 ? fill<double> : fill<float>)(state, family, placement, out);
}

void step_down(void* values, DType dtype, size_t count) {
  const size_t width = size_of(dtype);
  const uint64_t sign = uint64_t{1} << (8 * width - 1);
  auto* element = static_cast<std::byte*>(values);
  for (size_t i = 0; i < count; ++i, element += width) {
    uint64_t bits = 0;
    std::memcpy(&bits, element, width);
    bits = bits == 0 || bits >= sign ? (bits | sign) + 1 : bits - 1;
    std::memcpy(element, &bits, width);
  }
}

}  // namespace nd::kernels
