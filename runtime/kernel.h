#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "dsl/limits.h"
#include "frontend/frame_layout.h"
#include "frontend/lower.h"
#include "runtime/compile/unit.h"
#include "runtime/compile/variants.h"
#include "runtime/signature.h"

namespace lanewise::runtime {

/// What a call checks of one argument or result, and where that goes in the frame.
struct Port {
  std::int32_t type;
  std::int32_t rank;
  std::uint16_t slot;
  std::uint16_t array;  // Its place in `Kernel::arrays`, if it is one.
  bool writable;
  bool is_vector;                    // It has one axis, and its elements are not bits.
  std::uint64_t size;                // Of an element, in bytes.
  std::uint64_t wrong_address_bits;  // The sign, and those that would misalign it.
};
static_assert(frontend::helper::kEnd + dsl::kMaxParameters * (2 + 2 * LW_MAX_RANK) <= UINT16_MAX, "for `Port::slot`");

/// A scalar parameter that a kernel is specialised for.
struct FixedScalar {
  std::size_t parameter;
  dsl::Bits bits;
};

/// A kernel, perhaps specialised, and the code that has been compiled for it so far.
class Kernel {
 public:
  Kernel(const Unit& unit, const dsl::Function& function, std::vector<frontend::KnownValue> known,
         std::shared_ptr<const dsl::Arena> tree = {});
  ~Kernel();
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;

  /// Compiles the variant that most calls will take.
  void prepare(Phases& phases) const;
  /// Null if it has not been compiled.
  [[gnu::always_inline]] const Compiled* find_variant(const VariantKey& key) const { return variants_.find(key); }
  /// Compiles on first use.
  const Compiled& variant(const VariantKey& key) const;
  /// The variant of `general` for the short sizes in a call's frame. Compiles on first use.
  const Compiled& sized_variant(const Compiled& general, const VariantKey& general_key) const;
  /// What the frontend is told of the variant for `key`, in which these short `sizes` are fixed.
  frontend::Variant assumptions_of(const VariantKey& key, std::vector<frontend::KnownValue> sizes = {}) const;
  bool has_variants() const { return variants_.count_of_layouts() != 0; }
  /// Whether so many variants exist that any new arguments should share the most general one.
  bool has_many_variants() const;

  /// Whether a call that succeeds writes all of a parameter before it reads it. Works that out on first use.
  bool overwrites(std::size_t index) const;

  /// Gives the total so far, for unfused/unfused.h.
  std::int64_t add_unfused_work(std::int64_t work) const { return unfused_work_ += work; }

  bool is_generic() const { return !function.type_variables.empty(); }
  /// Of a generic kernel. Checks it on first use.
  const lw_kernel& instance(std::span<const dsl::Type> types) const;
  /// For a formula: the kernel that counts the true elements of one of its masks.
  const Kernel& counter_of(const dsl::Expr& mask) const;

  const Unit& unit;
  const std::shared_ptr<const dsl::Arena> tree;  // Of a `function` that is not the unit's own.
  const dsl::Function& function;
  const std::vector<frontend::KnownValue> known;
  const Signature signature;
  std::vector<Port> parameters;
  std::vector<Port> results;
  std::vector<std::uint16_t> arrays;  // The indices of the parameters that are arrays, the written ones first.
  int written_arrays = 0;
  std::vector<FixedScalar> fixed_scalars;
  int externs_slot;
  int frame_slots;

 private:
  /// An instance, or the counter of a mask.
  struct Relative {
    std::vector<dsl::Type> types;
    const dsl::Expr* mask;
    std::shared_ptr<const Unit> unit;
    std::unique_ptr<const lw_kernel> kernel;
  };

  const Compiled& add_variant(const VariantKey& key, Phases& phases,
                              std::vector<frontend::KnownValue> sizes = {}) const;

  mutable Variants variants_;
  mutable GrowingList<Relative> relatives_;
  /// A bit for each of the first parameters, and the highest once they are known.
  mutable std::atomic<std::uint64_t> overwritten_ = 0;
  mutable std::atomic<std::int64_t> unfused_work_ = 0;
};

/// The instance of a generic kernel for the types of a call's values. Throws `Error`.
const lw_kernel& instance_for(const Kernel& kernel, std::span<const lw_value> args,
                              std::span<const lw_value> results = {});

/// The values of `kernel` that are known once `bindings` are added. Throws `Error`.
std::vector<frontend::KnownValue> bind(const Kernel& kernel, std::span<const lw_binding> bindings);

}  // namespace lanewise::runtime

struct lw_kernel : lanewise::runtime::Kernel {  // NOLINT(readability-identifier-naming): named by the C API
  using Kernel::Kernel;
};
