#include "core/dims.h"

namespace nd {
namespace {

// WebAssembly's memory.copy calls into the engine, which costs more than copying a few words.
void copy_words(const int64_t* from, size_t count, int64_t* to) {
  const volatile int64_t* source = from;
  for (size_t i = 0; i < count; ++i) to[i] = source[i];
}

}  // namespace

Dims& Dims::operator=(const Dims& other) {
  if (this != &other) assign(other.begin(), other.end());
  return *this;
}

Dims& Dims::operator=(Dims&& other) noexcept {
  if (this != &other) {
    release();
    take(other);
  }
  return *this;
}

Dims Dims::filled(size_t count, int64_t value) {
  Dims result;
  result.reserve(count);
  for (size_t i = 0; i < count; ++i) result.push_back(value);
  return result;
}

Dims Dims::iota(size_t count) {
  Dims result;
  for (size_t i = 0; i < count; ++i) result.push_back(static_cast<int64_t>(i));
  return result;
}

void Dims::push_back(int64_t value) {
  if (size_ == capacity_) reserve(size_t{2} * capacity_);
  data_[size_++] = value;
}

void Dims::insert(size_t position, int64_t value) {
  push_back(value);
  for (size_t i = size_ - 1; i > position; --i) std::swap(data_[i], data_[i - 1]);
}

void Dims::erase(size_t position) {
  --size_;
  copy_words(data_ + position + 1, size_ - position, data_ + position);
}

bool operator==(const Dims& a, const Dims& b) noexcept {
  if (a.size_ != b.size_) return false;
  for (size_t i = 0; i < a.size_; ++i) {
    if (a[i] != b[i]) return false;
  }
  return true;
}

Dims operator+(const Dims& a, const Dims& b) {
  Dims result = a;
  for (int64_t value : b) result.push_back(value);
  return result;
}

void Dims::assign(const int64_t* first, const int64_t* last) {
  const size_t count = last - first;
  reserve(count);
  copy_words(first, count, data_);
  size_ = count;
}

void Dims::reserve(size_t capacity) {
  if (capacity <= capacity_) return;
  auto* grown = new int64_t[capacity];
  copy_words(data_, size_, grown);
  release();
  data_ = grown;
  capacity_ = capacity;
}

void Dims::take(Dims& other) noexcept {
  size_ = other.size_;
  capacity_ = other.capacity_;
  if (other.data_ == other.inline_) {
    data_ = inline_;
    copy_words(other.data_, size_, data_);
  } else {
    data_ = other.data_;
  }
  other.data_ = other.inline_;
  other.size_ = 0;
  other.capacity_ = kInline;
}

}  // namespace nd
