#include "analysis/dependences.h"

#include <numeric>

#include "analysis/aliasing.h"

namespace lanewise::analysis {

using ir::Op;
using ir::ValueId;

namespace {

constexpr std::size_t kMostPairs = 20000;
// Below these, no subscript can wrap around and come back into range, so arithmetic on them is exact.
constexpr std::int64_t kLargestStride = 1 << 14;
constexpr std::int64_t kLargestOffset = std::int64_t{1} << 56;

bool is_small(std::optional<std::int64_t> value, std::int64_t limit) {
  return value && -limit <= *value && *value <= limit;
}

bool is_unit(std::optional<std::int64_t> number) { return number == 1 || number == -1; }

class PairTest {
 public:
  PairTest(const Analyses& analyses, LoopId loop, const Shapes& shapes)
      : analyses_(analyses), function_(analyses.function), loop_(loop), shapes_(shapes) {}

  /// Nothing if the two never meet.
  std::optional<Dependence> run(ValueId first, ValueId second) const {
    const ir::Inst& a = function_[first];
    const ir::Inst& b = function_[second];
    const Aliasing found = aliasing(function_, Element(a), Element(b));
    if (found.kind == Aliasing::Kind::Never) return std::nullopt;
    Dependence result{first, second};
    if (function_[a.args[0]].op == Op::Scratch && !analyses_.evolution.is_invariant(a.args[0], loop_)) {
      result.kind = Dependence::Kind::Distance;
      return result;
    }
    if (found.kind == Aliasing::Kind::Unknown) return result;
    for (const auto [x, y] : found.subscripts) {
      if (!test_dimension(x, y, result)) return std::nullopt;
    }
    // The whole index also sees rows that differ only at run time.
    if (result.kind == Dependence::Kind::Testable && is_testable(a.args[1]) && is_testable(b.args[1])) {
      result.positions = {a.args[1], b.args[1]};
    }
    return result;
  }

 private:
  bool is_testable(ValueId position) const {
    const Shape shape = shapes_[position];
    return shape.affine && is_small(shape.stride, kLargestStride);
  }

  /// Sharpens `result` by one pair of subscripts, or says that they are never equal.
  bool test_dimension(ValueId x, ValueId y, Dependence& result) const {
    const Interval left = analyses_.ranges[x];
    const Interval right = analyses_.ranges[y];
    if (left.high < right.low || right.high < left.low) return false;
    if (!is_testable(x) || !is_testable(y)) {
      if (x == y && result.kind == Dependence::Kind::Unknown) test_same_subscript(x, result);
      return true;
    }
    const std::int64_t stride = *shapes_[x].stride;
    const std::int64_t other_stride = *shapes_[y].stride;
    const auto offset = (analyses_.evolution.polynomial(x) - analyses_.evolution.polynomial(y)).as_constant();
    if (stride != other_stride || !is_small(offset, kLargestOffset)) {
      const bool moves = stride != 0 || other_stride != 0;
      if (result.kind == Dependence::Kind::Unknown || (result.kind == Dependence::Kind::Testable && moves)) {
        result.kind = Dependence::Kind::Testable;
        result.positions = {x, y};
      }
      return !differ_modulo_strides(x, y);
    }
    if (stride == 0) return *offset == 0;
    if (*offset % stride != 0 || (result.kind == Dependence::Kind::Distance && result.distance != *offset / stride))
      return false;
    result.kind = Dependence::Kind::Distance;
    result.distance = *offset / stride;
    return true;
  }

  /// The GCD test, on the largest power of two, which wrapping cannot upset.
  bool differ_modulo_strides(ValueId x, ValueId y) const {
    const Polynomial left = analyses_.evolution.polynomial(x);
    const Polynomial right = analyses_.evolution.polynomial(y);
    std::uint64_t coefficients = 0;
    for (const Term& term : left.terms) coefficients |= term.coefficient;
    for (const Term& term : right.terms) coefficients |= term.coefficient;
    const std::uint64_t low_bits = (coefficients & -coefficients) - 1;
    return ((left.constant ^ right.constant) & low_bits) != 0;
  }

  /// A flattened subscript, `column + row * width`, where the lanes take the columns and an inner loop the rows.
  void test_same_subscript(ValueId subscript, Dependence& result) const {
    const Shape shape = shapes_[subscript];
    if (!is_unit(shape.stride)) return;
    ValueId width = ValueId::none;
    for (const Term& term : analyses_.evolution.polynomial(subscript).terms) {
      const auto is_affine = [&](ValueId factor) { return factor == ValueId::none || shapes_[factor].affine; };
      if (std::ranges::all_of(term.factors, is_affine)) continue;
      if (width != ValueId::none || term.is_linear() || term.factors[2] != ValueId::none) return;
      const int row = is_affine(term.factors[0]) ? 1 : 0;
      width = term.factors[1 - row];
      const bool cannot_wrap =
          analyses_.ranges[term.factors[row]].within({0, ir::kMaxExtent}) && is_unit(term.coefficient);
      if (!cannot_wrap || !analyses_.evolution.is_invariant(width, loop_) || function_[width].type != ir::kI64) return;
    }
    if (width == ValueId::none) return;
    result.kind = Dependence::Kind::Rows;
    result.positions[0] = width;
  }

  const Analyses& analyses_;
  const ir::Function& function_;
  LoopId loop_;
  const Shapes& shapes_;
};

}  // namespace

std::optional<std::vector<Dependence>> find_dependences(const Analyses& analyses, LoopId loop, const Shapes& shapes) {
  const ir::Function& function = analyses.function;
  struct Access {
    ValueId value;
    bool writes;
  };
  ir::SmallVector<Access, 16> accesses;
  for (ir::BlockId block : analyses.loops[loop].blocks) {
    for (ValueId value : function.insts_of(block)) {
      const ir::Inst& inst = function[value];
      if (inst.array == ir::ArrayId::none || !shapes.writes(inst.array)) continue;
      accesses.push_back({value, ir::has(inst.op, ir::kWrites)});
    }
  }
  if (accesses.size() * accesses.size() / 2 > kMostPairs) return std::nullopt;

  const PairTest test(analyses, loop, shapes);
  const bool is_independent = function[analyses.loops[loop].header].hints.is_independent;
  std::vector<Dependence> dependences;
  for (std::size_t j = 0; j < accesses.size(); ++j) {
    for (std::size_t k = 0; k <= j; ++k) {
      const Access& first = accesses[k];
      const Access& second = accesses[j];
      if (!first.writes && !second.writes) continue;
      std::optional<Dependence> dependence = test.run(first.value, second.value);
      if (!dependence) continue;
      if (is_independent && dependence->kind != Dependence::Kind::Distance)
        *dependence = {first.value, second.value, Dependence::Kind::Distance};
      dependences.push_back(*dependence);
    }
  }
  return dependences;
}

}  // namespace lanewise::analysis
