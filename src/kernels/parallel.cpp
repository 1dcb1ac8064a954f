// Workers are further instances of the module on the same memory. This is the only file that uses
// atomics, so the same binary runs on memory that is not shared, and needs no pthreads.
// Natively they are ordinary threads, so that ThreadSanitizer can check the pool.
#include "kernels/parallel.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>

#include "core/error.h"
#include "kernels/interruption.h"

namespace nd::kernels {
namespace {

/// Less than this is done before another thread has heard of it.
constexpr double kMinCycles = 30'000;
/// Spare parts let the quicker threads take more, but each repeats some work, such as packing.
constexpr size_t kMaxPartsEach = 4;
constexpr size_t kStepsForSparePart = 32;
constexpr size_t kStackBytes = size_t{1} << 19;
constexpr size_t kThreadBytes = kStackBytes + Workspace::kTaskBytes;
constexpr size_t kCacheLine = 64;

struct alignas(kCacheLine) Thread {
  std::byte* free_space;
  std::byte* end_of_space;
  bool has_part;
};

struct Job {
  const RangeTask* task;
  size_t count, step, parts;
  std::atomic<bool> claimed[kMaxThreads * kMaxPartsEach];
};

size_t threads = 1;
Thread all_threads[kMaxThreads];
bool is_splitting = false;
Job job;
alignas(kCacheLine) std::atomic<int32_t> unclaimed;
alignas(kCacheLine) std::atomic<int32_t> unfinished;
std::atomic<int32_t> sleepers;
std::atomic<bool> was_abandoned;

#ifdef __wasm__
// A global of the module, so each instance has its own.
size_t [[clang::address_space(1)]] this_thread = 0;
#else
thread_local size_t this_thread = 0;
#endif

/// Does one part of the job, if any is left. Each thread looks first at its own share of the
/// range, which its cache is likeliest to hold.
bool help() {
  int32_t left = unclaimed;
  do {
    if (left == 0) return false;
  } while (!unclaimed.compare_exchange_weak(left, left - 1));
  all_threads[this_thread].has_part = true;
  size_t part = this_thread * job.parts / threads;
  while (job.claimed[part].exchange(true)) part = (part + 1) % job.parts;
  const uint64_t steps = job.count / job.step;
  const size_t first = steps * part / job.parts * job.step;
  const size_t end = part + 1 == job.parts ? job.count : steps * (part + 1) / job.parts * job.step;
  (*job.task)(first, end - first);
  all_threads[this_thread].has_part = false;
  --unfinished;
  return true;
}

#ifdef __wasm__
int32_t* signal() { return reinterpret_cast<int32_t*>(&unclaimed); }
void wake_workers() { __builtin_wasm_memory_atomic_notify(signal(), UINT32_MAX); }
void sleep_until_woken() { __builtin_wasm_memory_atomic_wait32(signal(), 0, -1); }
#else
void wake_workers() { unclaimed.notify_all(); }
void sleep_until_woken() { unclaimed.wait(0); }
#endif

[[noreturn, gnu::noinline]] void help_for_ever() {
  // Long enough to span the gaps between the ops of a model.
  constexpr int kSpins = 1 << 20;
  for (;;) {
    for (int idle = 0; idle < kSpins; ++idle) {
      if (unclaimed > 0 && help()) idle = 0;
    }
    ++sleepers;
    sleep_until_woken();
    --sleepers;
  }
}

}  // namespace

size_t thread_count() { return is_splitting ? 1 : threads; }

size_t thread_index() { return this_thread; }

void split(size_t count, size_t step, double cycles, RangeTask task) {
  const size_t sharing = thread_count();
  if (sharing == 1) return task(0, count);
  const size_t steps = count / step;
  const size_t each = std::clamp<size_t>(steps / sharing / kStepsForSparePart, 1, kMaxPartsEach);
  const double worthwhile = static_cast<double>(count) * cycles / kMinCycles;
  const auto parts = static_cast<size_t>(
      std::min(static_cast<double>(std::min(sharing * each, steps)), worthwhile));
  if (parts < 2) return task(0, count);

  job.task = &task;
  job.count = count;
  job.step = step;
  job.parts = parts;
  for (size_t part = 0; part < parts; ++part) job.claimed[part] = false;
  is_splitting = true;
  unclaimed = unfinished = static_cast<int32_t>(parts);
  if (sleepers > 0) wake_workers();
  // A page's main thread may not sleep.
  while (unfinished > 0) help();
  is_splitting = false;
  if (was_abandoned.exchange(false)) fail(ErrorCode::kInternal, "a worker thread failed");
}

void share_in_order(size_t count, double cycles, FunctionRef<void(size_t job)> task) {
  std::atomic<size_t> taken = 0;
  split(std::min(count, thread_count()), 1, cycles, [&](size_t, size_t) {
    for (size_t next = taken++; next < count; next = taken++) task(next);
  });
}

void reset_split() {
  if (!is_splitting) return;
  Thread& caller = all_threads[0];
  unfinished -= unclaimed.exchange(0) + std::exchange(caller.has_part, false);
  while (unfinished > 0) continue;
  caller.free_space = caller.end_of_space - Workspace::kTaskBytes;
  is_splitting = false;
}

Workspace::Workspace(uint64_t bytes) {
  if (!is_splitting) {
    buffer_ = Buffer::allocate(bytes);
    data_ = buffer_->data();
    return;
  }
  Thread& thread = all_threads[this_thread];
  data_ = thread.free_space;
  if (bytes > static_cast<size_t>(thread.end_of_space - data_)) __builtin_trap();
  thread.free_space += (bytes + kCacheLine - 1) / kCacheLine * kCacheLine;
}

Workspace::~Workspace() {
  if (!buffer_) all_threads[this_thread].free_space = data_;
}

bool reserve_threads(size_t count) {
  static void* memory = nullptr;
  threads = 1;
  std::free(memory);
  memory = count > 1 ? std::aligned_alloc(kCacheLine, count * kThreadBytes) : nullptr;
  if (!memory) return count == 1;
  for (size_t i = 0; i < count; ++i) {
    std::byte* const block = static_cast<std::byte*>(memory) + i * kThreadBytes;
    all_threads[i] = {block + kStackBytes, block + kThreadBytes};
  }
  threads = count;
  return true;
}

void serve(size_t thread) {
  this_thread = thread;
#ifdef __wasm__
  // The stack grows down from where the working space begins.
  __asm__ volatile(
      ".globaltype __stack_pointer, i32\n"
      "local.get %0\n"
      "global.set __stack_pointer" ::"r"(all_threads[thread].free_space));
#endif
  help_for_ever();
}

void abandon_task() {
  was_abandoned = true;
  --unfinished;
}

}  // namespace nd::kernels
