#include "core/error.h"

#include <new>
#include <stdexcept>

namespace nd {

void pieces::fail_with(ErrorCode code, uint64_t kinds, const uintptr_t* words) {
  throw Error(code, join(kinds, words));
}

Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {ErrorCode::kOutOfMemory, "no memory"};  // short enough to need no allocation
  } catch (const std::length_error&) {
    return {ErrorCode::kOutOfMemory, "no memory"};
  } catch (const std::exception& error) {
    return {ErrorCode::kInternal, error.what()};
  }
}

void rethrow_in(std::string_view context) {
  const Error error = current_error();
  fail(error.code(), context, ": ", error.what());
}

}  // namespace nd
