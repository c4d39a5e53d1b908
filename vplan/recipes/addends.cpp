#include "vplan/recipes/passes.h"

namespace lanewise::vplan {
namespace {

using ir::Op;
using Kind = Addend::Kind;

class AddendMatcher {
 public:
  AddendMatcher(const Recipes& recipes, ir::Type type, const Target& target)
      : recipes_(recipes), ranges_(recipes.analyses->ranges), type_(type), target_(target) {}

  Addend match(ValueId value) const {
    const ir::Inst& inst = recipes_[value];
    const Addend plain{Kind::Plain, value};
    if (!recipes_.varies(value)) return plain;
    if (inst.op == Op::Mul && type_ == ir::kI32) return product(value).value_or(plain);
    if (inst.op != Op::ZExt && inst.op != Op::SExt) return plain;

    const ValueId operand = inst.args[0];
    const ir::Inst& narrow = recipes_[operand];
    if (narrow.type.is_bool()) {
      // Where a mask is as wide as the sum, a masked addition is quicker than counting its bits.
      return compared_bits(operand) < type_.bits()
                 ? Addend{Kind::Count, operand, ValueId::none, inst.op == Op::ZExt ? 1 : -1}
                 : plain;
    }
    if (narrow.type == ir::kI8 && inst.op == Op::ZExt) return differences(operand);
    if (narrow.type != ir::kI16 || type_ != ir::kI32) return plain;
    const bool is_negative = ranges_[operand].low < 0;
    if (narrow.op == Op::Mul) {
      const analysis::Interval a = ranges_[narrow.args[0]];
      const analysis::Interval b = ranges_[narrow.args[1]];
      const auto [low, high] = std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
      const analysis::Interval exact{low, high};
      if (inst.op == Op::SExt ? exact.fits_signed(16) : exact.fits_unsigned(16)) return *product(operand);
    }
    return inst.op == Op::SExt || !is_negative ? Addend{Kind::Pairs, operand} : plain;
  }

 private:
  int compared_bits(ValueId condition) const {
    while (recipes_[condition].type.is_bool() && recipes_[condition].arg_count > 0 &&
           recipes_[condition].op != Op::Phi) {
      condition = recipes_[condition].args[0];
    }
    return recipes_[condition].type.bits();
  }

  Addend differences(ValueId bytes) const {
    const ir::Inst& inst = recipes_[bytes];
    if (inst.op != Op::Sub) return {Kind::Differences, bytes};
    const ir::Inst& larger = recipes_[inst.args[0]];
    const ir::Inst& smaller = recipes_[inst.args[1]];
    if (larger.op != Op::UMax || smaller.op != Op::UMin || larger.args != smaller.args)
      return {Kind::Differences, bytes};
    return {Kind::Differences, larger.args[0], larger.args[1]};
  }

  /// The value itself, or the 16-bit one that it extends.
  ValueId as_short(ValueId value) const {
    const ir::Inst& inst = recipes_[value];
    return inst.op == Op::SExt && recipes_[inst.args[0]].type == ir::kI16 ? inst.args[0] : value;
  }

  std::optional<Addend> product(ValueId value) const {
    ValueId a = recipes_[value].args[0];
    ValueId b = recipes_[value].args[1];
    if (!ranges_[a].fits_signed(16) || !ranges_[b].fits_signed(16)) return std::nullopt;
    if (recipes_[b].op == Op::ZExt) std::swap(a, b);
    const auto extends_byte = [&](ValueId factor, Op op) {
      return recipes_[factor].op == op && recipes_[recipes_[factor].args[0]].type == ir::kI8;
    };
    if (extends_byte(a, Op::ZExt) && extends_byte(b, Op::SExt) &&
        target_.supports({Op::DotBytes, ir::kI32.with_lanes(4)})) {
      return Addend{Kind::Quads, recipes_[a].args[0], recipes_[b].args[0]};
    }
    return Addend{Kind::Pairs, as_short(a), as_short(b)};
  }

  const Recipes& recipes_;
  const analysis::Ranges& ranges_;
  ir::Type type_;
  const Target& target_;
};

bool leads_to(const Recipes& recipes, ValueId value, ValueId phi, int& budget) {
  if (value == phi) return true;
  const ir::Inst& inst = recipes[value];
  if (--budget < 0 || (inst.op != Op::Add && inst.op != Op::Sub)) return false;
  return leads_to(recipes, inst.args[0], phi, budget) || leads_to(recipes, inst.args[1], phi, budget);
}

}  // namespace

std::vector<Addend> find_addends(const Recipes& recipes, const Carried& sum, const Target& target) {
  constexpr std::size_t kMostAddends = 8;
  constexpr int kSearchBudget = 32;
  const AddendMatcher matcher(recipes, recipes[sum.phi].type, target);
  std::vector<Addend> addends;
  for (ValueId link = sum.next; link != sum.phi;) {
    const ir::Inst& inst = recipes[link];
    int budget = kSearchBudget;
    if (addends.size() == kMostAddends || !recipes.is_top_level(link) || !leads_to(recipes, link, sum.phi, budget))
      return {};
    budget = kSearchBudget;
    const int side = leads_to(recipes, inst.args[0], sum.phi, budget) ? 0 : 1;
    addends.push_back(matcher.match(inst.args[1 - side]));
    if (inst.op == Op::Sub) addends.back().weight *= -1;
    link = inst.args[side];
  }
  const bool all_plain = std::ranges::all_of(addends, [](const Addend& addend) { return addend.kind == Kind::Plain; });
  return all_plain ? std::vector<Addend>{} : addends;
}

}  // namespace lanewise::vplan
