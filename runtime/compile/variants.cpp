#include "runtime/compile/variants.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

namespace lanewise::runtime {

struct Variants::Entry {
  std::vector<frontend::ArrayVariant> arrays;  // What `key` refers to.
  VariantKey key;
  Compiled compiled;
  const Entry* older;
};

Variants::~Variants() {
  for (const Entry* entry = newest_; entry != nullptr;) delete std::exchange(entry, entry->older);
}

const Compiled* Variants::find(const Entry* newest, const VariantKey& key) {
  for (const Entry* entry = newest; entry != nullptr; entry = entry->older) {
    if (entry->key.interruptible == key.interruptible && std::ranges::equal(entry->key.arrays, key.arrays)) {
      return &entry->compiled;
    }
  }
  return nullptr;
}

const Compiled& Variants::add(const VariantKey& key, Compiled compiled) {
  auto entry =
      std::make_unique<Entry>(Entry{{key.arrays.begin(), key.arrays.end()}, key, std::move(compiled), newest_});
  entry->key.arrays = entry->arrays;
  do {
    if (const Compiled* rival = find(entry->older, key)) return *rival;
  } while (!newest_.compare_exchange_weak(entry->older, entry.get()));
  return entry.release()->compiled;
}

std::size_t Variants::size() const {
  std::size_t count = 0;
  for (const Entry* entry = newest_; entry != nullptr; entry = entry->older) ++count;
  return count;
}

}  // namespace lanewise::runtime
