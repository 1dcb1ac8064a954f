#include "program/lowering.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <tuple>

#include "kernels/cast.h"
#include "kernels/elementwise/arithmetic.h"
#include "kernels/elementwise/bits.h"

namespace nd {
namespace {

using kernels::Fold, kernels::FusedProgram, kernels::Instruction, kernels::Source;
using Kind = Form::Kind;
using Node = Dataflow::Node;
using Operand = Dataflow::Operand;
/// The instructions for the elements of one point, in order.
using Scalars = std::vector<uint32_t>;

constexpr uint32_t kNone = Dataflow::kNone;

class Lowering {
 public:
  Lowering(const Dataflow& flow, const FusedRegions& regions, uint32_t index)
      : flow_(flow), regions_(regions), index_(index), space_(*regions.list[index].space) {
    program().points = space_.points;
    program().columns = space_.columns;
  }

  LoweredRegion finish() {
    std::vector<uint32_t> stores;
    for (uint32_t n : regions_.list[index_].nodes) {
      const Node& node = flow_.nodes[n];
      role_ = *role_of(flow_, node, space_);
      const Scalars& scalars = computed_[node.outputs[0]] = scalars_of(node);
      if (!is_needed_outside(node.outputs[0])) continue;
      result_.outputs.push_back(node.outputs[0]);
      add_stores(node, scalars, stores);
    }
    // The outputs follow the inputs, whose number is only known now.
    for (uint32_t store : stores) program().instructions[store].argument += result_.inputs.size();
    program().argument_count += result_.inputs.size() + result_.outputs.size();
    drop_unused();
    return std::move(result_);
  }

 private:
  FusedProgram& program() { return result_.program; }
  const Instruction& at(uint32_t i) { return program().instructions[i]; }
  bool is_per_row() const { return role_.count != space_.points; }

  uint32_t add(const Instruction& instruction) {
    program().instructions.push_back(instruction);
    return program().instructions.size() - 1;
  }

  bool is_needed_outside(uint32_t value) const {
    const auto is_outside = [&](uint32_t user) { return regions_.region_of[user] != index_; };
    return flow_.values[value].is_result ||
           std::ranges::any_of(flow_.values[value].users, is_outside);
  }

  uint32_t argument_for(uint32_t value) {
    const auto [place, is_new] = arguments_.try_emplace(value, 1 + result_.inputs.size());
    if (is_new) result_.inputs.push_back(value);
    return place->second;
  }

  /// In elements of that width.
  ptrdiff_t constant_offset(uint64_t bits, size_t width) {
    std::vector<uint64_t>& constants = program().constants;
    const size_t place = std::ranges::find(constants, bits) - constants.begin();
    if (place == constants.size()) constants.push_back(bits);
    return static_cast<ptrdiff_t>(place * sizeof(bits) / width);
  }

  uint32_t scalar_at(uint32_t argument, ptrdiff_t offset, DType dtype) {
    const uint64_t key = uint64_t{argument} << 40 | static_cast<uint64_t>(dtype) << 32 |
                         static_cast<uint32_t>(offset);
    const auto [place, is_new] = scalars_.try_emplace(key, program().instructions.size());
    if (is_new)
      add({.kind = Instruction::kScalar, .dtype = dtype, .argument = argument, .offset = offset});
    return place->second;
  }

  uint32_t constant(uint64_t bits, DType dtype) {
    return scalar_at(FusedProgram::kConstants, constant_offset(bits, size_of(dtype)), dtype);
  }

  uint32_t element(const Operand& input, int64_t offset) {
    const Dataflow::Value& value = flow_.values[input.value];
    if (value.kind != Dataflow::Value::kConstant) {
      return scalar_at(argument_for(input.value), static_cast<ptrdiff_t>(offset), input.dtype);
    }
    uint64_t bits = 0;
    const size_t width = size_of(input.dtype);
    std::memcpy(&bits, value.array.buffer()->data() + offset * width, width);
    return constant(bits, input.dtype);
  }

  uint32_t load(DType dtype, const Shape& shape, const std::vector<Source::Part>& parts) {
    for (const Load& known : loads_) {
      if (known.shape == shape && known.parts == parts && at(known.instruction).dtype == dtype) {
        return known.instruction;
      }
    }
    program().sources.emplace_back(shape, parts, size_of(dtype));
    const auto source = std::ssize(program().sources) - 1;
    loads_.push_back({shape, parts,
                      add({.kind = Instruction::kLoad,
                           .dtype = dtype,
                           .is_per_row = is_per_row(),
                           .offset = source})});
    return loads_.back().instruction;
  }

