#include "analysis/nests/access_test.h"

#include "analysis/aliasing.h"
#include "analysis/nests/constraints.h"

namespace lanewise::analysis {
namespace {

using ir::ValueId;

/// With these, equal subscripts that wrap would have to be more iterations apart than any loop runs.
constexpr std::int64_t kLargestStride = 1 << 10;
constexpr std::int64_t kLargestStep = 1 << 10;
constexpr std::int64_t kLargestOffset = 1 << 30;

/// Stands for a counter in the iteration of the second access.
ValueId primed(ValueId counter) { return static_cast<ValueId>(ir::index_of(counter) | 1U << 30); }

/// A subscript that is `row * width + column`.
struct Flattened {
  ValueId width = ValueId::none;
  Polynomial row;
  Polynomial column;
};

class AccessTest {
 public:
  AccessTest(Nest& nest, NestAccess first, NestAccess second, std::span<const LoopPair> levels, int& solutions_left)
      : nest_(nest), first_(first), second_(second), levels_(levels), solutions_left_(solutions_left) {}

  std::vector<DirectionVector> run() {
    const ir::Inst& a = nest_.function[first_.value];
    const Aliasing found = aliasing(nest_.function, Element(a), Element(nest_.function[second_.value]));
    if (found.kind == Aliasing::Kind::Never) return {};
    // Scratch memory belongs to the iteration that declares it.
    for (std::size_t level = 0; level < levels_.size(); ++level) {
      const auto [loop, other] = levels_[level];
      if (loop == other && nest_[a.args[0]].around.contains(loop)) directions_[level] = Direction::at(0);
    }
    for (const auto [x, y] : found.subscripts) {
      if (!test_dimension(x, y)) return {};
    }
    if (coupled_.empty()) return {directions_};
    refine(all_that_is_known(), 0);
    return std::move(found_);
  }

 private:
  /// Says whether the two subscripts may be equal.
  bool test_dimension(ValueId x, ValueId y) {
    const Interval left_range = nest_.analyses.ranges[x];
    const Interval right_range = nest_.analyses.ranges[y];
    if (left_range.high < right_range.low || right_range.high < left_range.low) return false;
    const std::optional<Polynomial> left = nest_.affine(x);
    const std::optional<Polynomial> right = nest_.affine(y);
    if (!left || !right) return true;
    if (!multiplies_counter(*left) && !multiplies_counter(*right)) return equate(*left, *right);

    const std::optional<Flattened> a = unflatten(*left, first_.loops);
    const std::optional<Flattened> b = a ? unflatten(*right, second_.loops) : std::nullopt;
    if (!a || !b || a->width != b->width) return true;
    return equate(a->row, b->row) && equate(a->column, b->column);
  }

  bool multiplies_counter(const Polynomial& polynomial) const {
    return std::ranges::any_of(polynomial.terms, [&](const Term& term) {
      return !term.is_linear() && !nest_.counters_in({0, {term}}).empty();
    });
  }

  /// If the column is known to lie within its row.
  std::optional<Flattened> unflatten(const Polynomial& subscript, LoopSet loops) {
    Flattened parts;
    for (const Term& term : subscript.terms) {
      if (!multiplies_counter({0, {term}})) continue;
      parts.width = term.factors[nest_.is_parameter(term.factors[0]) ? 0 : 1];
    }
    if (parts.width == ValueId::none || !nest_.is_parameter(parts.width)) return std::nullopt;
    parts.column = *substitute(subscript, parts.width, {});
    const std::optional<Polynomial> row = substitute(subscript - parts.column, parts.width, {1});
    if (!row || multiply(*row, Polynomial::atom(parts.width)) != subscript - parts.column) return std::nullopt;
    parts.row = *row;
    if (multiplies_counter(parts.row) || multiplies_counter(parts.column) || --solutions_left_ < 0) return std::nullopt;

    Constraints domain;
    for (const int loop : loops) domain.add_not_negative(nest_.loops[loop].constraints);
    const bool is_in_row =
        domain.implies(parts.column) && domain.implies((Polynomial::atom(parts.width) - parts.column).add(-1));
    return is_in_row && nest_.make_exact(subscript) ? std::optional(parts) : std::nullopt;
  }

  Polynomial in_second(const Polynomial& polynomial) const {
    Polynomial renamed = polynomial;
    for (const int loop : nest_.counters_in(polynomial)) {
      renamed = *substitute(renamed, nest_.counter(loop), Polynomial::atom(primed(nest_.counter(loop))));
    }
    return renamed;
  }

