#pragma once

#include <bit>
#include <cstdint>

namespace lanewise::analysis {

/// A set of numbers below 64, which it visits in ascending order.
class IndexSet {
 public:
  constexpr IndexSet() = default;
  static constexpr IndexSet of(int index) { return IndexSet(std::uint64_t{1} << index); }
  static constexpr IndexSet below(int count) { return IndexSet((std::uint64_t{1} << count) - 1); }

  bool empty() const { return bits_ == 0; }
  int size() const { return std::popcount(bits_); }
  int first() const { return std::countr_zero(bits_); }
  int last() const { return 63 - std::countl_zero(bits_); }
  bool contains(int index) const { return (bits_ >> index & 1) != 0; }
  bool contains(IndexSet other) const { return (other - *this).empty(); }
  bool meets(IndexSet other) const { return (bits_ & other.bits_) != 0; }
  void insert(int index) { *this |= of(index); }

  IndexSet operator|(IndexSet other) const { return IndexSet(bits_ | other.bits_); }
  IndexSet operator&(IndexSet other) const { return IndexSet(bits_ & other.bits_); }
  IndexSet operator-(IndexSet other) const { return IndexSet(bits_ & ~other.bits_); }
  IndexSet& operator|=(IndexSet other) { return *this = *this | other; }
  bool operator==(const IndexSet&) const = default;

  struct Iterator {
    std::uint64_t rest;
    int operator*() const { return std::countr_zero(rest); }
    void operator++() { rest &= rest - 1; }
    bool operator==(const Iterator&) const = default;
  };
  Iterator begin() const { return {bits_}; }
  static Iterator end() { return {0}; }

  template <class Test>
  IndexSet where(Test test) const {
    IndexSet found;
    for (const int index : *this) {
      if (test(index)) found.insert(index);
    }
    return found;
  }
  template <class Test>
  bool any(Test test) const {
    return !where(test).empty();
  }

 private:
  explicit constexpr IndexSet(std::uint64_t bits) : bits_(bits) {}

  std::uint64_t bits_ = 0;
};

}  // namespace lanewise::analysis
