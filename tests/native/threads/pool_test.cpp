// The pool on real threads, under ThreadSanitizer. Tasks use plain memory and relaxed atomics, so
// only the pool itself can put their reads and writes in order.
#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <latch>
#include <numeric>
#include <stdexcept>
#include <thread>
#include <utility>
#include <vector>

#include "core/error.h"
#include "kernels/interruption.h"
#include "kernels/parallel.h"

namespace nd::kernels {
namespace {

using namespace std::chrono_literals;

constexpr size_t kThreads = 4;
/// An item of this cost is worth a part of its own.
constexpr double kCycles = 1e6;

/// Holds each thread in its part until all have one, so that the caller cannot do them all.
class Meeting {
 public:
  void attend() {
    const auto deadline = std::chrono::steady_clock::now() + 30s;
    arrived_.fetch_add(1, std::memory_order_relaxed);
    while (arrived_.load(std::memory_order_relaxed) < kThreads) {
      ASSERT_TRUE(std::chrono::steady_clock::now() < deadline) << "a worker did not come";
      std::this_thread::yield();
    }
  }

 private:
  std::atomic<size_t> arrived_ = 0;
};

void on_every_thread(FunctionRef<void()> task) {
  Meeting meeting;
  split(kThreads, 1, kCycles, [&](size_t /*first*/, size_t /*count*/) {
    meeting.attend();
    task();
  });
}

void expect_every_thread_to_work() {
  std::vector<int> parts(kThreads);
  on_every_thread([&] { ++parts.at(thread_index()); });
  EXPECT_EQ(parts, std::vector<int>(kThreads, 1));
}

/// Workers never return, so all tests share them.
class Pool : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    if (thread_count() == kThreads) return;
    ASSERT_TRUE(reserve_threads(kThreads));
    for (size_t thread = 1; thread < kThreads; ++thread) std::thread(serve, thread).detach();
  }
};

TEST_F(Pool, ShowsEachJobWhatTheLastOneWrote) {
  constexpr size_t kRounds = 20;
  // The sizes give fewer parts than threads, as many, and spare ones.
  for (const size_t count : {2, 4, 37, 5000}) {
    std::vector<size_t> values(count);
    std::vector<size_t> next(count);
    std::iota(values.begin(), values.end(), 0);
    for (size_t round = 0; round < kRounds; ++round) {
      split(count, 1, kCycles, [&](size_t first, size_t size) {
        for (size_t i = first; i < first + size; ++i) next[i] += values[count - 1 - i] + 1;
        std::this_thread::yield();
      });
      values = std::exchange(next, std::vector<size_t>(count));
    }
    for (size_t i = 0; i < count; ++i) ASSERT_EQ(values[i], i + kRounds);
  }
}

TEST_F(Pool, WakesWorkersThatSleep) {
  for (int round = 0; round < 3; ++round) {
    std::this_thread::sleep_for(400ms);
    expect_every_thread_to_work();
  }
}

TEST_F(Pool, GivesEachThreadItsOwnWorkspace) {
  constexpr size_t kCount = Workspace::kTaskBytes / sizeof(size_t);
  // The second round fits only if the first gave its space back.
  for (int round = 0; round < 2; ++round) {
    Meeting all_have_written;
    on_every_thread([&] {
      const Workspace space(Workspace::kTaskBytes);
      auto* const words = space.as<size_t>();
      std::fill_n(words, kCount, thread_index());
      all_have_written.attend();
      EXPECT_EQ(std::count(words, words + kCount, thread_index()), std::ptrdiff_t{kCount});
    });
  }
}

TEST_F(Pool, KeepsASplitInsideATaskOnItsThread) {
  std::vector<std::vector<size_t>> sizes(kThreads);
  on_every_thread([&] {
    split(1000, 1, kCycles,
          [&](size_t /*first*/, size_t size) { sizes[thread_index()].push_back(size); });
  });
  EXPECT_EQ(sizes, std::vector(kThreads, std::vector<size_t>{1000}));
}

// An exception stands for the overflow of the engine's stack, which leaves split() midway.
TEST_F(Pool, WaitsForItsWorkersWhenTheCallerIsCutShort) {
  // The workers read the task from split()'s frame, so they must have begun before that is left.
  std::latch all_have_begun(kThreads);
  std::vector<int> finished(kThreads);
  const auto work = [&](size_t /*first*/, size_t /*count*/) {
    all_have_begun.arrive_and_wait();
    if (thread_index() == 0) throw std::runtime_error("cut short");
    std::this_thread::sleep_for(20ms);
    finished[thread_index()] = 1;
  };
  EXPECT_THROW(split(kThreads, 1, kCycles, work), std::runtime_error);
  reset_split();
  EXPECT_EQ(finished, (std::vector<int>{0, 1, 1, 1}));
  expect_every_thread_to_work();
}

TEST_F(Pool, FailsTheSplitOfAWorkerThatHasTrapped) {
  const auto trap_in_the_last = [] {
    if (thread_index() != kThreads - 1) return;
    abandon_task();
    // It starts afresh, so that the other tests keep all their threads.
    serve(kThreads - 1);
  };
  EXPECT_THROW(on_every_thread(trap_in_the_last), Error);
  expect_every_thread_to_work();
}

}  // namespace
}  // namespace nd::kernels
