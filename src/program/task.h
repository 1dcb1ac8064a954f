#pragma once

#include <chrono>
#include <span>

#include "array/primitive.h"

namespace nd {

/// Says when a run should give way to its caller.
class Deadline {
 public:
  /// One that never passes.
  Deadline() = default;
  explicit Deadline(double milliseconds);

  bool is_set() const { return is_set_; }
  /// Given the work just done, roughly. It reads the clock only now and then.
  bool has_passed(double cycles) {
    return is_set_ && (cycles_ += cycles) > kCyclesBetweenReads && is_late();
  }

 private:
  static constexpr double kCyclesBetweenReads = 20'000;

  bool is_late();

  bool is_set_ = false;
  double cycles_ = 0;
  std::chrono::steady_clock::time_point end_;
};

/// Where an execution keeps a value, whose layout is known from its program.
struct Slot {
  /// A buffer of up to this many bytes stays in its slot, for the next turn of a loop.
  static constexpr size_t kMaxKeptBytes = 1024;

  Ref<Buffer> buffer;
  size_t offset = 0;

  static Slot of(const NDArray& x);

  std::byte* data() const { return buffer->data() + offset; }
  /// Makes it the only holder of a buffer of that size, which it may be already.
  void allocate(uint64_t bytes);
  /// Takes the contiguous bytes of another slot, whose buffer goes with them if no one else has it.
  void take(Slot& source, size_t bytes);
};

/// A primitive's run that can pause. It may be started again once it has ended.
class Task {
 public:
  virtual ~Task() = default;

  virtual void start(std::span<const Slot> inputs) = 0;
  /// True once it has ended, and has filled the outputs with buffers of their own.
  virtual bool resume(Deadline& deadline, std::span<Slot> outputs) = 0;

  /// Runs it to the end.
  Arrays run(ArraySpan inputs, const Types& types);
};

}  // namespace nd
