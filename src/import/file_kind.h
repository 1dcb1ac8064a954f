#pragma once

#include <cstdint>
#include <string_view>

namespace nd {

enum class FileKind : uint8_t { kGraphDef, kSavedModel, kOnnx };

/// Fails with code `format` if the file is recognisably something else, and says what it is and
/// what to do. One that is merely damaged passes, so that its reader can say how.
void refuse_other_kinds(std::string_view file, FileKind expected);

}  // namespace nd
