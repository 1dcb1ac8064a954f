#include <algorithm>
#include <bit>

#include "kernels/copy_bytes.h"
#include "kernels/index/rows.h"
#include "kernels/width.h"

namespace nd::kernels {
namespace {

constexpr size_t kBlock = 4096;

using Loop = void (*)(const std::byte* source, const uint32_t* positions, size_t count,
                      size_t bytes, std::byte* target);

template <size_t kBytes>
void gather_words(const std::byte* source, const uint32_t* positions, size_t count, size_t,
                  std::byte* target) {
#pragma clang loop vectorize(disable) unroll_count(4)
  for (size_t i = 0; i < count; ++i) {
    std::memcpy(target + i * kBytes, source + positions[i] * kBytes, kBytes);
  }
}

void gather_runs(const std::byte* source, const uint32_t* positions, size_t count, size_t bytes,
                 std::byte* target) {
  for (size_t i = 0; i < count; ++i) {
    copy_bytes(source + positions[i] * bytes, target + i * bytes, bytes);
  }
}

}  // namespace

void gather_elements(const std::byte* source, size_t size, const uint32_t* positions, size_t count,
                     size_t width, std::byte* target) {
  by_width(width, [&]<class T>(T) {
#pragma clang loop vectorize(disable) unroll_count(4)
    for (size_t i = 0; i < count; ++i) {
      const size_t position = std::min<size_t>(positions[i], size - 1);
      std::memcpy(target + i * sizeof(T), source + position * sizeof(T), sizeof(T));
    }
  });
}

void gather_rows(const std::byte* source, const RowChoice& choice, size_t width,
                 std::byte* target) {
  const size_t bytes = choice.inner * width;
  Loop loop = gather_runs;
  if (bytes <= 8 && std::has_single_bit(bytes)) {
    by_width(bytes, [&]<class T>(T) { loop = gather_words<sizeof(T)>; });
  }
  for (size_t block = 0; block < choice.outer; ++block, source += choice.rows * bytes) {
    for (size_t done = 0, count = 0; done < choice.count; done += count) {
      count = std::min(kBlock, choice.count - done);
      loop(source, choice.positions + done, count, bytes, target);
      target += count * bytes;
    }
  }
}

}  // namespace nd::kernels
