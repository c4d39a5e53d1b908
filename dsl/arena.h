#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <memory_resource>
#include <span>
#include <string_view>
#include <type_traits>

#include "dsl/limits.h"

namespace lanewise::dsl {

/// Memory for the nodes of one program, freed all at once.
class Arena {
 public:
  /// Thrown past `kMaxTreeBytes`.
  struct Full {};

  template <class T>
  T* allocate(std::size_t count) {
    static_assert(std::is_trivially_destructible_v<T>);
    used_ += count * sizeof(T);  // NOLINT(bugprone-sizeof-expression): T may be a pointer
    if (used_ > kMaxTreeBytes) throw Full{};
    return std::pmr::polymorphic_allocator<T>(&resource_).allocate(count);
  }
  template <class T>
  T* make(const T& value) {
    return std::construct_at(allocate<T>(1), value);
  }
  template <class T>
  std::span<T> copy(std::span<const T> values) {
    T* data = allocate<T>(values.size());
    std::uninitialized_copy(values.begin(), values.end(), data);
    return {data, values.size()};
  }
  template <class T>
  std::span<T> list(std::initializer_list<T> values) {
    return copy<T>(values);
  }
  std::string_view copy(std::string_view text) { return {copy<char>(text).data(), text.size()}; }

  std::pmr::memory_resource* resource() { return &resource_; }

 private:
  static constexpr std::size_t kFirstBlockBytes = 16384;

  std::pmr::monotonic_buffer_resource resource_{kFirstBlockBytes};
  std::size_t used_ = 0;
};

/// Builds a list of unknown length in an arena.
template <class T>
class ArenaList {
 public:
  explicit ArenaList(Arena& arena) : arena_(arena) {}

  void push_back(const T& value) {
    if (size_ == capacity_) grow();
    std::construct_at(data_ + size_++, value);
  }
  std::size_t size() const { return size_; }
  std::span<T> span() const { return {data_, size_}; }

 private:
  [[gnu::noinline]] void grow() {
    capacity_ = std::max(2U, 2 * capacity_);
    T* larger = arena_.allocate<T>(capacity_);
    std::uninitialized_copy_n(data_, size_, larger);
    data_ = larger;
  }

  Arena& arena_;
  T* data_ = nullptr;
  std::uint32_t size_ = 0;
  std::uint32_t capacity_ = 0;
};

}  // namespace lanewise::dsl
