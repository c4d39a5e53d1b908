#include "runtime/compile/variants.h"

#include <utility>

namespace lanewise::runtime {

const Compiled& Variants::add(const VariantKey& key, Compiled compiled) {
  Entry entry{KeptForms(key.arrays), key.interruptible, key.sizes, key.suits_all_sizes, std::move(compiled)};
  bool has_rival = false;
  const Entry& kept =
      buckets_[bucket_of(key)].add(std::move(entry), [&](const Entry& rival) { return has_rival = rival.suits(key); });
  if (!has_rival) ++(key.sizes.key == 0 ? count_of_layouts_ : count_of_sizes_);
  return kept.compiled;
}

}  // namespace lanewise::runtime
