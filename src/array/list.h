#pragma once

#include <optional>

#include "array/ndarray.h"

namespace nd {

/// A list of arrays, as the loops of imported graphs fill them. A copy shares all but what it
/// changes, so a step costs log n. The elements are the very values put in, so a tape sees through.
///
/// On an edge it travels as a float32 zero whose buffer has the list attached.
class ArrayList : public Buffer::Attachment {
 public:
  /// Sizes in the shape may be kUnknown; without one, any shapes may be mixed.
  ArrayList(DType dtype, std::optional<Shape> element_shape, int64_t size);

  static bool is_in(const NDArray& x) {
    return x.has_data() && x.buffer()->attachment(Role::kList);
  }
  /// Fails if x is an ordinary array.
  static const ArrayList& in(const NDArray& x);
  NDArray on_edge() const;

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

}  // namespace nd
