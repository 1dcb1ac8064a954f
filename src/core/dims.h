#pragma once

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <initializer_list>

namespace nd {

/// A list of integers (a shape, strides, axes) that needs no allocation while it is short.
class Dims {
 public:
  Dims() = default;
  [[gnu::always_inline]] Dims(std::initializer_list<int64_t> values)
      : Dims(values.size(), values.begin()) {}
  Dims(const int64_t* first, const int64_t* last) { assign(first, last); }
  Dims(const Dims& other) : Dims(other.begin(), other.end()) {}
  Dims(Dims&& other) noexcept { take(other); }
  Dims& operator=(const Dims& other);
  Dims& operator=(Dims&& other) noexcept;
  ~Dims() { release(); }

  static Dims filled(size_t count, int64_t value);
  /// 0, 1, ..., count - 1.
  static Dims iota(size_t count);

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  int64_t* begin() { return data_; }
  int64_t* end() { return data_ + size_; }
  const int64_t* begin() const { return data_; }
  const int64_t* end() const { return data_ + size_; }
  int64_t& operator[](size_t i) { return data_[inside(i)]; }
  int64_t operator[](size_t i) const { return data_[inside(i)]; }
  int64_t& back() { return data_[inside(size_ - 1)]; }
  int64_t back() const { return data_[inside(size_ - 1)]; }

  bool contains(int64_t value) const { return std::find(begin(), end(), value) != end(); }
  Dims first(size_t count) const { return {begin(), begin() + count}; }
  Dims from(size_t start) const { return {begin() + start, end()}; }

  void push_back(int64_t value);
  void insert(size_t position, int64_t value);
  void erase(size_t position);

  friend bool operator==(const Dims& a, const Dims& b) noexcept;
  /// Concatenation.
  friend Dims operator+(const Dims& a, const Dims& b);

 private:
  static constexpr size_t kInline = 6;

  Dims(size_t count, const int64_t* values) { assign(values, values + count); }

  /// Native builds check what ASan cannot see: a stray index into the inline storage.
  [[gnu::always_inline]] size_t inside(size_t i) const {
    assert(i < size_);
    return i;
  }
  void assign(const int64_t* first, const int64_t* last);
  void reserve(size_t capacity);
  void take(Dims& other) noexcept;
  void release() noexcept {
    if (data_ != inline_) delete[] data_;
  }

  int64_t* data_ = inline_;
  uint32_t size_ = 0;
  uint32_t capacity_ = kInline;
  int64_t inline_[kInline];
};

/// The values at the positions, in their order.
inline Dims pick(const Dims& values, const Dims& positions) {
  Dims picked;
  for (int64_t position : positions) picked.push_back(values[position]);
  return picked;
}

}  // namespace nd
