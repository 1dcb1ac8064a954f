#include "program/execution.h"

#include <algorithm>

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "program/profiler.h"

namespace nd {
namespace {

constexpr uint32_t kNone = Dataflow::kNone;

NDArray array_in(const Slot& slot, size_t offset, const NDArray& header) {
  NDArray x = NDArray::over(slot.buffer, slot.offset + offset, header.dtype(), header.shape(),
                            header.strides());
  x.header().weak = header.is_weak();
  x.header().read_only = header.is_read_only();
  return x;
}

/// Lends an operation's headers their buffers for one call, which spares making new ones.
class Binding {
 public:
  Binding(const Executable::Operation& operation, const std::vector<Slot>& slots)
      : operation_(operation) {
    for (size_t i = 0; i < operation.inputs.size(); ++i) {
      if (operation.inputs[i] == kNone) continue;
      bind(operation.input_headers[i], slots[operation.inputs[i]], operation.input_offsets[i]);
    }
    for (size_t i = 0; i < operation.outputs.size(); ++i) {
      bind(operation.output_headers[i], slots[operation.outputs[i]], 0);
    }
  }
  ~Binding() {
    for (const Arrays* headers : {&operation_.input_headers, &operation_.output_headers}) {
      for (const NDArray& x : *headers) {
        if (x) x.header().buffer = {};
      }
    }
  }
  Binding(const Binding&) = delete;
  Binding& operator=(const Binding&) = delete;

 private:
  static void bind(const NDArray& x, const Slot& slot, size_t offset) {
    x.header().buffer = slot.buffer;
    x.header().offset = slot.offset + offset;
    x.header().ascending_version = 0;
  }

