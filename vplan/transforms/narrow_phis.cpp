#include "vplan/transforms/narrow_phis.h"

#include "vplan/transforms/demanded_bits.h"
#include "vplan/transforms/narrow_values.h"

namespace lanewise::vplan {
namespace {

using analysis::Interval;
using ir::Op;
using ir::ValueId;
using ir::Values;

constexpr std::size_t kMostNarrowedPhis = 12;
constexpr std::size_t kLargestCycle = 48;

bool is_choice(Op op) { return op == Op::Select || op == Op::Phi || op == Op::SMin || op == Op::SMax; }

/// The operands that may become, or go into, an integer result.
std::span<const ValueId> numbers_of(const ir::Function& function, ValueId value) {
  return function.args(value).subspan(function[value].op == Op::Select ? 1 : 0);
}

/// The range of a source value, also where it is handed round the loops outside.
Interval range_through_choices(const analysis::Analyses& analyses, ValueId root) {
  std::optional<Interval> range;
  Values pending{root};
  for (std::size_t k = 0; k < pending.size(); ++k) {
    if (pending.size() > kLargestCycle) return analyses.ranges[root];
    const ValueId value = pending[k];
    if (!is_choice(analyses.function[value].op)) {
      range = hull(range.value_or(analyses.ranges[value]), analyses.ranges[value]);
      continue;
    }
    for (ValueId arg : numbers_of(analyses.function, value)) {
      if (!pending.contains(arg)) pending.push_back(arg);
    }
  }
  return range.value_or(analyses.ranges[root]);
}

class CycleFinder {
 public:
  explicit CycleFinder(const Candidate& candidate)
      : source_(candidate.source),
        function_(candidate.body.function),
        analyses_(*candidate.analyses),
        loop_(analyses_.loops[Body::kLoop]) {
    for (ir::BlockId block : loop_.blocks) {
      for (ValueId value : function_.insts_of(block)) {
        const ir::Inst& inst = function_[value];
        if (inst.op == Op::Load && !(*candidate.shapes)[value].is_uniform())
          narrowest_load_ = std::min(narrowest_load_, std::max(inst.type.bits(), 8));
        if (inst.op != Op::Result) instructions_.push_back(value);
      }
    }
  }

  std::optional<NarrowCycle> find(ValueId phi, int number) {
    if (function_[phi].type.bits() <= std::min(narrowest_load_, 32)) return std::nullopt;
    const std::optional<NarrowCycle> cycle = of_narrow_values(phi, number);
    return cycle ? cycle : of_low_bits(phi, number);
  }

 private:
  bool is_carried(ValueId value) const {
    return function_[value].op == Op::Phi && function_[value].block == loop_.header;
  }

  /// The phi, and the instructions that `is_link` accepts and that have one of these among their numbers. Empty unless
  /// the phi's next value is one of them.
  template <class IsLink>
  Values links_from(ValueId phi, IsLink is_link) const {
    Values links{phi};
    const auto is_known = [&](ValueId value) { return links.contains(value); };
    for (ValueId value : instructions_) {
      if (function_[value].type != function_[phi].type || is_carried(value) || !is_link(function_[value])) continue;
      if (std::ranges::any_of(numbers_of(function_, value), is_known)) links.push_back(value);
      if (links.size() > kLargestCycle) return {};
    }
    return links.size() > 1 && is_known(function_[phi].args[1]) ? links : Values{};
  }

  std::optional<NarrowCycle> of_narrow_values(ValueId phi, int number) const {
    const Values links = links_from(phi, [](const ir::Inst& inst) { return is_choice(inst.op); });
    if (links.empty()) return std::nullopt;
    NarrowCycle cycle{.members = links};
    std::optional<Interval> others;
    bool is_only_compared = true;
    for (ValueId value : instructions_) {
      const ir::Inst& inst = function_[value];
      const auto is_link = [&](ValueId arg) { return links.contains(arg); };
      if (value == phi || std::ranges::none_of(function_.args(inst), is_link)) continue;
      const bool compares = inst.op == Op::SLt || inst.op == Op::SLe || inst.op == Op::Eq || inst.op == Op::Ne;
      is_only_compared &= compares || is_link(value);
      if (compares) cycle.members.push_back(value);
      for (ValueId arg : compares || is_link(value) ? numbers_of(function_, value) : std::span<const ValueId>{}) {
        if (is_link(arg) || function_[arg].op == Op::Poison) continue;
        others = hull(others.value_or(analyses_.ranges[arg]), analyses_.ranges[arg]);
      }
    }
    if (!others || bits_for(*others) >= function_[phi].type.bits()) return std::nullopt;

    const Interval first = range_through_choices(source_.analyses, source_.function[source_.phis()[number]].args[0]);
    const Interval whole = hull(first, *others);
    const Interval clamped{std::max(whole.low, others->low - 1), std::min(whole.high, others->high + 1)};
    const bool is_clamped = is_only_compared && bits_for(clamped) < bits_for(whole);
    const Interval range = is_clamped ? clamped : whole;
    const int bits = std::max(bits_for(range), std::min(narrowest_load_, 32));
    cycle.phi = {number, bits, range, is_clamped};
    return bits < function_[phi].type.bits() ? std::optional(cycle) : std::nullopt;
  }

  std::optional<NarrowCycle> of_low_bits(ValueId phi, int number) {
    constexpr int kBits = 32;
    if (function_[phi].type != ir::kI64) return std::nullopt;
    const Values links = links_from(phi, [&](const ir::Inst& inst) { return keeps_low_bits(function_, inst); });
    const auto shifts_too_far = [&](ValueId link) {
      return function_[link].op == Op::Shl && *function_.constant(function_[link].args[1]) >= kBits;
    };
    if (links.empty() || std::ranges::any_of(links, shifts_too_far)) return std::nullopt;
    if (!demanded_) demanded_ = find_demanded_bits(source_.function);
    if ((*demanded_)[source_.phis()[number]] > kBits) return std::nullopt;
    return NarrowCycle{{number, kBits, Interval::of(ir::kI32), false}, links, /*drops_high_bits=*/true};
  }

  const SourceLoop& source_;
  const ir::Function& function_;
  const analysis::Analyses& analyses_;
  const analysis::Loop& loop_;
  ir::SmallVector<ValueId, 64> instructions_;
  int narrowest_load_ = 64;
  std::optional<ir::Table<ValueId, std::uint8_t>> demanded_;  // Of the source.
};

}  // namespace

std::vector<NarrowCycle> find_narrow_cycles(const Candidate& candidate) {
  const Body& body = candidate.body;
  std::vector<NarrowCycle> cycles;
  std::optional<CycleFinder> finder;
  for (int number = 0; number < std::ssize(body.phis) && body.phis.size() <= kMostNarrowedPhis; ++number) {
    const ValueId phi = body.phis[number];
    if (!body.function[phi].type.is_integer() || !(*candidate.shapes)[phi].is_varying()) continue;
    if (!finder) finder.emplace(candidate);
    std::optional<NarrowCycle> cycle = finder->find(phi, number);
    const auto overlaps = [&](const NarrowCycle& other) {
      return std::ranges::find_first_of(other.members, cycle->members) != other.members.end();
    };
    if (cycle && std::ranges::none_of(cycles, overlaps)) cycles.push_back(std::move(*cycle));
  }
  return cycles;
}

}  // namespace lanewise::vplan
