#include "kernels/fused/emitter.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <unordered_map>

#include "kernels/cast.h"
#include "kernels/elementwise/bits.h"
#include "kernels/elementwise/comparison.h"
#include "kernels/fused/assembler.h"
#include "kernels/fused/formulas.h"

namespace nd::kernels {
namespace {

using enum Assembler::Opcode;

enum Simd : uint32_t {
  kLoad = 0,
  kLoadSplat = 7,  // and the next three, for 2, 4 and 8 bytes
  kStore = 11,
  kConstant = 12,
  kShuffle = 13,
  kUnequalBytes = 36,
  kAndBits = 78,
  kAndNotBits = 79,
  kStoreLane = 88,  // likewise
  kExtendMask = 199,
};

struct Conversion {
  DType from;
  DType to;
  uint32_t opcode;
};

constexpr Conversion kConversions[] = {
    {DType::kFloat32, DType::kFloat64, 95}, {DType::kFloat64, DType::kFloat32, 94},
    {DType::kInt32, DType::kFloat32, 250},  {DType::kInt32, DType::kFloat64, 254},
    {DType::kFloat32, DType::kInt32, 248},  {DType::kFloat64, DType::kInt32, 252},
    {DType::kInt32, DType::kInt64, 199},
};

uint32_t conversion(DType from, DType to) {
  for (const Conversion& row : kConversions) {
    if (row.from == from && row.to == to) return row.opcode;
  }
  return 0;
}

bool has_vectors(DType dtype) { return opcode_for('?', dtype) != 0; }

/// The dtype that a map computes in. The last operand has it, even for `where`.
DType computed_dtype(const FusedProgram& program, const Instruction& instruction) {
  return program.instructions[instruction.operands[instruction.arity - 1]].dtype;
}

/// Every value is a vector of 4 lanes, or of 2 if any value has 64 bits. A bool is a mask as wide
/// as a lane, and a 32-bit value in a vector of 2 lanes fills the lower half.
class Emitter {
 public:
  Emitter(const FusedProgram& program, const Schedule& schedule, std::span<const uint32_t> run,
          std::span<const uint32_t> leaving)
      : program_(program), schedule_(schedule), run_(run), leaving_(leaving) {
    for (uint32_t i : run) {
      for (uint32_t operand : std::span(at(i).operands, at(i).arity)) {
        if (add_vector(operand)) inputs_.push_back(operand);
      }
      add_vector(i);
    }
    for (uint32_t i : inputs_) add_base(place_of(i));
    for (uint32_t i : leaving) add_base(place_of(i));
  }

  std::string module() {
    for (uint32_t base : bases_) {
      out_.op(kLocalGet, kTable);
      out_.load_i32(base * sizeof(uint32_t));
      out_.op(kLocalSet, base_local(base));
    }
    if (program_.points == 1) {
      write_body(1);
    } else {
      for (uint32_t i : inputs_) {
        if (is_uniform(i)) load(i, 1);
      }
      write_loop(16 / lane_bytes_);
      write_loop(1);
    }
    return out_.module(kFirstBase - kIndex + bases_.size(), vectors_.size() + 1,
                       Code::has_shared_memory());
  }

 private:
  enum Local : uint8_t { kTable, kCount, kIndex, kLimit, kFirstBase };

  const Instruction& at(uint32_t i) const { return program_.instructions[i]; }
  bool is_uniform(uint32_t i) const { return at(i).kind == Instruction::kScalar; }
  bool is_zero(uint32_t i) const {
    return is_uniform(i) && at(i).argument == FusedProgram::kConstants &&
           program_.constants[place_of_scalar(at(i)).offset / sizeof(uint64_t)] == 0;
  }
  Place place_of(uint32_t i) const {
    return is_uniform(i) ? place_of_scalar(at(i)) : schedule_.values[i].place;
  }

