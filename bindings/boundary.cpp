#include "boundary.h"

#include <emscripten/bind.h>

#include <optional>

#include "core/error.h"

namespace nd::bindings {
namespace {

using emscripten::val;

size_t handle_count = 0;
std::optional<Error> last_error;
int32_t failure = 0;  // 1 + the pending error's code

// NOLINTNEXTLINE(performance-no-int-to-ptr): a handle is an address
NDArray::Header* header_at(Handle handle) { return reinterpret_cast<NDArray::Header*>(handle); }

uintptr_t failure_address() { return reinterpret_cast<uintptr_t>(&failure); }

val failure_message() {
  const char* message = last_error ? last_error->what() : "no memory";
  return val::u8string(message);
}

double live_bytes() { return static_cast<double>(Buffer::live_bytes()); }

}  // namespace

Handle give_away(NDArray x) {
  ++handle_count;
  return reinterpret_cast<Handle>(x.leak());
}

NDArray borrow(Handle handle) { return NDArray(Ref<NDArray::Header>::share(header_at(handle))); }

void release(Handle handle) {
  --handle_count;
  Ref<NDArray::Header>::adopt(header_at(handle));
}

size_t live_handles() { return handle_count; }

void record_error() noexcept {
  try {
    last_error = current_error();
  } catch (...) {
    last_error.reset();  // not even the message fitted
  }
  failure = 1 + static_cast<int32_t>(last_error ? last_error->code() : ErrorCode::kOutOfMemory);
}

val to_js(std::string_view text) { return val(std::string(text)); }

val type_to_js(const NDArray& x) {
  const auto size_to_js = [](int64_t size) {
    return size == kUnknown ? val::null() : val(static_cast<double>(size));
  };
  val type = val::object();
  type.set("dtype", x ? to_js(name_of(x.dtype())) : val::null());
  type.set("shape", x && x.has_rank() ? list_to_js(x.shape(), size_to_js) : val::null());
  return type;
}

EMSCRIPTEN_BINDINGS(boundary) {
  emscripten::function("failureAddress", failure_address);
  emscripten::function("failureMessage", failure_message);
  emscripten::function("release", release);
  emscripten::function("liveHandles", live_handles);
  emscripten::function("liveBytes", live_bytes);
}

}  // namespace nd::bindings
