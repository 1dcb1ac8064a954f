#include "kernels/fused/assembler.h"

namespace nd::kernels {
namespace {

using namespace std::string_literals;

/// LEB128.
std::string number(uint32_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes.push_back(static_cast<char>(value | 0x80));
  bytes.push_back(static_cast<char>(value));
  return bytes;
}

std::string sized(const std::string& bytes) { return number(bytes.size()) + bytes; }

enum Section : uint8_t { kTypes = 1, kImports = 2, kFunctions = 3, kExports = 7, kCode = 10 };

/// A section of one entry.
std::string section(Section id, const std::string& entry) {
  return number(id) + sized(number(1) + entry);
}

}  // namespace

void Assembler::op(Opcode opcode, uint32_t immediate) {
  op(opcode);
  body_ += number(immediate);
}

void Assembler::i32(int32_t value) {
  op(kI32Const);
  for (; value < -0x40 || value >= 0x40; value >>= 7)
    body_.push_back(static_cast<char>(value | 0x80));
  body_.push_back(static_cast<char>(value & 0x7f));
}

// No access promises any alignment.
void Assembler::load_i32(uint32_t offset) {
  op(kI32Load, 0);
  body_ += number(offset);
}

void Assembler::simd(uint32_t opcode) { body_ += "\xfd" + number(opcode); }

void Assembler::simd_memory(uint32_t opcode, uint32_t offset) {
  simd(opcode);
  body_ += number(0) + number(offset);
}

void Assembler::simd_bytes(uint32_t opcode, const uint8_t (&bytes)[16]) {
  simd(opcode);
  body_.append(std::begin(bytes), std::end(bytes));
}

std::string Assembler::module(uint32_t integers, uint32_t vectors, bool has_shared_memory) const {
  constexpr uint32_t kMaxPages = 65536;
  const std::string limits = has_shared_memory ? "\3\0"s + number(kMaxPages) : "\0\0"s;
  const std::string locals = number(2) + number(integers) + "\x7f" + number(vectors) + "\x7b";
  return "\0asm\1\0\0\0"s + section(kTypes, "\x60\2\x7f\x7f\0"s) +
         section(kImports, sized("e") + sized("m") + "\2" + limits) +
         section(kFunctions, number(0)) + section(kExports, sized("f") + "\0\0"s) +
         section(kCode, sized(locals + body_ + static_cast<char>(kEnd)));
}

}  // namespace nd::kernels
