#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <type_traits>

namespace lanewise::ir {

/// A vector of plain values that allocates only past `Inline` of them. Compile time is mostly short lists.
template <class T, std::uint32_t Inline = 4>
class SmallVector {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  using value_type = T;

  SmallVector() {}  // NOLINT(modernize-use-equals-default): leaves the inline storage uninitialised
  SmallVector(std::initializer_list<T> values) { append(values); }
  explicit SmallVector(std::span<const T> values) { append(values); }
  SmallVector(std::size_t count, T value) { resize(count, value); }
  SmallVector(const SmallVector& other) { append(other); }
  SmallVector(SmallVector&& other) noexcept { take(other); }
  ~SmallVector() { release(); }

  SmallVector& operator=(const SmallVector& other) {
    if (this != &other) {
      clear();
      append(other);
    }
    return *this;
  }
  SmallVector& operator=(SmallVector&& other) noexcept {
    if (this != &other) {
      release();
      take(other);
    }
    return *this;
  }

  T* data() { return data_; }
  const T* data() const { return data_; }
  T* begin() { return data_; }
  T* end() { return data_ + size_; }
  const T* begin() const { return data_; }
  const T* end() const { return data_ + size_; }
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T& operator[](std::size_t index) { return data_[index]; }
  const T& operator[](std::size_t index) const { return data_[index]; }
  T& back() { return data_[size_ - 1]; }
  const T& back() const { return data_[size_ - 1]; }
  bool contains(const T& value) const { return std::find(begin(), end(), value) != end(); }
  bool operator==(const SmallVector& other) const { return std::equal(begin(), end(), other.begin(), other.end()); }

  void push_back(T value) {
    reserve(size_ + 1);
    std::construct_at(data_ + size_++, value);
  }
  void append(std::span<const T> values) {
    reserve(size_ + values.size());
    for (const T& value : values) std::construct_at(data_ + size_++, value);
  }
  void resize(std::size_t count, T value = T{}) {
    reserve(count);
    while (size_ < count) std::construct_at(data_ + size_++, value);
    size_ = static_cast<std::uint32_t>(count);
  }
  void pop_back() { --size_; }
  void clear() { size_ = 0; }
  template <class Predicate>
  void erase_if(Predicate predicate) {
    size_ = static_cast<std::uint32_t>(std::remove_if(begin(), end(), predicate) - begin());
  }

 private:
  void reserve(std::size_t count) {
    if (count > capacity_) [[unlikely]] {
      grow(count * 2);
    }
  }
  [[gnu::noinline]] void grow(std::size_t capacity) {
    T* larger = std::allocator<T>().allocate(capacity);
    std::uninitialized_copy_n(data_, size_, larger);
    release();
    data_ = larger;
    capacity_ = static_cast<std::uint32_t>(capacity);
  }
  void release() {
    if (capacity_ > Inline) std::allocator<T>().deallocate(data_, capacity_);
  }
  void take(SmallVector& other) {
    size_ = other.size_;
    capacity_ = other.capacity_;
    if (capacity_ > Inline) {
      data_ = other.data_;
    } else {
      data_ = inline_;
      std::uninitialized_copy_n(other.inline_, std::min(size_, Inline), inline_);
    }
    other.data_ = other.inline_;
    other.size_ = 0;
    other.capacity_ = Inline;
  }

  union {
    T inline_[Inline];
  };
  T* data_ = inline_;
  std::uint32_t size_ = 0;
  std::uint32_t capacity_ = Inline;
};

}  // namespace lanewise::ir
