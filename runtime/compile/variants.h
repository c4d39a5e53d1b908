#pragma once

#include <array>
#include <atomic>
#include <cstddef>

#include "runtime/compile/driver.h"
#include "runtime/compile/forms.h"
#include "runtime/compile/growing_list.h"

namespace lanewise::runtime {

/// The short sizes that a variant fixes. Each general variant has its own list of them, which gives a key its meaning.
struct FixedSizes {
  const Compiled* general = nullptr;
  ShortSizes::Key key = 0;

  bool operator==(const FixedSizes&) const = default;
};

/// What a call needs of the code that runs it.
struct VariantKey {
  Forms arrays;
  bool interruptible = false;
  FixedSizes sizes;
  const std::uint64_t* frame = nullptr;  // For the guards on sizes. Without it, their usual answers hold.
  bool suits_all_sizes = false;
};

/// The compiled variants of one kernel, in a hash table that takes no lock.
class Variants {
 public:
  [[gnu::always_inline]] const Compiled* find(const VariantKey& key) const {
    const auto suits = [&](const Entry& entry) __attribute__((always_inline)) { return entry.suits(key); };
    const Entry* found = buckets_[bucket_of(key)].find(suits);
    return found != nullptr ? &found->compiled : nullptr;
  }
  /// Gives the one that another thread has added meanwhile, if there is one.
  const Compiled& add(const VariantKey& key, Compiled compiled);

  std::size_t count_of_layouts() const { return count_of_layouts_; }
  std::size_t count_of_sizes() const { return count_of_sizes_; }

 private:
  static constexpr int kBucketBits = 4;

  struct Entry {
    KeptForms arrays;
    bool interruptible;
    FixedSizes sizes;
    bool suits_all_sizes;
    Compiled compiled;

    [[gnu::always_inline]] bool suits(const VariantKey& key) const {
      return sizes == key.sizes && interruptible == key.interruptible && suits_all_sizes == key.suits_all_sizes &&
             arrays.match(key.arrays) && compiled.guards.hold(key.frame);
    }
  };

  static std::size_t bucket_of(const VariantKey& key) {
    constexpr std::uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
    return (key.arrays.hash() + key.sizes.key) * kGoldenRatio >> (64 - kBucketBits);
  }

  std::array<GrowingList<Entry>, 1 << kBucketBits> buckets_;
  std::atomic<std::size_t> count_of_layouts_ = 0;
  std::atomic<std::size_t> count_of_sizes_ = 0;
};

}  // namespace lanewise::runtime
