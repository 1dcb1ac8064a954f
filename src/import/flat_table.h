#pragma once

#include <string_view>
#include <vector>

#include "core/dims.h"
#include "import/budget.h"

namespace nd {

/// A table of a FlatBuffers file, whose fields are numbered from 0. The library's verifier passes
/// each field as it is read; a fault is an error with code `format`. A field that is absent reads
/// as zero or empty.
///
/// Many fields may point to the same bytes, so every reading is charged to a budget.
class FlatTable {
 public:
  /// The file's root. The file and the budget must outlive every table.
  FlatTable(std::string_view file, Budget& budget);

  bool has(int field) const;
  /// A signed integer of 1 or 4 bytes.
  int32_t integer(int field, size_t width) const;
  std::string_view text(int field) const;
  /// It must be there.
  FlatTable table(int field) const;

  /// The elements of a vector, as they are stored.
  std::string_view bytes(int field, size_t width = 1) const;
  /// Signed integers of 1, 4 or 8 bytes.
  Dims integers(int field, size_t width) const;
  std::vector<double> doubles(int field) const;
  std::vector<std::string_view> texts(int field) const;
  std::vector<FlatTable> tables(int field) const;

 private:
  /// Each of these takes the place of an offset, and follows it.
  size_t follow(size_t place) const;
  FlatTable table_at(size_t place) const;
  std::string_view text_at(size_t place) const;

  /// Where a field stands in the file; 0 if it is absent.
  size_t place_of(int field) const;

  std::string_view file_;
  Budget* budget_;
  size_t start_ = 0;
};

}  // namespace nd