  bool add_vector(uint32_t i) {
    lane_bytes_ = std::max(lane_bytes_, size_of(at(i).dtype));
    return vectors_.try_emplace(i, Vector{static_cast<uint32_t>(vectors_.size())}).second;
  }
  void add_base(Place place) {
    if (std::ranges::find(bases_, place.base) == bases_.end()) bases_.push_back(place.base);
  }
  uint32_t base_local(uint32_t base) const {
    return kFirstBase + (std::ranges::find(bases_, base) - bases_.begin());
  }
  uint32_t vector_local(uint32_t i) const {
    return kFirstBase + bases_.size() + vectors_.at(i).number;
  }

  void write_loop(size_t lanes) {
    out_.op(kLocalGet, kCount);
    out_.i32(-static_cast<int32_t>(lanes));
    out_.op(kI32And);
    out_.op(kLocalSet, kLimit);
    out_.op(kBlock, Assembler::kNoResult);
    out_.op(kLoop, Assembler::kNoResult);
    out_.op(kLocalGet, kIndex);
    out_.op(kLocalGet, kLimit);
    out_.op(kI32GeU);
    out_.op(kBranchIf, 1);
    write_body(lanes);
    out_.op(kLocalGet, kIndex);
    out_.i32(static_cast<int32_t>(lanes));
    out_.op(kI32Add);
    out_.op(kLocalSet, kIndex);
    out_.op(kBranch, 0);
    out_.op(kEnd);
    out_.op(kEnd);
  }

  /// Inputs are loaded just before their first use, and all before any store, which may be over
  /// one of them.
  void write_body(size_t lanes) {
    for (uint32_t i : inputs_) vectors_.at(i).is_loaded = is_uniform(i) && program_.points > 1;
    for (uint32_t i : run_) {
      for (uint32_t operand : std::span(at(i).operands, at(i).arity)) {
        if (!std::exchange(vectors_.at(operand).is_loaded, true)) load(operand, lanes);
      }
      at(i).kind == Instruction::kCast ? write_cast(at(i)) : write_map(at(i));
      out_.op(kLocalSet, vector_local(i));
    }
    for (uint32_t i : leaving_) store(i, lanes);
  }

  /// Gives the part of the address that the access itself adds.
  uint32_t push_address(uint32_t i) {
    const Place place = place_of(i);
    out_.op(kLocalGet, base_local(place.base));
    if (program_.points > 1 && !is_uniform(i)) {
      out_.op(kLocalGet, kIndex);
      out_.i32(std::countr_zero(size_of(at(i).dtype)));
      out_.op(kI32Shl);
      out_.op(kI32Add);
    }
    if (place.offset >= 0) return place.offset;
    out_.i32(static_cast<int32_t>(place.offset));
    out_.op(kI32Add);
    return 0;
  }

  /// Makes each byte of the vector on the stack the one that `source` names.
  template <class Source>
  void shuffle(Source source) {
    uint8_t bytes[16];
    for (size_t i = 0; i < 16; ++i) bytes[i] = source(i) % 16;
    const uint32_t spare = kFirstBase + bases_.size() + vectors_.size();
    out_.op(kLocalTee, spare);
    out_.op(kLocalGet, spare);
    out_.simd_bytes(kShuffle, bytes);
  }

  void push_constant(double value, DType dtype) {
    uint8_t bytes[16];
    for (size_t i = 0; i < 16; i += size_of(dtype))
      cast(DType::kFloat64, &value, dtype, bytes + i, 1);
    out_.simd_bytes(kConstant, bytes);
  }

  void load(uint32_t i, size_t lanes) {
    const size_t bytes = lanes * size_of(at(i).dtype);
    const uint32_t offset = push_address(i);
    out_.simd_memory(bytes == 16 ? kLoad : kLoadSplat + std::countr_zero(bytes), offset);
    if (at(i).dtype == DType::kBool) {
      shuffle([&](size_t byte) { return byte / lane_bytes_; });
      push_constant(0, DType::kUInt8);
      out_.simd(kUnequalBytes);
    }
    out_.op(kLocalSet, vector_local(i));
  }

