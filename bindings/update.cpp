#include "train/update.h"

#include <emscripten/bind.h>

#include <set>

#include "boundary.h"
#include "frame.h"

namespace nd::bindings {
namespace {

std::set<uint64_t> live_identities;

/// Tells a buffer from any that later takes its address, without keeping it alive.
struct Identity : Buffer::Attachment {
  Identity() : Attachment(Role::kIdentity) { live_identities.insert(number); }
  ~Identity() override { live_identities.erase(number); }

  static inline uint64_t count = 0;
  uint64_t number = ++count;
};

emscripten::val storage_of(Handle handle) {
  constexpr auto kRole = Buffer::Attachment::Role::kIdentity;
  const NDArray x = borrow(handle);
  if (!x.buffer()->attachment(kRole)) x.buffer()->attach(std::make_unique<Identity>());
  const uint64_t identity = static_cast<Identity*>(x.buffer()->attachment(kRole))->number;
  const Dims place{static_cast<int64_t>(identity), static_cast<int64_t>(x.header().offset)};
  return list_to_js(place + x.shape() + x.strides(),
                    [](int64_t number) { return emscripten::val(static_cast<double>(number)); });
}

bool is_storage_alive(double identity) {
  return live_identities.contains(static_cast<uint64_t>(identity));
}

double check(Handle weights, Handle gradient) {
  return check_update(borrow(weights), borrow(gradient));
}

/// The frame holds the rule's numbers. A moment's handle may be 0.
void apply(Handle weights, Handle gradient, Handle m, Handle v, Handle u) {
  FrameReader frame;
  std::array<double, sizeof(kernels::UpdateRule) / sizeof(double)> numbers{};
  for (double& number : numbers) number = frame.number();
  apply_update(std::bit_cast<kernels::UpdateRule>(numbers), borrow(weights), borrow(gradient),
               borrow(m), borrow(v), borrow(u));
}

}  // namespace

EMSCRIPTEN_BINDINGS(update) {
  emscripten::function("storageOf", guarded<storage_of>);
  emscripten::function("isStorageAlive", is_storage_alive);
  emscripten::function("checkUpdate", guarded<check>);
  emscripten::function("applyUpdate", guarded<apply>);
}

}  // namespace nd::bindings