  const Node* pieces_behind(uint32_t value) const {
    const uint32_t producer = flow_.values[value].producer;
    return producer != kNone && regions_.region_of[producer] == kNone ? &flow_.nodes[producer]
                                                                      : nullptr;
  }

  /// Adds the parts of a box of a value that stays in pieces, moved so that the box begins at `to`.
  void add_parts(uint32_t value, const Box& box, const Dims& to, std::vector<Source::Part>& parts) {
    const Node& node = *pieces_behind(value);
    const uint32_t producer = flow_.values[value].producer;
    if (std::ranges::count(result_.pieces, producer) == 0) result_.pieces.push_back(producer);
    for (const Piece& piece : node.form.pieces) {
      Source::Part part{FusedProgram::kConstants, to, box.shape, piece.strides, piece.offset};
      for (size_t axis = 0; axis < to.size(); ++axis) {
        const int64_t first = std::max(box.start[axis], piece.start[axis]);
        const int64_t end =
            std::min(box.start[axis] + box.shape[axis], piece.start[axis] + piece.shape[axis]);
        part.start[axis] += first - box.start[axis];
        part.shape[axis] = std::max<int64_t>(end - first, 0);
        part.offset += (first - piece.start[axis]) * piece.strides[axis];
      }
      if (part.shape.contains(0)) continue;
      if (piece.input == Piece::kZeros) {
        part.offset = constant_offset(0, size_of(flow_.values[value].array.dtype()));
        parts.push_back(part);
        continue;
      }
      const Operand& input = node.inputs[piece.input];
      part.offset += input.layout.offset;
      if (pieces_behind(input.value)) {
        const Shape& whole = flow_.values[input.value].array.shape();
        add_parts(input.value, *box_of({part.shape, part.strides, part.offset}, whole), part.start,
                  parts);
      } else {
        part.argument = argument_for(input.value);
        parts.push_back(part);
      }
    }
  }

  /// The scalars of a value at those offsets from each point's first.
  Scalars read(const Operand& input, const Layout& points, const Dims& offsets) {
    Scalars scalars;
    const auto inside = computed_.find(input.value);
    const bool is_uniform =
        std::ranges::all_of(points.strides, [](int64_t step) { return step == 0; });
    for (int64_t offset : offsets) {
      if (inside != computed_.end()) {
        scalars.push_back(broadcast(inside->second[offset]));
      } else if (is_uniform) {
        scalars.push_back(element(input, offset));
      } else {
        const Dims start = Dims::filled(points.shape.size(), 0);
        scalars.push_back(
            load(input.dtype, points.shape,
                 {{argument_for(input.value), start, points.shape, points.strides, offset}}));
      }
    }
    return scalars;
  }

  Scalars read(const Operand& input) {
    if (pieces_behind(input.value)) {
      const Box box = *box_of(input.layout, flow_.values[input.value].array.shape());
      std::vector<Source::Part> parts;
      add_parts(input.value, box, Dims::filled(box.shape.size(), 0), parts);
      return {load(input.dtype, box.shape, parts)};
    }
    const Unrolled unrolled = *unrolled_input(input, role_);
    return read(input, unrolled.points, unrolled.offsets);
  }

  uint32_t broadcast(uint32_t scalar) {
    if (!at(scalar).is_per_row || is_per_row()) return scalar;
    const auto [place, is_new] = broadcasts_.try_emplace(scalar, program().instructions.size());
    if (is_new) add({Instruction::kBroadcast, at(scalar).dtype, false, 1, {}, {scalar}});
    return place->second;
  }

  uint32_t copied(uint32_t scalar, DType dtype, bool per_row) {
    return add({Instruction::kCast, dtype, per_row, 1, {}, {scalar}});
  }
  uint32_t cast(uint32_t scalar, DType dtype) {
    if (at(scalar).dtype == dtype) return scalar;
    return simplified(
        {Instruction::kCast, dtype, is_per_row() || at(scalar).is_per_row, 1, {}, {scalar}});
  }

  const uint64_t* bits_of(uint32_t scalar) {
    const Instruction& own = at(scalar);
    if (own.kind != Instruction::kScalar || own.argument != FusedProgram::kConstants)
      return nullptr;
    return &program().constants[own.offset * size_of(own.dtype) / sizeof(uint64_t)];
  }

