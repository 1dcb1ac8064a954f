#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>

namespace nd::kernels {

/// Writes the body of a WebAssembly function of two i32 parameters, and the module around it.
class Assembler {
 public:
  enum Opcode : uint8_t {
    kBlock = 0x02,
    kLoop = 0x03,
    kEnd = 0x0b,
    kBranch = 0x0c,
    kBranchIf = 0x0d,
    kLocalGet = 0x20,
    kLocalSet = 0x21,
    kLocalTee = 0x22,
    kI32Load = 0x28,
    kI32Const = 0x41,
    kI32GeU = 0x4f,
    kI32Add = 0x6a,
    kI32And = 0x71,
    kI32Shl = 0x74,
  };
  static constexpr uint8_t kNoResult = 0x40;

  void op(Opcode opcode) { body_.push_back(static_cast<char>(opcode)); }
  void op(Opcode opcode, uint32_t immediate);
  void i32(int32_t value);
  void load_i32(uint32_t offset);

  void simd(uint32_t opcode);
  void simd_memory(uint32_t opcode, uint32_t offset);
  /// With the lane, or the 16 bytes, that some instructions end in.
  void lane(uint8_t index) { body_.push_back(static_cast<char>(index)); }
  void simd_bytes(uint32_t opcode, const uint8_t (&bytes)[16]);

  /// The locals are numbered after the parameters: first the integers, then the vectors. The
  /// function is exported as "f", and the memory imported as "e" "m".
  std::string module(uint32_t integers, uint32_t vectors, bool has_shared_memory) const;

 private:
  std::string body_;
};

}  // namespace nd::kernels
