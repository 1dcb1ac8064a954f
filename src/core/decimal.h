#pragma once

#include <string>
#include <string_view>

// Doubles as text. The module asks JavaScript (bindings/decimal.cpp), since the C library's printf
// and strtod would add 10 kB to the download.
namespace nd {

/// The fewest digits that read back as the same finite double.
std::string shortest_decimal(double value);

double parse_decimal(std::string_view text);

}  // namespace nd
