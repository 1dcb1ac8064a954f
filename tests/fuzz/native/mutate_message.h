#pragma once

#include <string>
#include <string_view>

namespace nd::fuzz {

/// Changes one field of a protobuf message, at any depth, and keeps the lengths around it right.
/// It needs no schema: new values may come from the donor's fields at the same path.
std::string mutate_message(std::string_view message, std::string_view donor, unsigned seed);

}  // namespace nd::fuzz
