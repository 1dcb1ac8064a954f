#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/function_ref.h"

// LevelDB's sorted table, which is the format of a checkpoint's index.
namespace nd::tensorflow {

using TableVisitor = FunctionRef<void(const std::string& key, std::string_view value)>;

/// Visits the entries in order. Each value is a view of the file.
void read_table(std::string_view file, TableVisitor visit);

/// A CRC-32C in the form that tables and checkpoints store.
uint32_t masked_checksum(uint32_t crc);

}  // namespace nd::tensorflow
