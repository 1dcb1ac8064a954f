#include "program/dataflow.h"

#include <algorithm>

#include "core/error.h"

namespace nd {
namespace {

bool is_small_sum(const Form& form, const Step& step) {
  constexpr int64_t kMaxElements = 2048;
  const bool adds = form.kind == Form::Kind::kMatmul ||
                    (form.kind == Form::Kind::kReduce && form.fold == kernels::Fold::kSum);
  return adds && is_float(step.outputs[0].dtype()) && step.inputs[0].size() < kMaxElements;
}

}  // namespace

NDArray Dataflow::Operand::header() const {
  if (value == kNone) return {};
  NDArray x = NDArray::over({}, 0, dtype, layout.shape, layout.strides);
  x.header().weak = is_weak;
  x.header().read_only |= layout.is_read_only;
  return x;
}

Arrays Dataflow::Node::input_headers() const {
  Arrays headers;
  headers.reserve(inputs.size());
  for (const Operand& input : inputs) headers.push_back(input.header());
  return headers;
}

Dataflow::Dataflow(const Program& program) : parameter_count(program.parameters.size()) {
  const auto add = [&](Value::Kind kind, const NDArray& x) {
    numbers_[x.buffer()] = values.size();
    values.push_back({kind, x});
    return static_cast<uint32_t>(values.size() - 1);
  };
  for (const NDArray& x : program.parameters) add(Value::kParameter, x);
  uint32_t epoch = 0;
  nodes.reserve(program.steps.size());
  for (const TracedStep& step : program.steps) {
    if (step.primitive.is_view()) continue;
    Node& node = nodes.emplace_back(Node{step.primitive, step.primitive.form(step.inputs)});
    node.origins = {{step.primitive.name(), step.label}};
    for (const NDArray& x : step.inputs) {
      node.inputs.push_back(operand_for(x, program.serial));
      if (step.primitive.writes(node.inputs.size() - 1))
        values[node.inputs.back().value].is_written = true;
    }
    for (const NDArray& y : step.outputs) node.outputs.push_back(add(Value::kComputed, y));
    // A fused loop knows only real scalars.
    const auto stays_apart = [](const NDArray& x) {
      return x && (x.size() == 0 || is_complex(x.dtype()));
    };
    if (std::ranges::any_of(step.inputs, stays_apart) ||
        std::ranges::any_of(step.outputs, stays_apart)) {
      node.form = {};
    }
    if (program.is_of_a_graph && is_small_sum(node.form, step))
      node.form.kind = Form::Kind::kStrided;
    const bool writes = step.primitive.traits().effect == Effect::kWrites;
    node.epoch = epoch + writes;
    epoch += 2 * writes;
  }
  for (const NDArray& x : program.results) results.push_back(operand_for(x, program.serial));
}

Dataflow::Operand Dataflow::operand_for(const NDArray& x, uint64_t serial) {
  if (!x) return {};
  const Buffer& buffer = *x.buffer();
  const auto [place, is_new] = numbers_.try_emplace(&buffer, values.size());
  if (is_new) {
    if (buffer.is_placeholder) fail_as_escaped();
    values.push_back({buffer.birth >= serial ? Value::kConstant : Value::kCapture, x});
  }
  const Value& value = values[place->second];
  const size_t origin = value.kind == Value::kParameter ? value.array.header().offset : 0;
  const int64_t offset = (static_cast<int64_t>(x.header().offset) - static_cast<int64_t>(origin)) /
                         static_cast<int64_t>(size_of(real_for(x.dtype())));
  return {
      place->second, x.dtype(), {x.shape(), x.strides(), offset, x.is_read_only()}, x.is_weak()};
}

uint32_t Dataflow::add_computed(const Type& type) {
  values.push_back({Value::kComputed, NDArray::without_data(type.dtype, type.shape)});
  return values.size() - 1;
}

Dataflow::Operand Dataflow::whole(uint32_t value) const {
  return {value, values[value].array.dtype(), layout_of(values[value].array)};
}

NDArray Dataflow::elements_of(const Operand& operand) const {
  const auto& [value, dtype, layout, _] = operand;
  return NDArray::over(values[value].array.header().buffer,
                       layout.offset * size_of(real_for(dtype)), dtype, layout.shape,
                       layout.strides);
}

void Dataflow::prune() {
  std::vector<bool> is_needed(values.size());
  for (Value& value : values) {
    value.users.clear();
    value.is_result = false;
  }
  for (const Operand& result : results) {
    if (result.value != kNone) is_needed[result.value] = values[result.value].is_result = true;
  }
  std::vector<bool> is_kept(nodes.size());
  for (size_t i = nodes.size(); i-- > 0;) {
    is_kept[i] =
        nodes[i].primitive.traits().effect != Effect::kNone ||
        std::ranges::any_of(nodes[i].outputs, [&](uint32_t y) -> bool { return is_needed[y]; });
    for (const Operand& input : nodes[i].inputs) {
      if (is_kept[i] && input.value != kNone) is_needed[input.value] = true;
    }
  }
  uint32_t count = 0;
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (!is_kept[i]) continue;
    if (count != i) nodes[count] = std::move(nodes[i]);
    for (const Operand& input : nodes[count].inputs) {
      if (input.value != kNone) values[input.value].users.push_back(count);
    }
    for (uint32_t output : nodes[count].outputs) values[output].producer = count;
    ++count;
  }
  nodes.erase(nodes.begin() + count, nodes.end());
}

}  // namespace nd
