#pragma once

#include <cstdint>
#include <string_view>

namespace nd {

/// How much of a file's start tells any kind but a model.
inline constexpr size_t kHeadBytes = 4096;
/// The last bytes of a checkpoint's index.
inline constexpr std::string_view kTableMagic = "\x57\xfb\x80\x8b\x24\x75\x47\xdb";

/// web/lib/files/inspect.ts repeats the numbers of the last two.
enum class FileKind : uint8_t { kGraphDef, kSavedModel, kOnnx, kSameDiff, kDl4j, kNd4jArray };

/// Fails with code `format` if the file is recognisably something else, and says what it is and
/// what to do. One that is merely damaged passes, so that its reader can say how.
void refuse_other_kinds(std::string_view file, FileKind expected);

/// Likewise, for a reader that has found that the file is not of its own kind.
void refuse_known_kinds(std::string_view file);

/// Likewise, but only if it is a FileKind.
void refuse_models(std::string_view file);

/// Likewise for a file of raw numbers, which only text can be told from.
void refuse_text(std::string_view file);

}  // namespace nd
