#include "runtime/compile/variants.h"

#include <algorithm>
#include <utility>

namespace lanewise::runtime {

bool Variants::Entry::suits(const VariantKey& key) const {
  return sizes == key.sizes && interruptible == key.interruptible && suits_all_sizes == key.suits_all_sizes &&
         std::ranges::equal(arrays, key.arrays) && compiled.guards.hold(key.frame);
}

const Compiled* Variants::find(const VariantKey& key) const {
  const Entry* found = entries_.find([&](const Entry& entry) { return entry.suits(key); });
  return found != nullptr ? &found->compiled : nullptr;
}

const Compiled& Variants::add(const VariantKey& key, Compiled compiled) {
  Entry entry{
      {key.arrays.begin(), key.arrays.end()}, key.interruptible, key.sizes, key.suits_all_sizes, std::move(compiled)};
  return entries_.add(std::move(entry), [&](const Entry& rival) { return rival.suits(key); }).compiled;
}

Variants::Counts Variants::counts() const {
  Counts counts;
  entries_.for_each([&](const Entry& entry) { ++(entry.sizes == 0 ? counts.of_layouts : counts.of_sizes); });
  return counts;
}

}  // namespace lanewise::runtime
