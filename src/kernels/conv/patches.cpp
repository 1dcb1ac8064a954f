#include "kernels/conv/patches.h"

#include <cstring>

#include "kernels/copy_bytes.h"
#include "kernels/parallel.h"

namespace nd::kernels {
namespace {

constexpr size_t kAxes = Window::kAxes;
constexpr int64_t kMaxPixels = 1024;
/// Large enough to repay packing the weights for each patch. A depthwise product packs nothing, and
/// does so little with each value that it wants a nearer cache. Bytes fit as many pixels in less.
constexpr double kDenseBytes = 512 * 1024;
constexpr double kSmallBytes = 128 * 1024;

/// How `count` windows lie in a patch along one axis: overlapping as in the input, or, if that
/// would be mostly gaps, as a block for each tap.
struct PatchAxis {
  PatchAxis() = default;
  PatchAxis(const WindowAxis& axis, int64_t windows, bool in_place) : count(windows) {
    const bool by_tap = !in_place && axis.span(count) > count * axis.size;
    blocks = by_tap ? axis.size : 1;
    length = by_tap ? count : axis.span(count);
    source_step = by_tap ? axis.stride : 1;
    window_step = by_tap ? 1 : axis.stride;
    tap_step = by_tap ? count : axis.dilation;
  }

  int64_t count, blocks, length, source_step, window_step, tap_step;
};

class Patcher {
 public:
  Patcher(const Window& window, const ChannelSlice& x, PatchColumns columns)
      : window_(window),
        x_(x),
        columns_(columns),
        in_place_(x.channels == x.all_channels && !x.is_read_past_end) {
    for (const WindowAxis& axis : window.axes) {
      in_place_ &= axis.before <= 0 && axis.start(0) + axis.span(axis.output) <= axis.input;
    }
    choose_box();
    size_t source = x.all_channels * x.element_bytes;
    patch_bytes_ = x.channels * x.element_bytes;
    for (size_t a = kAxes; a-- > 0;) {
      source_strides_[a] = source;
      strides_[a] = in_place_ ? source : patch_bytes_;
      source *= window.axes[a].input;
      patch_bytes_ *= box_[a].blocks * box_[a].length;
    }
  }

  void run(PatchVisitor visit) {
    const size_t tap_width = columns_ == PatchColumns::kTap ? 1 : x_.channels;
    const Workspace offsets(
        (kMaxPixels + uint64_t{window_.product(&WindowAxis::size)} * tap_width) * sizeof(uint32_t));
    const Workspace copy(in_place_ ? 0 : uint64_t{patch_bytes_} + 8);
    uint32_t* const pixels = offsets.as<uint32_t>();
    uint32_t* const taps = pixels + kMaxPixels;
    auto* const patch = copy.as<std::byte>();
    pixels[0] = taps[0] = 0;
    size_t box_pixels = 1;
    size_t tap_count = repeat_offsets(taps, 1, tap_width, x_.element_bytes);
    for (size_t a = kAxes; a-- > 0;) {
      const PatchAxis& axis = box_[a];
      box_pixels = repeat_offsets(pixels, box_pixels, axis.count, axis.window_step * strides_[a]);
      tap_count =
          repeat_offsets(taps, tap_count, window_.axes[a].size, axis.tap_step * strides_[a]);
    }
    const PatchAxis& last = box_[kAxes - 1];
    const size_t pixel_run = x_.channels == 1 && last.window_step == 1 ? last.count : 1;
    const size_t tap_run = tap_width * (last.tap_step == 1 ? window_.axes[kAxes - 1].size : 1);

    const size_t total = window_.product(&WindowAxis::output);
    for (size_t first = 0, count = 0; first < total; first += count) {
      count = move_to(first);
      if (!in_place_) copy_axis(0, x_.data, patch);
      visit({in_place_ ? corner() : patch,
             {pixels, count, std::min(pixel_run, count)},
             {taps, tap_count, tap_run}},
            first);
    }
  }

 private:
  /// A box of output takes whole axes from the last, then part of one, so its pixels are adjacent.
  void choose_box() {
    const double budget =
        columns_ == PatchColumns::kTap || x_.element_bytes == 1 ? kSmallBytes : kDenseBytes;
    const auto fits = [&] {
      auto bytes = static_cast<double>(x_.channels * x_.element_bytes);
      int64_t pixels = 1;
      for (const PatchAxis& axis : box_) {
        bytes *= static_cast<double>(axis.blocks * axis.length);
        pixels *= axis.count;
      }
      return pixels <= kMaxPixels && (in_place_ || bytes <= budget);
    };
    for (size_t a = 0; a < kAxes; ++a) box_[a] = {window_.axes[a], 1, in_place_};
    for (size_t a = kAxes; a-- > 0;) {
      const WindowAxis& axis = window_.axes[a];
      int64_t count = axis.output;
      for (;; count = (count + 1) / 2) {
        box_[a] = {axis, count, in_place_};
        if (count == 1 || fits()) break;
      }
      if (count < axis.output) return;
    }
  }

  /// Puts the box at this output pixel, and returns how many pixels it holds there.
  size_t move_to(size_t pixel) {
    size_t count = 1;
    for (size_t a = kAxes; a-- > 0;) {
      const auto output = static_cast<size_t>(window_.axes[a].output);
      starts_[a] = window_.axes[a].start(pixel % output);
      count *= std::min<size_t>(box_[a].count, output - pixel % output);
      pixel /= output;
    }
    return count;
  }

  const std::byte* corner() const {
    const std::byte* place = x_.data;
    for (size_t a = 0; a < kAxes; ++a) place += starts_[a] * source_strides_[a];
    return place;
  }

  [[gnu::noinline]] void copy_axis(size_t a, const std::byte* source, std::byte* target) const {
    const PatchAxis& axis = box_[a];
    const size_t bytes = strides_[a];
    const bool is_last = a == kAxes - 1;
    const size_t step = axis.source_step * source_strides_[a];
    for (int64_t block = 0; block < axis.blocks; ++block, target += axis.length * bytes) {
      const int64_t first = starts_[a] + block * window_.axes[a].dilation;
      const auto [begin, end] =
          steps_within(first, axis.source_step, axis.length, window_.axes[a].input);
      if (begin > 0) std::memset(target, x_.padding, begin * bytes);
      if (end < axis.length)
        std::memset(target + end * bytes, x_.padding, (axis.length - end) * bytes);
      if (begin == end) continue;
      const std::byte* from = source + (first + begin * axis.source_step) * source_strides_[a];
      std::byte* to = target + begin * bytes;
      const size_t count = end - begin;
      if (!is_last) {
        for (size_t i = 0; i < count; ++i) copy_axis(a + 1, from + i * step, to + i * bytes);
      } else if (axis.source_step == 1 && bytes == source_strides_[a]) {
        copy_bytes(from, to, count * bytes);
      } else {
        for (size_t i = 0; i < count; ++i) copy_bytes(from + i * step, to + i * bytes, bytes);
      }
    }
  }

  const Window& window_;
  const ChannelSlice& x_;
  PatchColumns columns_;
  bool in_place_;
  PatchAxis box_[kAxes];
  int64_t starts_[kAxes];
  size_t source_strides_[kAxes];
  size_t strides_[kAxes];
  size_t patch_bytes_;
};

}  // namespace

void for_each_patch(const Window& window, const ChannelSlice& x, PatchColumns columns,
                    PatchVisitor visit) {
  Patcher(window, x, columns).run(visit);
}

}  // namespace nd::kernels