  /// Adds a map or a cast, unless its value is a constant or is there already. The seed of a
  /// gradient is a constant, and so then are many of its masks.
  uint32_t simplified(const Instruction& instruction) {
    const auto& [first, second, third] = instruction.operands;
    const void* known[kernels::kMaxLoopInputs] = {};
    for (size_t i = 0; i < instruction.arity; ++i) known[i] = bits_of(instruction.operands[i]);
    if (std::count(known, known + instruction.arity, nullptr) == 0) {
      uint64_t bits = 0;
      if (instruction.loop) instruction.loop(known, &bits, 1);
      if (!instruction.loop) kernels::cast(at(first).dtype, known[0], instruction.dtype, &bits, 1);
      return constant(bits, instruction.dtype);
    }
    if (known[0] && instruction.loop && instruction.loop == kernels::kWhere[instruction.dtype]) {
      return *bits_of(first) != 0 ? second : third;
    }
    const Key key{reinterpret_cast<uintptr_t>(instruction.loop),
                  instruction.dtype,
                  instruction.is_per_row,
                  first,
                  second,
                  third};
    const auto [place, is_new] = results_.try_emplace(key, program().instructions.size());
    if (is_new) add(instruction);
    return place->second;
  }

  uint32_t combine(const kernels::Loops& loops, uint32_t a, uint32_t b) {
    const DType dtype = at(a).dtype;
    return simplified({Instruction::kMap, dtype, is_per_row(), 2, {}, {a, b}, loops[dtype]});
  }

  Scalars scalars_of(const Node& node) {
    const Kind kind = node.form.kind;
    Scalars scalars = kind == Kind::kMap       ? mapped(node)
                      : kind == Kind::kConvert ? read(node.inputs[0])
                      : kind == Kind::kReduce  ? reduced(node)
                      : kind == Kind::kGather  ? gathered(node)
                      : kind == Kind::kPieces  ? joined(node)
                                               : multiplied(node);
    if (role_.kind == Role::kTotal) return scalars;
    for (uint32_t& scalar : scalars) scalar = cast(scalar, flow_.output_of(node).dtype());
    return scalars;
  }

  Scalars mapped(const Node& node) {
    const kernels::TypedLoop& loop = node.form.loop;
    Scalars inputs[kernels::kMaxLoopInputs];
    for (size_t i = 0; i < node.inputs.size(); ++i) inputs[i] = read(node.inputs[i]);
    Scalars scalars;
    for (int64_t j = 0; j < role_.width; ++j) {
      Instruction map{Instruction::kMap, loop.output, is_per_row(),
                      static_cast<uint8_t>(node.inputs.size())};
      map.loop = loop.loop;
      for (size_t i = 0; i < map.arity; ++i) map.operands[i] = cast(inputs[i][j], loop.inputs[i]);
      scalars.push_back(simplified(map));
    }
    return scalars;
  }

  Scalars reduced(const Node& node) {
    const Fold fold = node.form.fold;
    const NDArray& output = flow_.output_of(node);
    const DType dtype = kernels::folding_dtype(fold, output.dtype());
    Scalars terms = read(node.inputs[0]);
    for (uint32_t& term : terms) term = cast(term, dtype);
    if (role_.kind == Role::kRowFold) {
      for (uint32_t& term : terms) term = add({Instruction::kFold, dtype, true, 1, fold, {term}});
    }
    if (role_.kind != Role::kPointwise || output.size() == element_count(role_.domain))
      return terms;

    const bool is_bool = dtype == DType::kBool;
    const DType wide = is_bool ? dtype : kernels::kMaximum.computed_as(dtype);
    const kernels::Loops& loops = fold == Fold::kSum ? kernels::kAdd
                                  : fold == Fold::kMax
                                      ? (is_bool ? kernels::kOr : kernels::kMaximum)
                                      : (is_bool ? kernels::kAnd : kernels::kMinimum);
    // Eager sums begin at 0, so that one of -0 alone is 0.
    Scalars totals(output.size() / role_.count, fold == Fold::kSum ? constant(0, dtype) : kNone);
    const Dims places =
        unroll({role_.domain, strides_in(role_.domain, output)}, role_.width)->offsets;
    for (size_t j = 0; j < terms.size(); ++j) {
      uint32_t& total = totals[places[j]];
      const uint32_t term = cast(terms[j], wide);
      total = total == kNone ? term : combine(loops, total, term);
    }
    return totals;
  }

  Scalars gathered(const Node& node) {
    const Operand& table = node.inputs[0];
    Scalars scalars = read(node.inputs[1]);
    for (uint32_t& scalar : scalars) {
      scalar = add({Instruction::kGather,
                    table.dtype,
                    is_per_row(),
                    1,
                    {},
                    {scalar},
                    nullptr,
                    argument_for(table.value),
                    static_cast<ptrdiff_t>(table.layout.offset),
                    static_cast<uint32_t>(table.size())});
    }
    return scalars;
  }

