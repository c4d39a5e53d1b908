#include "vplan/build/tautology.h"

#include "ir/evaluate.h"

namespace lanewise::vplan {

using ir::Op;
using ir::ValueId;

namespace {

constexpr std::size_t kMostTerms = 64;

bool is_connective(Op op) { return op == Op::And || op == Op::Or || op == Op::Not; }

/// The mask's comparisons and connectives, each after its operands.
class Formula {
 public:
  explicit Formula(const ir::Function& function) : function_(function) {}

  /// Says whether all the comparisons are of one integer.
  bool add(ValueId value) {
    if (terms_.contains(value)) return true;
    const ir::Inst& inst = function_[value];
    if (++visits_ > kMostTerms) return false;
    if (is_connective(inst.op)) {
      if (!std::ranges::all_of(function_.args(inst), [&](ValueId arg) { return add(arg); })) return false;
    } else {
      if (ir::info(inst.op).signature != ir::Signature::IntCompare) return false;
      const int side = function_.constant(inst.args[1]) ? 0 : 1;
      const std::optional<std::int64_t> limit = function_.constant(inst.args[1 - side]);
      if (!limit || (subject_ != ValueId::none && subject_ != inst.args[side])) return false;
      subject_ = inst.args[side];
      limits_.push_back(*limit);
    }
    terms_.push_back(value);
    return true;
  }

  bool always_holds() const {
    const ir::Type type = function_[subject_].type;
    // Signed and unsigned order each have a seam of their own.
    ir::SmallVector<std::int64_t, 16> points{0, ir::signed_min(type)};
    points.append(limits_);
    return std::ranges::all_of(points, [&](std::uint64_t point) {
      return holds_at(point - 1, type) && holds_at(point, type) && holds_at(point + 1, type);
    });
  }

 private:
  bool holds_at(std::uint64_t point, ir::Type type) const {
    ir::SmallVector<std::int64_t, kMostTerms> results;
    const auto value_of = [&](ValueId arg) {
      if (arg == subject_) return ir::canonical(type, static_cast<std::int64_t>(point));
      return function_.constant(arg) ? function_[arg].imm : results[std::ranges::find(terms_, arg) - terms_.begin()];
    };
    for (ValueId term : terms_) {
      const ir::Inst& inst = function_[term];
      ir::SmallVector<std::int64_t, 2> args;
      for (ValueId arg : function_.args(inst)) args.push_back(value_of(arg));
      results.push_back(ir::evaluate(inst.op, ir::kBool, is_connective(inst.op) ? ir::kBool : type, args));
    }
    return results.back() != 0;
  }

  const ir::Function& function_;
  ValueId subject_ = ValueId::none;
  ir::Values terms_;
  ir::SmallVector<std::int64_t, 16> limits_;
  std::size_t visits_ = 0;
};

}  // namespace

bool covers_all_values(const ir::Function& function, ValueId mask) {
  Formula formula(function);
  return function[mask].op == Op::Or && formula.add(mask) && formula.always_holds();
}

}  // namespace lanewise::vplan
