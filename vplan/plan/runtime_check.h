#pragma once

#include <variant>

#include "analysis/shapes.h"

/// What the vector code assumes and only a call can tell.
///
/// No check fails a call. Each is evaluated once, before the vector code, and bounds how many iterations that may run;
/// the scalar loop runs the rest. The values named here are invariant or affine ones of the scalar function.
namespace lanewise::vplan::check {

/// An exit or a bounds check is not taken while `condition` is `outcome`.
struct Holds {
  ir::ValueId condition;
  bool outcome;
  bool is_exit;
  bool operator==(const Holds&) const = default;
};

/// `value` does not wrap as an integer of so many bits.
struct Fits {
  ir::ValueId value;
  int bits;
  bool is_signed;
  bool operator==(const Fits&) const = default;
};

/// `subscript` is below `extent`. It is invariant, or names the word that holds the bit `position`, at 2^`shift` bits
/// to a word; the position then is not negative either.
struct WordInBounds {
  ir::ValueId subscript;
  ir::ValueId extent;
  ir::ValueId position = ir::ValueId::none;
  int shift = 0;
  bool operator==(const WordInBounds&) const = default;
};

/// `extent` is so small that sums of two positions in its array fit 32 bits.
struct SmallExtent {
  static constexpr std::int64_t kLargest = 1 << 29;
  ir::ValueId extent;
  bool operator==(const SmallExtent&) const = default;
};

/// Two subscripts of different strides have covered no common ground.
struct Apart {
  ir::ValueId first;
  ir::ValueId second;
  bool operator==(const Apart&) const = default;
};

/// The subscript `behind` reaches nothing that `ahead` has passed in the same step. This bounds the lanes of a step.
struct Distance {
  ir::ValueId behind;
  ir::ValueId ahead;
  bool operator==(const Distance&) const = default;
};

/// The lanes of a step stay within one row of a flattened matrix. This bounds the lanes of a step too.
struct RowWidth {
  ir::ValueId width;
  bool operator==(const RowWidth&) const = default;
};

/// The `position` of a reproducible sum starts at its first partial sum, of which there are `period`.
struct Phase {
  ir::ValueId position;
  int period;
  bool operator==(const Phase&) const = default;
};

/// An inner loop from `start` to `bound` has at most `most` iterations. With more, its own plan is quicker.
struct FewTrips {
  ir::ValueId start;
  ir::ValueId bound;
  int most;
  bool operator==(const FewTrips&) const = default;
};

}  // namespace lanewise::vplan::check

namespace lanewise::vplan {

using RuntimeCheck = std::variant<check::Holds, check::Fits, check::SmallExtent, check::Apart, check::Distance,
                                  check::RowWidth, check::Phase, check::FewTrips, check::WordInBounds>;

class RuntimeChecks {
 public:
  void add(const RuntimeCheck& check) {
    if (!contains(check)) checks_.push_back(check);
  }
  bool contains(const RuntimeCheck& check) const { return checks_.contains(check); }

  template <class Check, class Predicate>
  bool any_of(Predicate predicate) const {
    return std::ranges::any_of(checks_, [&](const RuntimeCheck& check) {
      return std::holds_alternative<Check>(check) && predicate(std::get<Check>(check));
    });
  }
  template <class Check>
  bool has() const {
    return any_of<Check>([](const Check& /*check*/) { return true; });
  }

  std::size_t size() const { return checks_.size(); }
  const RuntimeCheck* begin() const { return checks_.begin(); }
  const RuntimeCheck* end() const { return checks_.end(); }

 private:
  ir::SmallVector<RuntimeCheck, 8> checks_;
};

/// Whether a check bounds the lanes of one step, rather than the iterations of all.
inline bool bounds_step(const RuntimeCheck& check) {
  return std::holds_alternative<check::Distance>(check) || std::holds_alternative<check::RowWidth>(check);
}

/// Whether it can be told in advance for how many iterations `condition` keeps the given outcome.
bool is_predictable(const analysis::Analyses& analyses, const analysis::Shapes& shapes, analysis::LoopId loop,
                    ir::ValueId condition, bool outcome);

}  // namespace lanewise::vplan
