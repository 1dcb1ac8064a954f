#include "primitives/control/loop_task.h"

#include "array/elements.h"
#include "core/error.h"
#include "kernels/copy_bytes.h"
#include "primitives/random/states.h"

namespace nd {
namespace {

constexpr double kCyclesPerTurn = 100;

/// The layouts in which the body finds its parameters.
Arrays parameters_for(const LoopShape& loop, ArraySpan inputs) {
  Arrays parameters;
  for (const NDArray& x : inputs) {
    const size_t i = parameters.size();
    const size_t skipped = i >= loop.carry_count && i < loop.carry_count + loop.sliced_count;
    const Dims strides =
        i < loop.carry_count ? contiguous_strides(x.shape()) : x.strides().from(skipped);
    parameters.push_back(NDArray::over({}, 0, x.dtype(), x.shape().from(skipped), strides));
  }
  return parameters;
}

class LoopTask : public Task {
 public:
  LoopTask(const LoopShape& loop, ArraySpan inputs)
      : loop_(loop),
        inputs_(inputs.begin(), inputs.end()),
        execution_(loop.body->executable_for(parameters_for(loop, inputs)), loop.carry_count),
        origins_(loop.sliced_count),
        next_(loop.carry_count) {
    for (const NDArray& y : loop.body->results) result_bytes_.push_back(bytes_of(y));
    for (size_t i = 0; i < loop.sliced_count; ++i) {
      const NDArray& x = inputs[loop.carry_count + i];
      steps_.push_back(static_cast<size_t>(x.strides()[0]) * size_of(x.dtype()));
    }
  }

  void start(std::span<const Slot> inputs) override {
    for (size_t i = 0; i < inputs.size(); ++i) execution_.slot(i) = inputs[i];
    for (size_t i = 0; i < loop_.carry_count; ++i) {
      const NDArray& x = inputs_[i];
      if (x.is_contiguous()) continue;
      const NDArray given =
          NDArray::over(inputs[i].buffer, inputs[i].offset, x.dtype(), x.shape(), x.strides());
      execution_.slot(i) = Slot::of(copy_elements(given));
    }
    for (size_t i = 0; i < loop_.sliced_count; ++i)
      origins_[i] = inputs[loop_.carry_count + i].offset;
    if (!loop_.body->streams.empty()) states_ = Slot::of(states_of(loop_.body->streams));
    turns_ = 0;
    has_outputs_ = is_in_body_ = false;
  }

  bool resume(Deadline& deadline, std::span<Slot> outputs) override {
    if (!std::exchange(has_outputs_, true)) allocate_stacks(outputs);
    while (is_in_body_ || begin_turn()) {
      is_in_body_ = !execution_.resume(deadline);
      if (is_in_body_) return false;
      end_turn(outputs);
      if (deadline.has_passed(kCyclesPerTurn)) return false;
    }
    for (size_t i = loop_.carry_count; i < inputs_.size(); ++i) execution_.slot(i) = {};
    for (size_t i = 0; i < loop_.carry_count; ++i)
      outputs[i].take(execution_.slot(i), result_bytes_[i]);
    if (states_.buffer) outputs.back() = std::move(states_);
    return true;
  }

 private:
  size_t position() const { return loop_.is_reversed ? loop_.length - 1 - turns_ : turns_; }

  void allocate_stacks(std::span<Slot> outputs) const {
    for (size_t i = loop_.carry_count; i < result_bytes_.size(); ++i) {
      outputs[i].allocate(static_cast<uint64_t>(loop_.length) * result_bytes_[i]);
    }
  }

  bool begin_turn() {
    if (loop_.is_while) {
      if (*execution_.slot(0).data() == std::byte{0}) return false;
      if (turns_ == loop_.length) fail_as_endless(loop_.length);
    }
    for (size_t i = 0; i < loop_.sliced_count; ++i) {
      execution_.slot(loop_.carry_count + i).offset = origins_[i] + position() * steps_[i];
    }
    return turns_ < loop_.length;
  }

  void end_turn(std::span<Slot> outputs) {
    for (size_t i = loop_.carry_count; i < result_bytes_.size(); ++i) {
      const size_t bytes = result_bytes_[i];
      if (bytes == 0) continue;
      kernels::copy_bytes(execution_.result(i).data(), outputs[i].data() + position() * bytes,
                          bytes);
    }
    for (size_t i = 0; i < loop_.carry_count; ++i) next_[i] = execution_.result(i);
    for (size_t i = 0; i < loop_.carry_count; ++i) {
      // The next turn computes into the buffer that this one read.
      Slot spent = std::exchange(execution_.slot(i), std::move(next_[i]));
      const uint32_t source = execution_.executable().results[i].value;
      if (source >= inputs_.size()) execution_.slot(source) = std::move(spent);
    }
    ++turns_;
  }

  const LoopShape& loop_;
  Arrays inputs_;  // only for their layouts
  Execution execution_;
  std::vector<size_t> result_bytes_;
  /// In bytes, for each array that is sliced.
  std::vector<size_t> origins_;
  std::vector<size_t> steps_;
  std::vector<Slot> next_;
  Slot states_;
  int64_t turns_ = 0;
  bool has_outputs_ = false;
  bool is_in_body_ = false;
};

}  // namespace

std::unique_ptr<Task> make_loop_task(const LoopShape& loop, ArraySpan inputs) {
  return std::make_unique<LoopTask>(loop, inputs);
}

void fail_as_endless(int64_t max_iterations) {
  fail(ErrorCode::kLimit, "the loop has not ended after maxIterations, ", max_iterations);
}

}  // namespace nd
