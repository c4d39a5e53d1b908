#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <string_view>

namespace lanewise::differential {

/// SplitMix64. Unlike the standard distributions, it gives the same numbers with every library.
class Random {
 public:
  /// Each `name` has a stream of its own, so removing one parameter leaves the data of the others as it was.
  explicit Random(std::uint64_t seed, std::string_view name = "") : state_(seed) {
    state_ = bits();
    for (char letter : name) state_ = bits() + static_cast<unsigned char>(letter);
  }

  std::uint64_t bits() {
    std::uint64_t mixed = state_ += 0x9E3779B97F4A7C15;
    mixed = (mixed ^ (mixed >> 30)) * 0xBF58476D1CE4E5B9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94D049BB133111EB;
    return mixed ^ (mixed >> 31);
  }
  /// Both ends are included.
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(bits() % static_cast<std::uint64_t>(high - low + 1));
  }
  bool percent(int chance) { return between(0, 99) < chance; }

  template <class List>
  auto pick(const List& list) {
    return std::begin(list)[bits() % std::size(list)];
  }
  template <class Item>
  Item pick(std::initializer_list<Item> list) {
    return pick<std::initializer_list<Item>>(list);
  }

 private:
  std::uint64_t state_;
};

}  // namespace lanewise::differential
