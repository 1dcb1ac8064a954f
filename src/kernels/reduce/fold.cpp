#include "kernels/reduce/fold.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "core/buffer.h"
#include "kernels/reader.h"
#include "kernels/reduce/fold_loops.h"

namespace nd::kernels {
namespace {

/// Where to halve more than one leaf's worth, so that the first part is whole leaves.
size_t first_part(size_t count, size_t leaf) { return ((count - 1) / leaf + 1) / 2 * leaf; }

/// Folds runs of neighbouring elements: the layout's inner size is 1.
class RunFolder {
 public:
  RunFolder(FoldLoops loops, Reader& reader, size_t width)
      : loops_(loops), reader_(reader), width_(width), leaf_(kLeafBytes / width) {}

  void fold(AxisLayout layout, std::byte* out) {
    const size_t together = std::max<size_t>(leaf_ / layout.length, 1);
    for (size_t left = layout.outer; left > 0;) {
      const size_t count = std::min(together, left);
      fold_runs(layout.length, count, out);
      out += count * width_;
      left -= count;
    }
  }

 private:
  static constexpr size_t kLeafBytes = 4096;

  void fold_runs(size_t length, size_t count, std::byte* out) {
    if (length <= leaf_) {
      return loops_.runs(reader_.next(length * count, spare_), length, count, out);
    }
    alignas(8) std::byte parts[2 * sizeof(double)];
    const size_t first = first_part(length, leaf_);
    fold_runs(first, 1, parts);
    fold_runs(length - first, 1, parts + width_);
    loops_.runs(parts, 2, 1, out);
  }

  FoldLoops loops_;
  Reader& reader_;
  size_t width_;
  size_t leaf_;
  alignas(16) std::byte spare_[kLeafBytes];
};

/// Folds rows into each other, a tile of columns at a time. Narrow rows are first taken `group_` at
/// a time as one, so that they fill vectors.
class RowFolder {
 public:
  RowFolder(FoldLoops loops, Reader& reader, size_t width, AxisLayout layout)
      : loops_(loops),
        reader_(reader),
        width_(width),
        layout_(layout),
        group_(std::bit_floor(std::max<size_t>(
            std::min(kGroupBytes / width / layout.inner, layout.length / kLeafRows), 1))),
        tile_(std::min(group_ * layout.inner, kTileBytes / width)),
        scratch_((kLeafRows + 1 + std::bit_width(layout.length)) * tile_ * width) {}

  void fold(std::byte* out) {
    for (size_t block = 0; block < layout_.outer; ++block, out += layout_.inner * width_) {
      group_ > 1 ? fold_grouped(out) : fold_tiles(block, out);
    }
  }

 private:
  static constexpr size_t kLeafRows = 8;
  static constexpr size_t kGroupBytes = 1024;
  static constexpr size_t kTileBytes = 8192;

  /// The first kLeafRows rows take gathered elements, and the rest a partial result for each depth.
  std::byte* scratch_row(size_t row) const { return scratch_.data() + row * tile_ * width_; }

  void fold_tiles(size_t block, std::byte* out) {
    for (size_t left = layout_.inner; left > 0;) {
      const size_t column = layout_.inner - left;
      const size_t columns = std::min(tile_, left);
      position_ = block * layout_.length * layout_.inner + column;
      fold_rows(layout_.length, columns, kLeafRows, out + column * width_);
      left -= columns;
    }
  }

  void fold_grouped(std::byte* out) {
    std::byte* totals = scratch_row(kLeafRows);
    fold_rows(layout_.length / group_, tile_, kLeafRows + 1, totals);
    if (const size_t rest = layout_.length % group_ * layout_.inner) {
      merge(reader_.next(rest, scratch_row(0)), rest, totals);
    }
    for (size_t half = tile_ / 2; half >= layout_.inner; half /= 2) {
      merge(totals + half * width_, half, totals);
    }
    std::memcpy(out, totals, layout_.inner * width_);
  }

  void fold_rows(size_t count, size_t columns, size_t free_row, std::byte* out) {
    if (count > kLeafRows) {
      const size_t first = first_part(count, kLeafRows);
      fold_rows(first, columns, free_row, out);
      fold_rows(count - first, columns, free_row + 1, scratch_row(free_row));
      return merge(scratch_row(free_row), columns, out);
    }
    const void* rows[kLeafRows];
    for (size_t i = 0; i < count; ++i, position_ += layout_.inner) {
      if (tile_ < layout_.inner) reader_.seek(position_);
      rows[i] = reader_.next(columns, scratch_row(i));
    }
    loops_.rows(rows, count, columns, out);
  }

  void merge(const void* row, size_t columns, std::byte* totals) const {
    const void* rows[] = {totals, row};
    loops_.rows(rows, 2, columns, totals);
  }

  FoldLoops loops_;
  Reader& reader_;
  size_t width_;
  AxisLayout layout_;
  size_t group_;
  size_t tile_;
  Scratch<std::byte> scratch_;
  size_t position_ = 0;  // of the next row's tile, where a row has several
};

}  // namespace

void fold_axis(Fold fold, const StridedView& view, AxisLayout layout, DType dtype, std::byte* out) {
  Reader reader(view, dtype);
  const FoldLoops loops = fold_loops(fold, dtype);
  if (layout.inner == 1) return RunFolder(loops, reader, size_of(dtype)).fold(layout, out);
  RowFolder(loops, reader, size_of(dtype), layout).fold(out);
}

}  // namespace nd::kernels
