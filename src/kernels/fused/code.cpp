#include "kernels/fused/code.h"

#include <algorithm>
#include <vector>

#include "core/cache.h"

namespace nd::kernels {
namespace {

constexpr size_t kMaxRecent = 256;

Code::Installer installer = nullptr;
bool is_memory_shared = false;

/// The code in each slot, or null.
std::vector<Code*> slots;

struct RecentCode : Cache {
  void drop() override { codes = std::vector<Ref<Code>>(); }

  void keep(const Ref<Code>& code) {
    // Allocating may drop this very cache.
    std::vector<Ref<Code>> kept = std::move(codes);
    if (kept.size() == kMaxRecent) kept.erase(kept.begin());
    kept.push_back(code);
    codes = std::move(kept);
    list();
  }

  std::vector<Ref<Code>> codes;
} recent;

}  // namespace

void Code::set_host(Installer host_installer, bool has_shared_memory) {
  installer = host_installer;
  is_memory_shared = has_shared_memory;
}

bool Code::can_be_installed() { return installer != nullptr; }
bool Code::has_shared_memory() { return is_memory_shared; }

Ref<Code> Code::of(std::string bytes) {
  for (Code* code : slots) {
    if (code && code->bytes_ == bytes) return Ref<Code>::share(code);
  }
  const auto slot = static_cast<uint32_t>(std::ranges::find(slots, nullptr) - slots.begin());
  if (slot == slots.size()) slots.push_back(nullptr);
  Ref<Code> code = Ref<Code>::adopt(slots[slot] = new Code(std::move(bytes), slot));
  recent.keep(code);
  return code;
}

void Code::destroy(Code* code) {
  slots[code->slot_] = nullptr;
  delete code;
}

bool Code::install() {
  Function& own = functions_[thread_index()];
  if (!own && installer) own = installer(bytes_.data(), bytes_.size(), slot_);
  if (!own) installer = nullptr;
  return own != nullptr;
}

Code::Function Code::function() {
  Function& own = functions_[thread_index()];
  if (!own && !install()) __builtin_trap();
  return own;
}

}  // namespace nd::kernels
