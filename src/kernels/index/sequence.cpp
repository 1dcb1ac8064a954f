#include "kernels/index/sequence.h"

#include <algorithm>

#include "kernels/cast.h"
#include "kernels/simd.h"

namespace nd::kernels {
namespace {

constexpr size_t kChunk = 512;

/// Writes whole vectors, so up to a vector beyond `count`.
template <class T>
[[gnu::noinline]] void write_terms(T start, T step, size_t first, size_t count, T* terms) {
  Vector<T> index;
  for (size_t lane = 0; lane < kLanes<T>; ++lane) index[lane] = static_cast<T>(first + lane);
  Vector<T> values = start + index * step;
#pragma clang loop unroll(disable)
  for (size_t i = 0; i < count; i += kLanes<T>) {
    store(terms + i, as_batch<T>(values));
    index += static_cast<T>(kLanes<T>);
    // Repeated addition is exact only for integers.
    values =
        std::is_integral_v<T> ? values + static_cast<T>(kLanes<T>) * step : start + index * step;
  }
}

template <class T>
void write_sequence(T start, T step, size_t count, DType computed, DType dtype, std::byte* target) {
  T terms[kChunk];
  for (size_t done = 0, chunk = 0; done < count; done += chunk) {
    chunk = std::min(kChunk, count - done);
    const bool direct = computed == dtype && chunk == kChunk;
    std::byte* place = target + done * size_of(dtype);
    write_terms(start, step, done, chunk, direct ? reinterpret_cast<T*>(place) : terms);
    if (!direct) cast(computed, terms, dtype, place, chunk);
  }
}

}  // namespace

void integer_sequence(uint64_t start, uint64_t step, size_t count, DType dtype, std::byte* target) {
  if (size_of(dtype) == 8) return write_sequence(start, step, count, dtype, dtype, target);
  write_sequence<uint32_t>(start, step, count, size_of(dtype) == 4 ? dtype : DType::kInt32, dtype,
                           target);
}

void real_sequence(double start, double step, size_t count, DType dtype, std::byte* target) {
  write_sequence(start, step, count, DType::kFloat64, dtype, target);
}

}  // namespace nd::kernels
