#pragma once

#include <initializer_list>
#include <span>
#include <vector>

#include "core/buffer.h"
#include "core/dtype.h"
#include "core/shape.h"
#include "kernels/strided.h"

namespace nd {

/// A strided view of a shared buffer. Copying an NDArray copies a pointer: both are the same value,
/// to the tape too. A default-constructed one is null, and stands for an absent optional input.
///
/// During shape inference an array may have no data, sizes that are kUnknown, or no known rank.
///
/// On a graph's edge it may instead be a list of arrays, which has no buffer: see array/list.h.
class NDArray {
 public:
  struct Header : RefCounted {
    static void destroy(Header* header) noexcept;

    DType dtype;
    bool contiguous = true;
    bool read_only = false;
    bool weak = false;
    bool has_rank = true;
    bool is_list = false;
    uint32_t tapes = 0;   // one bit for each tape that follows this value
    uint32_t traces = 0;  // how many Provenances trace it
    /// One more than the buffer's version at which this vector was last found to ascend.
    uint32_t ascending_version = 0;
    int64_t size;
    size_t offset = 0;  // into the buffer, in bytes
    Ref<Buffer> buffer;
    /// Under vmap, all the examples that this stands for, and the serial number of their batch.
    Ref<Header> examples;
    uint64_t batch = 0;
    Shape shape;
    Dims strides;
  };

  NDArray() = default;
  explicit NDArray(Ref<Header> header) : header_(std::move(header)) {}
  // Out of line, because these are the commonest calls in the library.
  NDArray(const NDArray& other) noexcept;
  NDArray(NDArray&& other) noexcept = default;
  NDArray& operator=(NDArray other) noexcept;
  ~NDArray();

  /// Contiguous and uninitialised.
  static NDArray empty(DType dtype, const Shape& shape);
  static NDArray without_data(DType dtype, const Shape& shape);
  static NDArray without_rank(DType dtype);
  /// A view of a buffer, which starts `offset` bytes into it.
  static NDArray over(Ref<Buffer> buffer, size_t offset, DType dtype, const Shape& shape,
                      const Dims& strides);
  /// Stands for each of the slices across the first axis, in that batch.
  static NDArray example_of(const NDArray& examples, uint64_t batch);

  explicit operator bool() const { return static_cast<bool>(header_); }

  DType dtype() const { return header_->dtype; }
  const Shape& shape() const { return header_->shape; }
  const Dims& strides() const { return header_->strides; }
  size_t ndim() const { return header_->shape.size(); }
  int64_t size() const { return header_->size; }
  /// The size of an axis known to exist; negative ones count from the end.
  int64_t dim(int64_t axis) const { return shape()[axis < 0 ? axis + ndim() : axis]; }

  bool has_data() const { return static_cast<bool>(header_->buffer); }
  bool has_rank() const { return header_->has_rank; }
  bool is_list() const { return header_->is_list; }
  bool is_contiguous() const { return header_->contiguous; }
  bool is_read_only() const { return header_->read_only; }
  /// A plain number, which adapts to the array beside it.
  bool is_weak() const { return header_->weak; }

  /// Whether it is an ordinary array that spans its buffer, as a new one is.
  bool is_whole_buffer() const;

  /// Null unless it comes from example_of().
  NDArray examples() const { return NDArray(header_->examples); }

  /// An open trace is told first. It may compute the elements, or refuse.
  template <class T = std::byte>
  T* data() const {
    return reinterpret_cast<T*>(bytes());
  }
  Buffer* buffer() const { return header_->buffer.get(); }
  kernels::StridedView strided() const { return {data(), dtype(), shape(), strides()}; }

  /// A new value over the same buffer, `offset` elements further on. No tape sees this: ops use
  /// apply_view(). A view that repeats elements is read-only, as are views of a read-only view.
  NDArray view(const Shape& shape, const Dims& strides, int64_t offset = 0) const;
  NDArray alias() const { return view(shape(), strides()); }

  Header& header() const { return *header_; }
  /// Gives this reference away, for a handle that Ref::adopt() takes back.
  Header* leak() { return header_.leak(); }

 private:
  std::byte* bytes() const;

  Ref<Header> header_;
};

using Arrays = std::vector<NDArray>;

/// Arrays borrowed for a call: a braced list, or a vector.
class ArraySpan : public std::span<const NDArray> {
 public:
  ArraySpan(std::initializer_list<NDArray> arrays) : span(arrays.begin(), arrays.size()) {}
  ArraySpan(const Arrays& arrays) : span(arrays) {}
  ArraySpan(const NDArray* arrays, size_t count) : span(arrays, count) {}
};

/// Whether they have the same dtype, shape and strides.
bool is_laid_out_as(const NDArray& a, const NDArray& b);

inline uint64_t bytes_of(const NDArray& x) {
  return static_cast<uint64_t>(x.size()) * size_of(x.dtype());
}

/// "float32 [2, 3]" or "a list of arrays", for messages.
std::string describe(const NDArray& x);

}  // namespace nd