  void store(uint32_t i, size_t lanes) {
    const size_t bytes = lanes * size_of(at(i).dtype);
    const uint32_t offset = push_address(i);
    out_.op(kLocalGet, vector_local(i));
    if (at(i).dtype == DType::kBool) {
      shuffle([&](size_t byte) { return byte * lane_bytes_; });
      push_constant(1, DType::kUInt8);
      out_.simd(kAndBits);
    }
    out_.simd_memory(bytes == 16 ? kStore : kStoreLane + std::countr_zero(bytes), offset);
    if (bytes < 16) out_.lane(0);
  }

  bool is_narrow(DType dtype) const {
    return dtype != DType::kBool && size_of(dtype) < lane_bytes_;
  }
  void bool_to_mask(DType dtype) {
    if (is_narrow(dtype)) shuffle([](size_t byte) { return byte / 4 * 8 + byte % 4; });
  }
  void mask_to_bool(DType dtype) {
    if (is_narrow(dtype)) out_.simd(kExtendMask);
  }

  void write_formula(std::string_view text, const Instruction& instruction, DType dtype) {
    for (char symbol : text) {
      if (symbol >= 'a' && symbol <= 'c') {
        out_.op(kLocalGet, vector_local(instruction.operands[symbol - 'a']));
      } else if (symbol == '0' || symbol == '1' || symbol == 'I') {
        push_constant(symbol == 'I' ? INFINITY : symbol - '0', dtype);
      } else if (symbol == 'k') {
        bool_to_mask(dtype);
      } else if (symbol == 'K') {
        mask_to_bool(dtype);
      } else {
        out_.simd(opcode_for(symbol, dtype));
      }
    }
  }

  void write_map(const Instruction& instruction) {
    const DType dtype = computed_dtype(program_, instruction);
    const uint32_t* const operands = instruction.operands;
    // Gradients are full of masks, and engines simplify neither of these.
    if (instruction.loop == kWhere[dtype] && (is_zero(operands[1]) || is_zero(operands[2]))) {
      const bool keeps_first = is_zero(operands[2]);
      write_formula(keeps_first ? "bak" : "cak", instruction, dtype);
      return out_.simd(keeps_first ? kAndBits : kAndNotBits);
    }
    if (const Instruction& test = at(operands[0]);
        instruction.loop == kNot[DType::kBool] && dtype == DType::kBool &&
        test.kind == Instruction::kCast && std::ranges::count(run_, operands[0]) > 0 &&
        computed_dtype(program_, test) != DType::kBool) {
      return write_formula("a0=K", test, computed_dtype(program_, test));
    }
    write_formula(formula_for(instruction.loop, dtype), instruction, dtype);
  }

  void write_cast(const Instruction& instruction) {
    const DType from = computed_dtype(program_, instruction);
    const DType to = instruction.dtype;
    if (from != to && from == DType::kBool) return write_formula("10ak?", instruction, to);
    if (from != to && to == DType::kBool) return write_formula("a0!K", instruction, from);
    write_formula("a", instruction, from);
    if (from != to) out_.simd(conversion(from, to));
  }

  struct Vector {
    uint32_t number;
    bool is_loaded = true;
  };

  const FusedProgram& program_;
  const Schedule& schedule_;
  std::span<const uint32_t> run_;
  std::span<const uint32_t> leaving_;
  std::vector<uint32_t> inputs_;
  std::vector<uint32_t> bases_;
  std::unordered_map<uint32_t, Vector> vectors_;
  size_t lane_bytes_ = 4;
  Assembler out_;
};

}  // namespace

bool can_emit(const FusedProgram& program, const Instruction& instruction) {
  if (instruction.kind != Instruction::kMap && instruction.kind != Instruction::kCast) return false;
  const DType from = computed_dtype(program, instruction);
  const DType to = instruction.dtype;
  if (!has_vectors(from) || !has_vectors(to)) return false;
  if (instruction.kind == Instruction::kMap) return formula_for(instruction.loop, from) != nullptr;
  return from == to || from == DType::kBool || to == DType::kBool || conversion(from, to) != 0;
}

std::string emit(const FusedProgram& program, const Schedule& schedule,
                 std::span<const uint32_t> run, std::span<const uint32_t> leaving) {
  return Emitter(program, schedule, run, leaving).module();
}

}  // namespace nd::kernels