  const Executable::Operation& operation_;
};

void charge(const Executable::Operation& operation) {
  std::vector<uint32_t> nodes;
  for (const Dataflow::Origin& origin : operation.origins) {
    const Label* label = origin.label.get();
    while (label && label->node == Label::kNoNode) label = label->outer.get();
    if (label && std::ranges::count(nodes, label->node) == 0) nodes.push_back(label->node);
  }
  context.profiler->charge(nodes);
}

}  // namespace

struct Execution::Child {
  std::unique_ptr<Task> task;
  std::vector<Slot> inputs;
  std::vector<Slot> outputs;
  bool is_running = false;
};

Execution::Execution(Ref<Executable> executable, size_t own_parameters)
    : executable_(std::move(executable)),
      slots_(executable_->slot_count),
      table_(executable_->table_size),
      own_parameters_(own_parameters) {
  for (const auto& [slot, buffer] : executable_->captures) slots_[slot].buffer = buffer;
}

Execution::~Execution() = default;

void Execution::start(ArraySpan arguments) {
  for (size_t i = 0; i < arguments.size(); ++i) slots_[i] = Slot::of(arguments[i]);
}

Slot Execution::result(size_t index) const {
  const Executable::Operand& result = executable_->results[index];
  const Slot& slot = slots_[result.value];
  return {slot.buffer, slot.offset + static_cast<size_t>(result.layout.offset) *
                                         size_of(real_for(result.dtype))};
}

Arrays Execution::results() const {
  Arrays arrays;
  for (const Executable::Operand& operand : executable_->results) {
    if (operand.value == kNone) {
      arrays.emplace_back();
      continue;
    }
    Slot slot = result(arrays.size());
    arrays.push_back(NDArray::over(std::move(slot.buffer), slot.offset, operand.dtype,
                                   operand.layout.shape, operand.layout.strides));
    arrays.back().header().read_only = operand.layout.is_read_only;
  }
  return arrays;
}

Arrays Execution::run(ArraySpan arguments) {
  const Evaluation evaluation;
  start(arguments);
  if (context.profiler) context.profiler->charge({});
  Deadline never;
  resume(never);
  return results();
}

bool Execution::resume(Deadline& deadline) {
  const std::vector<Operation>& operations = executable_->operations;
  while (next_ < operations.size()) {
    const Operation& operation = operations[next_];
    try {
      if (operation.loop) {
        run_loop(operation);
      } else if (operation.primitive->is_kernel()) {
        run_kernel(operation);
      } else if (!operation.primitive->has_task()) {
        run_call(operation);
      } else if (!resume_task(operation, deadline)) {
        return false;
      }
    } catch (...) {
      rethrow_in(operation.origins.back().label.get());
    }
    release(operation);
    if (context.profiler) charge(operation);
    const bool is_late = deadline.has_passed(operation.cycles);
    if (++next_ < operations.size() && is_late) return false;
  }
  next_ = 0;
  return true;
}

void Execution::allocate_outputs(const Operation& operation) {
  const bool is_parameter = operation.donor < executable_->parameter_count;
  if (is_parameter ? operation.donor < own_parameters_ : operation.donor != kNone) {
    const Slot& donor = slots_[operation.donor];
    const size_t size = donor.buffer->size();
    if (size > Slot::kMaxKeptBytes && donor.buffer->is_reusable() &&
        size == bytes_of(operation.output_headers[0])) {
      slots_[operation.outputs[0]] = donor;
      return;
    }
  }
  for (size_t i = 0; i < operation.outputs.size(); ++i) {
    slots_[operation.outputs[i]].allocate(bytes_of(operation.output_headers[i]));
  }
}

void Execution::run_loop(const Operation& operation) {
  allocate_outputs(operation);
  std::byte** next = table_.data() + 1;
  for (uint32_t slot : operation.inputs) *next++ = slots_[slot].data();
  for (uint32_t slot : operation.outputs) *next++ = slots_[slot].data();
  operation.loop->run(table_.data());
}

void Execution::run_kernel(const Operation& operation) {
  allocate_outputs(operation);
  if (!needs_eval(*operation.primitive, operation.output_headers)) return;
  const Binding binding(operation, slots_);
  operation.primitive->eval(operation.input_headers, operation.output_headers);
}

// It may keep its inputs, or run this very executable again, so it gets headers of its own.
void Execution::run_call(const Operation& operation) {
  Arrays inputs;
  for (size_t i = 0; i < operation.inputs.size(); ++i) {
    const uint32_t slot = operation.inputs[i];
    inputs.push_back(slot == kNone ? NDArray()
                                   : array_in(slots_[slot], operation.input_offsets[i],
                                              operation.input_headers[i]));
  }
  Arrays outputs = operation.primitive->run(inputs);
  for (size_t i = 0; i < operation.outputs.size(); ++i) {
    Slot given = Slot::of(packed(std::exchange(outputs[i], {})));
    slots_[operation.outputs[i]].take(given, bytes_of(operation.output_headers[i]));
  }
}

bool Execution::resume_task(const Operation& operation, Deadline& deadline) {
  children_.resize(executable_->operations.size());
  if (!children_[next_]) {
    std::unique_ptr<Task> task(operation.primitive->new_task(operation.input_headers));
    children_[next_] =
        std::make_unique<Child>(Child{std::move(task), std::vector<Slot>(operation.inputs.size()),
                                      std::vector<Slot>(operation.outputs.size())});
  }
  auto& [task, inputs, outputs, is_running] = *children_[next_];
  if (!std::exchange(is_running, true)) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      const Slot& slot = slots_[operation.inputs[i]];
      inputs[i] = {slot.buffer, slot.offset + operation.input_offsets[i]};
    }
    task->start(inputs);
    // A task that is then an input's only holder can pass it on without a copy.
    for (Slot& input : inputs) input = {};
    release(operation);
    for (size_t i = 0; i < outputs.size(); ++i)
      outputs[i] = std::move(slots_[operation.outputs[i]]);
  }
  if (!task->resume(deadline, outputs)) return false;
  is_running = false;
  for (size_t i = 0; i < outputs.size(); ++i) slots_[operation.outputs[i]] = std::move(outputs[i]);
  return true;
}

void Execution::release(const Operation& operation) {
  if (operation.donor < own_parameters_ &&
      slots_[operation.donor].buffer.get() == slots_[operation.outputs[0]].buffer.get()) {
    slots_[operation.donor] = {};
  }
  for (uint32_t slot : operation.last_uses) {
    Ref<Buffer>& buffer = slots_[slot].buffer;
    if (buffer && buffer->size() > Slot::kMaxKeptBytes) buffer = {};
  }
}

}  // namespace nd
