#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/call/reserve.h"
#include "runtime/prepared/example.h"

namespace lanewise::runtime {

/// What a prepared call can run: its examples, the variants compiled for them, and the memory that those need.
///
/// A kernel gives the same bits in every variant, so any that is right for the arguments will do. A `fast` kernel does
/// not, and runs only the very variant that an ordinary call would choose.
class Repertoire {
 public:
  /// With `scratch_bytes` of 0, it works them out.
  Repertoire(const Kernel& kernel, bool interruptible, std::size_t scratch_bytes)
      : kernel_(kernel), interruptible_(interruptible), scratch_bytes_given_(scratch_bytes) {}

  /// Throws `Error`.
  void add(const Placement& example);

  /// Null, with the `refusal`, if it has nothing for these arguments.
  const Compiled* choose(const Placement& placement, Refusal& refusal) noexcept;
  /// Whether the choice may depend on the values of integer scalars.
  bool reads_integers() const { return reads_integers_; }

  Reserve& reserve() { return reserve_; }
  /// For the error of a call that has run out of scratch memory. Empty if `scratch-limit` is to blame.
  std::string memory_hint() const;

 private:
  /// The variants for one set of forms.
  struct Code {
    KeptForms forms;
    const Compiled* general;    // Its guards hold for the example.
    ShortSizes::Key sizes = 0;  // The example's.
    const Compiled* sized = nullptr;
    const Compiled* for_all_sizes = nullptr;  // Not for a `fast` kernel.
  };
  struct Case {
    Example example;
    std::vector<Code> codes;  // The first has the example's forms.
  };

  Code compile(const Forms& forms, const std::uint64_t* frame, bool is_examples_own);
  /// Readies everything that a run of `compiled` would otherwise get on first use.
  void provide_for(const Compiled& compiled, const frontend::Variant& assumptions);
  void reserve_scratch(const frontend::Variant& assumptions);

  bool guards_hold(const Compiled& compiled, const std::uint64_t* frame);
  /// The variant that an ordinary call with the code's forms would choose, or null.
  const Compiled* usual_choice(const Code& code, const std::uint64_t* frame) noexcept;
  const Compiled* choose_if_fast(const Placement& placement) noexcept;

  const Kernel& kernel_;
  const bool interruptible_;
  const std::size_t scratch_bytes_given_;
  std::uint64_t scratch_bytes_ = 0;
  bool reads_integers_ = false;
  std::vector<Case> cases_;
  frontend::CallSizes::Results guarded_sizes_;  // It has grown to hold those of any variant here.
  Reserve reserve_;
};

}  // namespace lanewise::runtime
