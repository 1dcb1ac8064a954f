#include "kernels/copy.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "kernels/copy_bytes.h"
#include "kernels/simd.h"
#include "kernels/transpose.h"
#include "kernels/width.h"

namespace nd::kernels {
namespace {

using Axis = RowIterator::Axis;

template <class T>
void fill_with(T* target, T value, size_t count) {
  const Batch<T> values(value);
  T* const end = target + count;
  for (; static_cast<size_t>(end - target) >= 4 * kLanes<T>; target += 4 * kLanes<T>) {
    for (size_t k = 0; k < 4; ++k) store(target + k * kLanes<T>, values);
  }
#pragma clang loop vectorize(disable) unroll(disable)
  for (; target != end; ++target) *target = value;
}

template <class T>
void copy_elements(const std::byte* source, ptrdiff_t source_step, std::byte* target,
                   ptrdiff_t target_step, size_t count) {
#pragma clang loop vectorize(disable) unroll_count(4)
  for (ptrdiff_t i = 0; static_cast<size_t>(i) < count; ++i) {
    *reinterpret_cast<T*>(target + i * target_step) =
        *reinterpret_cast<const T*>(source + i * source_step);
  }
}

/// A complex128, which by_width() does not know.
struct Wide {
  uint64_t halves[2];
};

/// Reads down from `source`. There is at least one vector of elements.
template <class T>
void copy_reversed(const T* source, T* target, size_t count) {
  const auto move_vector = [&]<size_t... kLane>(size_t i, std::index_sequence<kLane...>) {
    const Vector<T> values = as_vector(load(source - i - (kLanes<T> - 1)));
    store(target + i,
          as_batch<T>(__builtin_shufflevector(values, values, (kLanes<T> - 1 - kLane)...)));
  };
  constexpr std::make_index_sequence<kLanes<T>> kAll;
#pragma clang loop unroll(disable)
  for (size_t i = 0; count - i > kLanes<T>; i += kLanes<T>) move_vector(i, kAll);
  move_vector(count - kLanes<T>, kAll);
}

/// Makes `total` bytes of the `done` that stand at the start, in copies that grow while what they
/// read stays in the first-level cache.
void replicate(std::byte* start, size_t done, size_t total) {
  constexpr size_t kCachedBytes = 8192;
  for (size_t unit = done; done < total;) {
    if (unit < kCachedBytes) unit = done;
    const size_t bytes = std::min(unit, total - done);
    copy_bytes(start, start + done, bytes);
    done += bytes;
  }
}

/// Whether the next axis repeats a short row of the source many times along a contiguous target.
bool repeats_short_rows(const RowIterator& rows, ptrdiff_t width) {
  if (rows.axes().size() < 2 || rows.step(1) != width) return false;
  const Axis& next = rows.axes()[1];
  const size_t bytes = rows.length() * width;
  return bytes < kBulkBytes && next.size >= 16 && next.step[0] == 0 &&
         next.step[1] == static_cast<ptrdiff_t>(bytes);
}

/// Copies `count` rows, each of which runs `along`, that follow each other `down`. Short rows cost
/// more to start one by one than to copy.
using ShortRowLoop = void (*)(const std::byte* source, std::byte* target, Axis along, Axis down,
                              size_t width, size_t count);

void copy_by_columns(const std::byte* source, std::byte* target, Axis along, Axis down,
                     size_t width, size_t count) {
  for (size_t i = 0; i < along.size; ++i, source += along.step[0], target += along.step[1]) {
    copy_row(source, down.step[0], target, down.step[1], width, count);
  }
}

void copy_contiguous_rows(const std::byte* source, std::byte* target, Axis along, Axis down,
                          size_t width, size_t count) {
  for (size_t i = 0; i < count; ++i, source += down.step[0], target += down.step[1]) {
    copy_bytes(source, target, along.size * width);
  }
}

/// Each row repeats one element, and the target is contiguous. So a row may be written in whole
/// vectors, whose excess the next rows overwrite.
template <class T>
void repeat_elements(const std::byte* source, std::byte* target, Axis along, Axis down,
                     size_t width, size_t count) {
  const size_t bytes = along.size * sizeof(T);
  const size_t last_rows = std::min(count, 15 / bytes + 1);
  for (size_t i = last_rows; i < count; ++i, source += down.step[0], target += bytes) {
    const Batch<T> values(*reinterpret_cast<const T*>(source));
#pragma clang loop unroll(disable)
    for (size_t j = 0; j < bytes; j += 16) store(reinterpret_cast<T*>(target + j), values);
  }
  for (size_t i = 0; i < last_rows; ++i, source += down.step[0], target += bytes) {
    fill(target, source, width, along.size);
  }
}

ShortRowLoop loop_for_short_rows(const RowIterator& rows, ptrdiff_t width) {
  const size_t bytes = rows.length() * width;
  if (rows.axes().size() < 2 || rows.axes()[1].size <= 8 || bytes >= kBulkBytes) return nullptr;
  ShortRowLoop loop = rows.length() <= 4 ? copy_by_columns : nullptr;
  if (rows.step(1) != width) return loop;
  if (rows.step(0) == width && rows.length() > 2) return copy_contiguous_rows;
  if (width <= 8 && rows.step(0) == 0 && rows.axes()[1].step[1] == static_cast<ptrdiff_t>(bytes)) {
    by_width(width, [&]<class T>(T) { loop = repeat_elements<T>; });
  }
  return loop;
}

/// The outer axis along which the source is contiguous, or 0 if there is none.
size_t contiguous_source_axis(const RowIterator& rows, ptrdiff_t width) {
  for (size_t axis = 1; axis < rows.axes().size(); ++axis) {
    if (rows.axes()[axis].step[0] == width) return axis;
  }
  return 0;
}

}  // namespace

void fill(void* target, const void* value, size_t width, size_t count) {
  const auto* bytes = static_cast<const uint8_t*>(value);
  const auto is_first = [&](uint8_t byte) { return byte == bytes[0]; };
  if (count * width >= kBulkBytes && std::all_of(bytes, bytes + width, is_first)) {
    std::memset(target, bytes[0], count * width);
    return;
  }
  if (width == sizeof(Wide)) {
    return copy_row(static_cast<const std::byte*>(value), 0, static_cast<std::byte*>(target),
                    sizeof(Wide), width, count);
  }
  by_width(width, [&]<class T>(T) {
    fill_with(static_cast<T*>(target), *static_cast<const T*>(value), count);
  });
}

void copy_row(const std::byte* source, ptrdiff_t source_step, std::byte* target,
              ptrdiff_t target_step, size_t width, size_t count) {
  if (width == sizeof(Wide))
    return copy_elements<Wide>(source, source_step, target, target_step, count);
  const size_t bytes = count * width;
  if (target_step == static_cast<ptrdiff_t>(width) && bytes >= 16) {
    if (source_step == 0) return fill(target, source, width, count);
    if (source_step == target_step) return copy_bytes(source, target, bytes);
    if (source_step == -target_step) {
      return by_width(width, [&]<class T>(T) {
        copy_reversed(reinterpret_cast<const T*>(source), reinterpret_cast<T*>(target), count);
      });
    }
  }
  by_width(width,
           [&]<class T>(T) { copy_elements<T>(source, source_step, target, target_step, count); });
}

void copy(const StridedView& source, const StridedView& target) {
  const StridedView views[] = {source, target};
  RowIterator rows(target.shape, views);
  const auto width = static_cast<ptrdiff_t>(size_of(target.dtype));

  if (repeats_short_rows(rows, width)) {
    const size_t repeats = rows.take_axis(1).size;
    do {
      copy_row(rows.row(0), rows.step(0), rows.row(1), width, width, rows.length());
      replicate(rows.row(1), rows.length() * width, repeats * rows.length() * width);
    } while (rows.next());
    return;
  }

  const bool strided_source = rows.step(0) != width && rows.step(0) != 0;
  const size_t axis = strided_source ? contiguous_source_axis(rows, width) : 0;
  if (axis != 0 && rows.step(1) == width) {
    const Axis across = rows.take_axis(axis);
    do {
      transpose(rows.row(0), rows.step(0), rows.row(1), across.step[1], width, rows.length(),
                across.size);
    } while (rows.next());
    return;
  }

  if (const ShortRowLoop loop = loop_for_short_rows(rows, width)) {
    constexpr size_t kBlock = 512;
    const Axis down = rows.take_axis(1);
    do {
      for (size_t done = 0; done < down.size; done += kBlock) {
        loop(rows.row(0) + static_cast<ptrdiff_t>(done) * down.step[0],
             rows.row(1) + static_cast<ptrdiff_t>(done) * down.step[1], rows.axes()[0], down, width,
             std::min(kBlock, down.size - done));
      }
    } while (rows.next());
    return;
  }

  do {
    copy_row(rows.row(0), rows.step(0), rows.row(1), rows.step(1), width, rows.length());
  } while (rows.next());
}

}  // namespace nd::kernels
