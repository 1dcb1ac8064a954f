#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "core/function_ref.h"

// LevelDB's sorted table, which is the format of a checkpoint's index.
namespace nd::tensorflow {

using TableVisitor = FunctionRef<void(const std::string& key, std::string_view value)>;

/// The host's Snappy. It fills the target, which has the size that the block states, and says
/// whether the block was valid.
using Uncompress = FunctionRef<bool(std::string_view block, std::span<char> target)>;

/// Visits the entries in order. A value lasts only for its visit.
void read_table(std::string_view file, Uncompress uncompress, TableVisitor visit);

/// A CRC-32C in the form that tables and checkpoints store.
uint32_t masked_checksum(uint32_t crc);

}  // namespace nd::tensorflow