  /// This and the next are only for a single point.
  Scalars joined(const Node& node) {
    const NDArray& output = flow_.output_of(node);
    Scalars scalars(output.size());
    for (const Piece& piece : node.form.pieces) {
      Layout target{piece.shape, output.strides()};
      for (size_t axis = 0; axis < output.ndim(); ++axis)
        target.offset += piece.start[axis] * target.strides[axis];
      const Dims places = offsets_of(target);
      Scalars values(places.size(),
                     piece.input == Piece::kZeros ? constant(0, output.dtype()) : kNone);
      if (piece.input != Piece::kZeros) {
        const Operand& input = node.inputs[piece.input];
        values = read(input, {},
                      offsets_of({piece.shape, piece.strides, input.layout.offset + piece.offset}));
      }
      for (size_t j = 0; j < places.size(); ++j) scalars[places[j]] = values[j];
    }
    return scalars;
  }

  Scalars multiplied(const Node& node) {
    // Both are read as [..., m, n, k].
    Operand a = node.inputs[0];
    Operand b = node.inputs[1];
    const size_t last = b.layout.shape.size() - 1;
    for (Dims* dims : {&b.layout.shape, &b.layout.strides}) {
      std::swap((*dims)[last - 1], (*dims)[last]);
      dims->insert(last - 1, 1);
    }
    for (Dims* dims : {&a.layout.shape, &a.layout.strides}) dims->insert(dims->size() - 1, 1);
    const Scalars left = read(a);
    const Scalars right = read(b);
    const auto depth = static_cast<size_t>(role_.domain.back());
    Scalars sums(left.size() / depth, constant(0, a.dtype));
    for (size_t j = 0; j < left.size(); ++j) {
      const uint32_t product = combine(kernels::kMultiply, left[j], right[j]);
      sums[j / depth] = combine(kernels::kAdd, sums[j / depth], product);
    }
    return sums;
  }

  void add_stores(const Node& node, const Scalars& scalars, std::vector<uint32_t>& stores) {
    const DType dtype = flow_.output_of(node).dtype();
    const bool per_row = is_per_row() || role_.kind == Role::kRowFold;
    const bool is_total = role_.kind == Role::kTotal;
    for (size_t j = 0; j < scalars.size(); ++j) {
      uint32_t scalar = scalars[j];
      // Emitted code stores only what it has computed, and that once.
      const bool is_fresh =
          at(scalar).kind > Instruction::kLoad && !std::exchange(stored_[scalar], true);
      if (space_.points == 1 && !is_fresh) scalar = copied(scalar, dtype, false);
      stores.push_back(add({is_total ? Instruction::kTotal : Instruction::kStore,
                            dtype,
                            per_row,
                            1,
                            node.form.fold,
                            {scalar},
                            nullptr,
                            static_cast<uint32_t>(result_.outputs.size()),
                            static_cast<ptrdiff_t>(j),
                            static_cast<uint32_t>(scalars.size())}));
    }
  }

  void drop_unused() {
    std::vector<Instruction>& all = program().instructions;
    std::vector<uint32_t> numbers(all.size(), kNone);
    for (size_t i = all.size(); i-- > 0;) {
      if (all[i].kind >= Instruction::kStore) numbers[i] = 0;
      for (size_t j = 0; numbers[i] == 0 && j < all[i].arity; ++j) numbers[all[i].operands[j]] = 0;
    }
    uint32_t count = 0;
    for (size_t i = 0; i < all.size(); ++i) {
      if (numbers[i] == kNone) continue;
      for (size_t j = 0; j < all[i].arity; ++j) all[i].operands[j] = numbers[all[i].operands[j]];
      all[numbers[i] = count++] = all[i];
    }
    all.resize(count);
  }

  using Key = std::tuple<uintptr_t, DType, bool, uint32_t, uint32_t, uint32_t>;
  struct Load {
    Shape shape;
    std::vector<Source::Part> parts;
    uint32_t instruction;
  };

  const Dataflow& flow_;
  const FusedRegions& regions_;
  uint32_t index_;
  Space space_;
  Role role_{};  // of the node being lowered
  LoweredRegion result_;
  std::unordered_map<uint32_t, Scalars> computed_;
  std::unordered_map<uint32_t, uint32_t> arguments_;
  std::unordered_map<uint32_t, uint32_t> broadcasts_;
  std::unordered_map<uint32_t, uint32_t> stored_;
  std::unordered_map<uint64_t, uint32_t> scalars_;
  std::map<Key, uint32_t> results_;
  std::vector<Load> loads_;
};

}  // namespace

LoweredRegion lower(const Dataflow& flow, const FusedRegions& regions, uint32_t index) {
  return Lowering(flow, regions, index).finish();
}

}  // namespace nd
