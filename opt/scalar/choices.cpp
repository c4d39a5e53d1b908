#include "opt/scalar/choices.h"

namespace lanewise::opt {

using ir::Op;
using ir::ValueId;

namespace {

constexpr int kMostVisits = 32;

class ChoiceFinder {
 public:
  ChoiceFinder(const analysis::Analyses& analyses, ValueId phi)
      : analyses_(analyses), function_(analyses.function), phi_(phi) {}

  Choices run() {
    const bool may_keep = is_version(function_[phi_].args[1]);
    return may_keep && visits_ <= kMostVisits ? choices_ : Choices{};
  }

 private:
  /// Whether `value` is the phi, or a link that may choose it.
  bool is_version(ValueId value) {
    if (value == phi_ || choices_.links.contains(value)) return true;
    const ir::Inst& inst = function_[value];
    const bool is_join = inst.op == Op::Phi && analyses_.evolution.carrier(value) == analysis::LoopId::none;
    if (!is_join && inst.op != Op::Select) return false;
    if (analyses_.loops.innermost(inst.block) != analyses_.evolution.carrier(phi_) || ++visits_ > kMostVisits)
      return false;

    const std::span<const ValueId> alternatives = alternatives_of(function_, value);
    ir::SmallVector<Choices::Offer> offers;
    for (std::size_t k = 0; k < alternatives.size(); ++k) {
      if (is_version(alternatives[k])) continue;
      offers.push_back({alternatives[k], is_join ? function_[inst.block].predecessors[k] : inst.block});
    }
    if (offers.size() == alternatives.size()) return false;
    choices_.offers.append(offers);
    choices_.links.push_back(value);
    return true;
  }

  const analysis::Analyses& analyses_;
  const ir::Function& function_;
  ValueId phi_;
  Choices choices_;
  int visits_ = 0;
};

}  // namespace

Choices choices_of(const analysis::Analyses& analyses, ValueId phi) { return ChoiceFinder(analyses, phi).run(); }

std::span<const ValueId> alternatives_of(const ir::Function& function, ValueId link) {
  return function.args(link).subspan(function[link].op == Op::Select ? 1 : 0);
}

}  // namespace lanewise::opt
