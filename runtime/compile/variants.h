#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "frontend/lower.h"
#include "runtime/compile/driver.h"
#include "runtime/compile/growing_list.h"

namespace lanewise::runtime {

/// What a call needs of the code that runs it.
struct VariantKey {
  std::span<const frontend::ArrayVariant> arrays;  // Empty if all are dense and none overlap.
  bool interruptible = false;
  ShortSizes::Key sizes = 0;             // In terms of the variant that is the same without them.
  const std::uint64_t* frame = nullptr;  // For the guards on sizes. Without it, their usual answers hold.
  bool suits_all_sizes = false;
};

/// The compiled variants of one kernel.
class Variants {
 public:
  const Compiled* find(const VariantKey& key) const;
  /// Gives the one that another thread has added meanwhile, if there is one.
  const Compiled& add(const VariantKey& key, Compiled compiled);

  struct Counts {
    std::size_t of_layouts = 0;
    std::size_t of_sizes = 0;
  };
  Counts counts() const;

 private:
  struct Entry {
    std::vector<frontend::ArrayVariant> arrays;
    bool interruptible;
    ShortSizes::Key sizes;
    bool suits_all_sizes;
    Compiled compiled;

    bool suits(const VariantKey& key) const;
  };

  GrowingList<Entry> entries_;
};

}  // namespace lanewise::runtime
