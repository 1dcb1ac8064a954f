#pragma once

#include <string>

#include "core/ref.h"
#include "kernels/parallel.h"

namespace nd::kernels {

/// An emitted WebAssembly module of one function. Equal modules are one object, and the latest
/// are kept for a while after their last use.
class Code : public RefCounted {
 public:
  using Function = void (*)(std::byte* const* table, size_t count);

  /// Compiles a module into that slot of the calling thread's table of functions. Null if the
  /// engine refuses.
  using Installer = Function (*)(const char* bytes, size_t size, uint32_t slot);
  static void set_host(Installer installer, bool has_shared_memory);
  static bool can_be_installed();
  static bool has_shared_memory();

  static Ref<Code> of(std::string bytes);
  static void destroy(Code* code);

  /// For the calling thread. After a refusal, no code can be installed.
  bool install();
  /// A task may call this, once install() has succeeded outside.
  Function function();

 private:
  Code(std::string bytes, uint32_t slot) : bytes_(std::move(bytes)), slot_(slot) {}

  std::string bytes_;
  uint32_t slot_;
  Function functions_[kMaxThreads] = {};
};

}  // namespace nd::kernels
