#include "kernels/conv/window_runs.h"

#include "core/buffer.h"
#include "core/error.h"

namespace nd::kernels {
namespace {

constexpr size_t kAxes = Window::kAxes;

class RunWalker {
 public:
  RunWalker(const Pooling& pooling, FunctionRef<void(const WindowRun&)> visit)
      : pooling_(pooling), visit_(visit), taps_(max_taps(pooling.window)) {
    size_t stride = pooling.channels;
    for (size_t a = kAxes; a-- > 0; stride *= pooling.window.axes[a].input) strides_[a] = stride;
  }

  [[gnu::noinline]] void walk(size_t a, size_t input, double divisor) {
    const WindowAxis& axis = pooling_.window.axes[a];
    for (int64_t position = 0, count = 1; position < axis.output; position += count) {
      const int64_t start = axis.start(position);
      const auto [begin, end] = steps_within(start, axis.dilation, axis.size, axis.input);
      if (begin == end) {
        fail(ErrorCode::kArgument, "expected every window to reach the input, got one that holds ",
             "only padding");
      }
      const int64_t counted =
          pooling_.counts_padding
              ? steps_within(start, axis.dilation, axis.size, axis.input + axis.after).end
              : end - begin;
      const size_t corner = input + (start + begin * axis.dilation) * strides_[a];
      const double share = divisor * static_cast<double>(counted);
      stale_ |= std::exchange(tap_counts_[a], end - begin) != end - begin;
      if (a + 1 < kAxes) {
        walk(a + 1, corner, share);
        continue;
      }
      const int64_t room = axis.input - start - axis.span(1);
      count =
          end - begin < axis.size ? 1 : std::min(axis.output - position, room / axis.stride + 1);
      if (stale_) list_taps();
      visit_({corner, output_, static_cast<size_t>(count),
              static_cast<size_t>(axis.stride * strides_[a]), pooling_.channels, taps_.data(),
              taps_.data() + tap_total_, share});
      output_ += count * pooling_.channels;
    }
  }

 private:
  static uint64_t max_taps(const Window& window) {
    uint64_t count = 1;
    for (const WindowAxis& axis : window.axes) count *= std::min(axis.size, axis.input);
    return count;
  }

  void list_taps() {
    taps_[0] = 0;
    tap_total_ = 1;
    for (size_t a = kAxes; a-- > 0;) {
      tap_total_ = repeat_offsets(taps_.data(), tap_total_, tap_counts_[a],
                                  pooling_.window.axes[a].dilation * strides_[a]);
    }
    stale_ = false;
  }

  const Pooling& pooling_;
  FunctionRef<void(const WindowRun&)> visit_;
  Scratch<uint32_t> taps_;
  size_t strides_[kAxes];
  int64_t tap_counts_[kAxes] = {};
  size_t tap_total_ = 0;
  size_t output_ = 0;
  bool stale_ = true;
};

}  // namespace

void for_each_window_run(const Pooling& pooling, FunctionRef<void(const WindowRun&)> visit) {
  RunWalker(pooling, visit).walk(0, 0, 1);
}

}  // namespace nd::kernels
