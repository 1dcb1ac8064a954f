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
};

/// What a column of a patch's matrix stands for.
enum class PatchColumns : uint8_t { kTapAndChannel, kTap };

using PatchVisitor = FunctionRef<void(const IndexedMatrix& windows, size_t first_pixel)>;

/// Covers the output pixels in order, giving a matrix with a row for each one's window. Where there
/// is padding, a patch of the input is copied for it: at most 512 KiB, or else one window.
void for_each_patch(const Window& window, const ChannelSlice& x, PatchColumns columns,
                    PatchVisitor visit);

}  // namespace nd::kernels