  /// How far the second iteration is past the first.
  Polynomial distance_at(std::size_t level) const {
    return Polynomial::atom(primed(nest_.counter(levels_[level].second))) -
           Polynomial::atom(nest_.counter(levels_[level].first));
  }

  bool takes_long_steps(int loop) const { return nest_.loops[loop].guard.step > kLargestStep; }

  /// Says whether they may be equal.
  bool equate(const Polynomial& left, const Polynomial& right) {
    const Polynomial gap = left - in_second(right);
    if (gap.terms.empty()) return gap.constant == 0;
    for (std::size_t level = 0; level < levels_.size(); ++level) {
      const std::int64_t stride = gap.coefficient_of(nest_.counter(levels_[level].first));
      if (stride == 0 || !is_within(stride, kLargestStride) || !is_within(gap.constant, kLargestOffset)) continue;
      if (takes_long_steps(levels_[level].first) || takes_long_steps(levels_[level].second)) continue;
      if (!Polynomial(gap).add(distance_at(level), stride).terms.empty()) continue;
      return gap.constant % stride == 0 && settle(level, static_cast<std::int32_t>(gap.constant / stride));
    }
    if (nest_.make_exact(left) && nest_.make_exact(right)) {
      coupled_.push_back(gap);
      concerned_ |= nest_.counters_in(left) | nest_.counters_in(right);
    }
    return true;
  }

  bool settle(std::size_t level, std::int32_t distance) {
    const NestLoop& loop = nest_.loops[levels_[level].first];
    const bool has_one_start = levels_[level].first == levels_[level].second && nest_.is_parameter(loop.guard.start);
    if (has_one_start && distance % loop.guard.step != 0) return false;
    if (directions_[level].distance.value_or(distance) != distance) return false;
    directions_[level] = Direction::at(distance);
    return true;
  }

  Constraints all_that_is_known() {
    Constraints known;
    for (const Polynomial& gap : coupled_) known.add_zero(gap);
    for (std::size_t level = 0; level < levels_.size(); ++level) {
      if (const auto distance = directions_[level].distance) known.add_zero(distance_at(level).add(-*distance));
    }
    for (const int loop : first_.loops) known.add_not_negative(nest_.loops[loop].constraints);
    for (const int loop : second_.loops) {
      for (const Polynomial& constraint : nest_.loops[loop].constraints) known.add_not_negative(in_second(constraint));
    }
    for (const int loop : first_.loops | second_.loops) {
      if (!nest_.loops[loop].mentions.empty()) concerned_ |= nest_.loops[loop].mentions | LoopSet::of(loop);
    }
    return known;
  }

  /// Tries each direction of each level from this one on.
  void refine(const Constraints& known, std::size_t level) {
    if (--solutions_left_ >= 0 && !known.may_hold()) return;
    const auto is_open = [&](std::size_t k) {
      return !directions_[k].distance &&
             (concerned_.contains(levels_[k].first) || concerned_.contains(levels_[k].second));
    };
    while (level < levels_.size() && !is_open(level)) ++level;
    if (level == levels_.size() || solutions_left_ < 0) {
      found_.push_back(directions_);
      return;
    }
    for (const int sign : {1, 0, -1}) {
      Constraints narrower = known;
      if (sign == 0) {
        narrower.add_zero(distance_at(level));
      } else {
        narrower.add_not_negative(Polynomial{-1}.add(distance_at(level), sign));
      }
      directions_[level] = sign == 0 ? Direction::at(0) : Direction{sign > 0, false, sign < 0};
      refine(narrower, level + 1);
    }
    directions_[level] = {};
  }

  Nest& nest_;
  NestAccess first_;
  NestAccess second_;
  std::span<const LoopPair> levels_;
  int& solutions_left_;
  DirectionVector directions_;
  std::vector<Polynomial> coupled_;  // The differences of the subscripts that gave no distance.
  LoopSet concerned_;                // The loops of which the solver may know something.
  std::vector<DirectionVector> found_;
};

}  // namespace

std::vector<DirectionVector> test_accesses(Nest& nest, NestAccess first, NestAccess second,
                                           std::span<const LoopPair> levels, int& solutions_left) {
  return AccessTest(nest, first, second, levels, solutions_left).run();
}

}  // namespace lanewise::analysis
