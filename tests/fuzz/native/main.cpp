// libFuzzer's entry points. $ND4WASM_FUZZ_TARGET chooses the target.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>

#include "core/buffer.h"
#include "core/error.h"
#include "mutate_message.h"
#include "targets.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace nd::fuzz {
namespace {

struct Target {
  std::string_view name;
  void (*run)(std::string_view input);
  bool reads_protobuf;
};

constexpr Target kTargets[] = {{"graph-def", try_graph_def, true},
                               {"saved-model", try_saved_model, true},
                               {"onnx", try_onnx, true},
                               {"samediff", try_samediff, false},
                               {"ops", try_op, false}};

const Target& target() {
  static const char* const name = std::getenv("ND4WASM_FUZZ_TARGET");
  for (const Target& target : kTargets) {
    if (name && target.name == name) return target;
  }
  report("ND4WASM_FUZZ_TARGET names no target");
}

std::string_view view(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

size_t store(const std::string& message, uint8_t* data, size_t max_size) {
  const size_t size = std::min(message.size(), max_size);
  std::copy_n(message.begin(), size, data);
  return size;
}

/// A .fb file is full of offsets, so it stays readable only if its bytes stay in place.
void replace_word(uint8_t* data, size_t size, unsigned seed) {
  std::minstd_rand random(seed);
  constexpr int32_t kExtremes[] = {0, 1, -1, INT32_MAX, INT32_MIN};
  const int32_t word = random() % 2 ? kExtremes[random() % std::size(kExtremes)] : random() % 48;
  std::memcpy(data + random() % (size / sizeof word) * sizeof word, &word, sizeof word);
}

}  // namespace

void report(std::string_view finding) {
  std::fputs(text("finding: ", finding, "\n").c_str(), stderr);
  std::abort();
}

bool succeeds(FunctionRef<void()> action) try {
  action();
  return true;
} catch (...) {
  const Error error = current_error();
  if (error.code() == ErrorCode::kInternal) report(error.what());
  return false;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const uint64_t bytes_before = Buffer::live_bytes();
  is_running_target = true;
  succeeds([&] { target().run(view(data, size)); });
  is_running_target = false;
  if (Buffer::live_bytes() != bytes_before) report("arrays leaked");
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  if (target().run == try_samediff && size >= 4 && seed % 4 != 0) {
    replace_word(data, size, seed);
    return size;
  }
  if (!target().reads_protobuf || seed % 16 == 0) return LLVMFuzzerMutate(data, size, max_size);
  return store(mutate_message(view(data, size), view(data, size), seed), data, max_size);
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const uint8_t* data, size_t size, const uint8_t* donor,
                                            size_t donor_size, uint8_t* out, size_t max_size,
                                            unsigned seed) {
  if (!target().reads_protobuf) return 0;
  return store(mutate_message(view(data, size), view(donor, donor_size), seed), out, max_size);
}

}  // namespace nd::fuzz
