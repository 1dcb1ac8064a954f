#include "import/file_kind.h"

#include <emscripten/bind.h>

#include "file_bytes.h"

// Telling a file that was given to the wrong reader.
namespace nd::bindings {
namespace {

void refuse_kind(Handle file) { refuse_known_kinds(bytes_of(file)); }
void refuse_model(Handle file) { refuse_models(bytes_of(file)); }
void refuse_other(Handle file, uint8_t expected) {
  refuse_other_kinds(bytes_of(file), static_cast<FileKind>(expected));
}

}  // namespace

EMSCRIPTEN_BINDINGS(file_kind) {
  emscripten::function("refuseKnownKinds", guarded<refuse_kind>);
  emscripten::function("refuseModels", guarded<refuse_model>);
  emscripten::function("refuseOtherKinds", guarded<refuse_other>);
}

}  // namespace nd::bindings
