#pragma once

#include <atomic>
#include <cstddef>
#include <span>

#include "frontend/lower.h"
#include "runtime/compile/driver.h"

namespace lanewise::runtime {

/// What a call needs of the code that runs it.
struct VariantKey {
  std::span<const frontend::ArrayVariant> arrays;  // Empty if all are dense and none overlap.
  bool interruptible = false;
  ShortSizes::Key sizes = 0;  // In terms of the variant that is the same without them.
};

/// The compiled variants of one kernel, which stay until it is freed. It takes no lock, so a call never waits for
/// another thread's compile, and a fork at any moment is safe; threads that race for a variant may each compile it.
class Variants {
 public:
  Variants() = default;
  ~Variants();
  Variants(const Variants&) = delete;
  Variants& operator=(const Variants&) = delete;

  const Compiled* find(const VariantKey& key) const { return find(newest_.load(), key); }
  /// Gives the one that another thread has added meanwhile, if there is one.
  const Compiled& add(const VariantKey& key, Compiled compiled);

  struct Counts {
    std::size_t of_layouts = 0;
    std::size_t of_sizes = 0;
  };
  Counts counts() const;

 private:
  struct Entry;
  static const Compiled* find(const Entry* newest, const VariantKey& key);

  std::atomic<const Entry*> newest_{nullptr};
};

}  // namespace lanewise::runtime
