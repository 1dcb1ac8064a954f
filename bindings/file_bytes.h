#pragma once

#include "boundary.h"

namespace nd::bindings {

/// A file that JavaScript has put into an array of bytes.
inline std::string_view bytes_of(Handle handle) {
  const NDArray file = borrow(handle);
  return {file.data<char>(), static_cast<size_t>(file.size())};
}

}  // namespace nd::bindings
