#include "program/segment.h"

#include <unordered_map>

#include "program/execution.h"

namespace nd {
namespace {

/// The outputs whose buffers have more references than the steps account for.
Arrays outputs_in_use(const std::vector<TracedStep>& steps) {
  std::unordered_map<const NDArray::Header*, uint32_t> mentions;
  for (const TracedStep& step : steps) {
    for (const Arrays* arrays : {&step.inputs, &step.outputs}) {
      for (const NDArray& x : *arrays) {
        if (x && x.buffer()->is_placeholder) ++mentions[&x.header()];
      }
    }
  }
  std::unordered_map<const Buffer*, uint32_t> own_headers;
  // NOLINTNEXTLINE(bugprone-nondeterministic-pointer-iteration-order): it only counts.
  for (const auto& [header, count] : mentions) {
    if (header->references == count) ++own_headers[header->buffer.get()];
  }
  Arrays used;
  for (const TracedStep& step : steps) {
    for (const NDArray& y : step.outputs) {
      if (y.buffer()->references > own_headers[y.buffer()]) used.push_back(y);
    }
  }
  return used;
}

}  // namespace

void run_segment(std::vector<TracedStep> steps, uint64_t serial) {
  const Evaluation evaluation;
  const Arrays wanted = outputs_in_use(steps);
  Ref<Executable> executable;
  {
    Program program;
    program.serial = serial;
    program.is_of_a_graph = true;
    program.steps = std::move(steps);
    program.results = wanted;
    executable = Executable::compile(program, true);
  }
  Execution execution(executable);
  executable->captures.clear();
  const Arrays results = execution.run({});
  for (size_t i = 0; i < wanted.size(); ++i) {
    wanted[i].buffer()->materialize(*results[i].buffer());
    wanted[i].buffer()->is_placeholder = false;
  }
}

}  // namespace nd
