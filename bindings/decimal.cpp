#include "core/decimal.h"

#include "boundary.h"

namespace nd {

using emscripten::val;

std::string shortest_decimal(double value) {
  return bindings::from_js(val::global("String")(value));
}

double parse_decimal(std::string_view text) {
  return val::global("Number")(bindings::to_js(text)).as<double>();
}

}  // namespace nd
