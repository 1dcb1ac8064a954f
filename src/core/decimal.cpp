#include "core/decimal.h"

#include <charconv>
#include <cstdlib>

#ifndef __wasm__
namespace nd {

std::string shortest_decimal(double value) {
  char digits[32];
  return {digits, std::to_chars(digits, std::end(digits), value).ptr};
}

double parse_decimal(std::string_view text) {
  return std::strtod(std::string(text).c_str(), nullptr);
}

}  // namespace nd
#endif
