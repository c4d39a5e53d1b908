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
    const VariantKey& own = entry->key;
    if (own.sizes == key.sizes && own.interruptible == key.interruptible &&
        std::ranges::equal(own.arrays, key.arrays)) {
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

Variants::Counts Variants::counts() const {
  Counts counts;
  for (const Entry* entry = newest_; entry != nullptr; entry = entry->older) {
    ++(entry->key.sizes == 0 ? counts.of_layouts : counts.of_sizes);
  }
  return counts;
}

}  // namespace lanewise::runtime
