#pragma once

#include <cstddef>

#include "core/buffer.h"
#include "core/function_ref.h"

// Sharing a kernel's work among threads. A task may not throw, allocate, or touch a Ref, and its
// results may not depend on where its range begins and ends.
namespace nd::kernels {

/// How many threads split() would use from here: one inside a task.
size_t thread_count();

/// The caller's is 0.
size_t thread_index();

using RangeTask = FunctionRef<void(size_t first, size_t count)>;

/// Covers [0, count) with ranges that begin at multiples of `step` and, if there are several, are
/// at least that long. `cycles` is a rough cost of one item: little work stays in one plain call.
void split(size_t count, size_t step, double cycles, RangeTask task);

/// The same for a batch of jobs that can each be split. A few are left to that.
inline void split_batch(size_t count, double cycles, RangeTask task) {
  split(count, 1, count >= 2 * thread_count() ? cycles : 0, task);
}

/// For jobs of unequal cost: each thread takes the next as it becomes free. A counter of the
/// caller's own would not do, since atomics are plain reads and writes outside parallel.cpp.
void share_in_order(size_t count, double cycles, FunctionRef<void(size_t job)> task);

/// Working space that a task may take too, up to kTaskBytes at a time.
class Workspace {
 public:
  static constexpr size_t kTaskBytes = size_t{1} << 20;

  explicit Workspace(uint64_t bytes);
  ~Workspace();
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;

  template <class T>
  T* as() const {
    return reinterpret_cast<T*>(data_);
  }

 private:
  Ref<Buffer> buffer_;  // outside a task
  std::byte* data_;
};

inline constexpr size_t kMaxThreads = 64;

/// Makes room for that many threads, the caller's included, if it can. Those that never serve are
/// not missed.
bool reserve_threads(size_t count);

/// The life of a worker, numbered from 1, in an instance of the module that is its own.
[[noreturn]] void serve(size_t thread);

/// For a worker that has trapped: fails the split() that waits for it.
void abandon_task();

}  // namespace nd::kernels
