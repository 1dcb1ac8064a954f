#include "program/executable.h"

#include <algorithm>

#include "array/assign.h"
#include "array/elements.h"
#include "core/text.h"
#include "program/fuse_attention.h"
#include "program/fuse_epilogues.h"
#include "program/fuse_quantized.h"
#include "program/layout.h"
#include "program/lowering.h"

namespace nd {
namespace {

using Node = Dataflow::Node;
using Operation = Executable::Operation;
using Value = Dataflow::Value;

constexpr uint32_t kNone = Dataflow::kNone;
constexpr double kCyclesToBegin = 200;

/// A tiny gather at constant positions only says which scalar is which.
void resolve_tiny_gathers(Dataflow& flow) {
  for (Node& node : flow.nodes) {
    if (node.form.kind != Form::Kind::kGather) continue;
    const NDArray& output = flow.output_of(node);
    if (flow.values[node.inputs[1].value].kind != Value::kConstant || output.ndim() != 1 ||
        std::max(output.size(), node.inputs[0].size()) > Dataflow::kMaxTinyElements) {
      continue;
    }
    node.form.kind = Form::Kind::kPieces;
    for (double position : to_doubles(flow.elements_of(node.inputs[1]))) {
      node.form.pieces.push_back(
          {0, {std::ssize(node.form.pieces)}, {1}, {0}, static_cast<int64_t>(position)});
    }
  }
}

/// A scatter whose result only overwrites its own table need not copy that.
void write_in_place(Dataflow& flow) {
  const auto is_same = [](const Dataflow::Operand& a, const Dataflow::Operand& b) {
    return a.value == b.value && a.layout.offset == b.layout.offset &&
           a.layout.shape == b.layout.shape && a.layout.strides == b.layout.strides;
  };
  for (size_t i = 1; i < flow.nodes.size(); ++i) {
    Node& write = flow.nodes[i];
    const Node& step = flow.nodes[i - 1];
    if (!is_assignment(write.primitive) || step.form.kind != Form::Kind::kOpaque ||
        step.primitive.traits().donation != Donation::kElementwise) {
      continue;
    }
    const Value& result = flow.values[step.outputs[0]];
    if (result.is_result || result.users.size() != 1 || !is_same(write.inputs[0], step.inputs[0]) ||
        !is_same(write.inputs[1], flow.whole(step.outputs[0])) ||
        write.inputs[0].layout.shape != result.array.shape()) {
      continue;
    }
    write.primitive = in_place(step.primitive);
    write.inputs = step.inputs;
    write.origins = step.origins;
  }
  flow.prune();
}

Operation alone(const Node& node) {
  Operation operation{.primitive = node.primitive,
                      .outputs = node.outputs,
                      .input_headers = node.input_headers(),
                      .origins = node.origins,
                      .cycles = kCyclesToBegin};
  for (const Dataflow::Operand& input : node.inputs) {
    operation.inputs.push_back(input.value);
    operation.input_offsets.push_back(static_cast<size_t>(input.layout.offset) *
                                      size_of(real_for(input.dtype)));
    operation.cycles += static_cast<double>(input.size());
  }
  return operation;
}

Operation fused(const Dataflow& flow, const FusedRegions& regions, uint32_t index) {
  LoweredRegion lowered = lower(flow, regions, index);
  Operation operation{.loop = std::make_unique<kernels::FusedLoop>(std::move(lowered.program)),
                      .inputs = std::move(lowered.inputs),
                      .outputs = std::move(lowered.outputs)};
  std::vector<uint32_t>& nodes = lowered.pieces;
  nodes.insert(nodes.end(), regions.list[index].nodes.begin(), regions.list[index].nodes.end());
  std::ranges::sort(nodes);
  for (uint32_t n : nodes) operation.origins.push_back(flow.nodes[n].origins[0]);
  operation.cycles = operation.loop->cycles();
  return operation;
}

bool can_overwrite(const Operation& operation, const NDArray& donor, uint32_t slot) {
  const NDArray& out = operation.output_headers[0];
  if (donor.size() != out.size() || size_of(donor.dtype()) != size_of(out.dtype())) return false;
  if (operation.loop) {
    return !is_complex(donor.dtype()) &&
           operation.loop->can_overwrite(
               1 + (std::ranges::find(operation.inputs, slot) - operation.inputs.begin()));
  }
  const Primitive& primitive = *operation.primitive;
  if (primitive.traits().donation != Donation::kElementwise || donor.dtype() != out.dtype())
    return false;
  for (size_t i = 0; i < operation.inputs.size(); ++i) {
    const NDArray& x = operation.input_headers[i];
    if (operation.inputs[i] == slot && !is_laid_out_as(x, out)) return false;
  }
  return true;
}

void plan_memory(const Dataflow& flow, bool runs_once, Executable& executable) {
  std::vector<bool> is_read_later(flow.values.size());
  for (size_t i = executable.operations.size(); i-- > 0;) {
    Operation& operation = executable.operations[i];
    for (const std::vector<uint32_t>* slots : {&operation.inputs, &operation.outputs}) {
      for (uint32_t slot : *slots) {
        if (slot == kNone || is_read_later[slot]) continue;
        is_read_later[slot] = true;
        const Value& value = flow.values[slot];
        if (value.kind == Value::kCapture || value.kind == Value::kConstant) {
          Buffer& buffer = *value.array.buffer();
          executable.captures.push_back(
              {slot, Ref<Buffer>::share(runs_once ? &buffer.holder() : &buffer)});
        }
        const bool is_freed =
            value.kind == Value::kComputed || (runs_once && value.kind != Value::kParameter);
        if (value.is_result) continue;
        if (is_freed) operation.last_uses.push_back(slot);
        const bool may_be_own =
            value.kind == Value::kComputed ||
            (value.kind == Value::kParameter && !value.is_written && value.array.is_whole_buffer());
        const bool may_donate =
            slots == &operation.inputs && operation.outputs.size() == 1 && may_be_own &&
            (operation.donor == kNone || operation.donor < flow.parameter_count);
        if (may_donate && can_overwrite(operation, value.array, slot)) operation.donor = slot;
      }
    }
  }
  for (const Dataflow::Operand& result : flow.results) {
    if (result.value == kNone || is_read_later[result.value]) continue;
    const Value& value = flow.values[result.value];
    if (value.kind != Value::kParameter)
      executable.captures.push_back({result.value, value.array.header().buffer});
  }
}

/// The ops that the user called. A step of a backward pass has only its primitive's name.
std::string names_of(const Operation& operation) {
  std::string names;
  const Label* last = nullptr;
  for (const auto& [primitive, own] : operation.origins) {
    const Label* op = own && own->node == Label::kNoNode ? own.get() : nullptr;
    while (op && op->outer && op->outer->node == Label::kNoNode) op = op->outer.get();
    if (std::exchange(last, op) == op && op) continue;
    names += text(names.empty() ? "" : ", ", op ? op->name.c_str() : primitive);
  }
  return names;
}

std::string heading_of(const Operation& operation) {
  if (!operation.loop) return operation.primitive->name();
  const kernels::FusedProgram& program = operation.loop->program();
  if (program.points == 1) return "fused scalars";
  if (program.columns == 0) return text("fused loop of ", program.points);
  return text("fused loop of ", program.points / program.columns, " rows of ", program.columns);
}

}  // namespace

Ref<Executable> Executable::compile(const Program& program, bool runs_once) {
  const Evaluation evaluation;
  Dataflow flow(program);
  fuse_quantized(flow, runs_once);
  fuse_attention(flow);
  choose_layouts(flow);
  flow.prune();
  write_in_place(flow);
  resolve_tiny_gathers(flow);
  fuse_epilogues(flow);
  const FusedRegions regions = find_regions(flow);

  auto executable = Ref<Executable>::adopt(new Executable);
  executable->slot_count = flow.values.size();
  executable->parameter_count = flow.parameter_count;
  executable->results = flow.results;
  executable->operations.reserve(regions.list.size());
  for (uint32_t i = 0; i < regions.list.size(); ++i) {
    const FusedRegion& region = regions.list[i];
    Operation& operation = executable->operations.emplace_back(
        region.space ? fused(flow, regions, i) : alone(flow.nodes[region.nodes[0]]));
    for (uint32_t output : operation.outputs)
      operation.output_headers.push_back(flow.whole(output).header());
    if (operation.loop)
      executable->table_size = std::max(executable->table_size, operation.loop->table_size());
  }
  plan_memory(flow, runs_once, *executable);
  return executable;
}

std::string Executable::explain(size_t indent) const {
  std::string lines;
  for (const Operation& operation : operations) {
    const std::string heading = heading_of(operation);
    const std::string names = names_of(operation);
    lines += text(std::string(indent, ' '), &operation - operations.data() + 1, ". ", heading);
    if (!names.empty() && names != heading) lines += text(" (", names, ")");
    for (const NDArray& out : operation.output_headers) {
      lines += text(&out == operation.output_headers.data() ? " -> " : ", ", describe(out));
    }
    lines += '\n';
    if (!operation.primitive) continue;
    for (Program* body : operation.primitive->programs()) {
      if (operation.primitive->programs()[0] != body)
        lines += text(std::string(indent + 3, ' '), "else\n");
      lines += body->executable_for(body->parameters)->explain(indent + 3);
    }
  }
  return lines;
}

}  // namespace nd
