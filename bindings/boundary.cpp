#include "boundary.h"

#include <emscripten/bind.h>
#include <emscripten/em_js.h>

#include <optional>

#include "core/error.h"

// Browsers decode no text in shared memory, so it is copied out first.
// clang-format off
EM_JS_DEPS(boundary, "$Emval,$lengthBytesUTF8,$stringToUTF8");
EM_JS(size_t, utf8_length, (emscripten::EM_VAL text), {
  return lengthBytesUTF8(Emval.toValue(text));
})
EM_JS(void, write_utf8, (emscripten::EM_VAL text, char* target, size_t room), {
  stringToUTF8(Emval.toValue(text), target >>> 0, room);
})
EM_JS(emscripten::EM_VAL, decode_utf8, (const char* bytes, size_t count), {
  const decoder = (Module.decoder ||= new TextDecoder('utf-8', {ignoreBOM: true}));
  return Emval.toHandle(decoder.decode(HEAPU8.slice(bytes >>> 0, (bytes >>> 0) + count)));
})
// clang-format on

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
  const std::optional<Error> error = std::exchange(last_error, std::nullopt);
  return to_js(error ? error->what() : "no memory");
}

size_t live_handles() { return handle_count; }

double live_bytes() { return static_cast<double>(Buffer::live_bytes()); }

}  // namespace

Handle give_away(NDArray x) {
  if (!x) return 0;
  ++handle_count;
  return reinterpret_cast<Handle>(x.leak());
}

NDArray borrow(Handle handle) {
  return handle == 0 ? NDArray() : NDArray(Ref<NDArray::Header>::share(header_at(handle)));
}

void release(Handle handle) {
  --handle_count;
  Ref<NDArray::Header>::adopt(header_at(handle));
}

void check_room_for_handles(size_t count) {
  // Engines abort when their own heap fills, which small arrays would do before this one.
  constexpr size_t kMaxHandles = 1 << 21;
  if (handle_count + count > kMaxHandles) fail(ErrorCode::kOutOfMemory, "too many arrays");
}

void record_error() noexcept {
  try {
    last_error = current_error();
  } catch (...) {
    last_error.reset();  // not even the message fitted
  }
  failure = 1 + static_cast<int32_t>(last_error ? last_error->code() : ErrorCode::kOutOfMemory);
}

val to_js(std::string_view text) {
  return val::take_ownership(decode_utf8(text.data(), text.size()));
}

std::string from_js(const val& text) {
  std::string bytes(utf8_length(text.as_handle()), '\0');
  write_utf8(text.as_handle(), bytes.data(), bytes.size() + 1);
  return bytes;
}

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
