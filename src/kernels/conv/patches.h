#pragma once

#include "core/function_ref.h"
#include "kernels/conv/indexed_matrix.h"
#include "kernels/conv/window.h"

namespace nd::kernels {

/// Some adjacent channels of contiguous images.
struct ChannelSlice {
  const std::byte* data;
  size_t element_bytes;
  size_t channels;
  size_t all_channels;
  /// Each byte of it.
  uint8_t padding = 0;
  /// Whether the visitor reads up to 8 bytes past a window, which only a copy allows.
  bool is_read_past_end = false;
};

/// What a column of a patch's matrix stands for.
enum class PatchColumns : uint8_t { kTapAndChannel, kTap };

using PatchVisitor = FunctionRef<void(const IndexedMatrix& windows, size_t first_pixel)>;

/// Covers the output pixels in order, giving a matrix with a row for each one's window. Where there
/// is padding, a patch of the input is copied for it: at most 512 KiB, or 128 KiB of bytes, or else
/// one window.
void for_each_patch(const Window& window, const ChannelSlice& x, PatchColumns columns,
                    PatchVisitor visit);

}  // namespace nd::kernels
