#pragma once

#include <optional>

#include "array/ndarray.h"

namespace nd {

/// A list of arrays, as the loops of imported graphs fill them. A copy shares all but what it
/// changes, so a step costs log n. The elements are the very values put in, so a tape sees through.
///
/// On an edge it is an NDArray whose header says is_list(), and holds the list in place of a
/// buffer. That header's dtype and shape are only what saved files write for a list: float32 [].
class ArrayList {
 public:
  /// Sizes in the shape may be kUnknown; without one, any shapes may be mixed.
  ArrayList(DType dtype, std::optional<Shape> element_shape, int64_t size);

  /// Fails if x is an ordinary array.
  static const ArrayList& in(const NDArray& x);
  NDArray on_edge() const;
  /// For NDArray::Header::destroy().
  static void destroy_header(NDArray::Header* header);

  int64_t size() const { return size_; }
  void resize(int64_t size);

  /// Null for an element that has not been set.
  NDArray get(int64_t index) const;
  void set(int64_t index, const NDArray& element);
  void push_back(const NDArray& element);

  DType dtype;
  std::optional<Shape> element_shape;
  /// Whether setting an element past the end lengthens it.
  bool grows = false;

 private:
  static constexpr int kBits = 4;
  static constexpr int kWidth = 1 << kBits;

  struct Branch : RefCounted {
    static void destroy(Branch* branch) { delete branch; }

    Ref<Branch> children[kWidth];
    NDArray elements[kWidth];
  };

  void check_index(int64_t index) const;
  void store(int64_t index, const NDArray& element);

  int64_t size_ = 0;
  int top_shift_ = 0;
  Ref<Branch> root_;
};

/// What inference knows of a list on an edge: only that it is one.
NDArray list_type();

}  // namespace nd
