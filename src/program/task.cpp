#include "program/task.h"

#include <ctime>

#include "array/context.h"
#include "kernels/copy_bytes.h"

namespace nd {
namespace {

/// steady_clock::now() would link system_error, and printf with it, for a failure that cannot be.
std::chrono::steady_clock::time_point now() {
  timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return std::chrono::steady_clock::time_point(std::chrono::seconds(time.tv_sec) +
                                               std::chrono::nanoseconds(time.tv_nsec));
}

}  // namespace

Deadline::Deadline(double milliseconds)
    : is_set_(true),
      end_(now() + std::chrono::microseconds(static_cast<int64_t>(1000 * milliseconds))) {}

bool Deadline::is_late() {
  if (now() >= end_) return true;
  cycles_ = 0;
  return false;
}

Slot Slot::of(const NDArray& x) {
  if (x.header().examples || !x.buffer()->has_bytes()) fail_as_escaped();
  return {x.header().buffer, x.header().offset};
}

void Slot::allocate(uint64_t bytes) {
  offset = 0;
  if (buffer && buffer->is_reusable() && buffer->size() == bytes) return;
  buffer = {};
  buffer = Buffer::allocate(bytes);
}

void Slot::take(Slot& source, size_t bytes) {
  if (bytes > kMaxKeptBytes && source.buffer->references == 1 && source.buffer->size() == bytes) {
    *this = std::move(source);
    return;
  }
  allocate(bytes);
  if (bytes > 0) kernels::copy_bytes(source.data(), data(), bytes);
}

Arrays Task::run(ArraySpan inputs, const Types& types) {
  std::vector<Slot> slots;
  for (const NDArray& x : inputs) slots.push_back(Slot::of(x));
  start(slots);
  slots.assign(types.size(), {});
  Deadline never;
  resume(never, slots);
  Arrays results;
  for (const auto& [dtype, shape] : types) {
    results.push_back(
        NDArray::over(slots[results.size()].buffer, 0, dtype, shape, contiguous_strides(shape)));
  }
  return results;
}

}  // namespace nd
