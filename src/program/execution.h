#pragma once

#include "program/executable.h"
#include "program/task.h"

namespace nd {

/// The state of an executable's run. Running it again, as a loop does, reuses its small buffers.
class Execution {
 public:
  /// A run may overwrite the first few parameters, if nothing else holds them: a loop's carry.
  explicit Execution(Ref<Executable> executable, size_t own_parameters = 0);
  ~Execution();

  const Executable& executable() const { return *executable_; }
  Slot& slot(size_t index) { return slots_[index]; }
  /// A result's slot, with the offset of the result's first element.
  Slot result(size_t index) const;

  /// Sets the parameters, which must be laid out as the program's are.
  void start(ArraySpan arguments);
  /// True once it has ended; the next call then begins again.
  bool resume(Deadline& deadline);
  Arrays results() const;

  Arrays run(ArraySpan arguments);

 private:
  using Operation = Executable::Operation;
  struct Child;

  void allocate_outputs(const Operation& operation);
  void run_loop(const Operation& operation);
  void run_kernel(const Operation& operation);
  void run_call(const Operation& operation);
  bool resume_task(const Operation& operation, Deadline& deadline);
  void release(const Operation& operation);

  Ref<Executable> executable_;
  std::vector<Slot> slots_;
  std::vector<std::byte*> table_;
  std::vector<std::unique_ptr<Child>> children_;  // for each operation, once any is a task
  size_t own_parameters_;
  size_t next_ = 0;
};

}  // namespace nd
