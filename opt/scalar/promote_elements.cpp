#include "opt/scalar/promote_elements.h"

#include "analysis/aliasing.h"
#include "opt/copier.h"
#include "opt/scalar/early_loads.h"

namespace lanewise::opt {
namespace {

using analysis::Element;
using ir::Op;
using ir::Values;

constexpr std::size_t kMostAccesses = 96;
constexpr std::size_t kMostPromotions = 16;

/// All the accesses of a loop to one element.
struct Promotion {
  LoopId loop;
  Values accesses;
};
using Promotions = std::vector<Promotion>;

void find_promotions(Kernel& kernel, LoopId loop, Promotions& promotions) {
  const ir::Function& function = kernel.function();
  const analysis::Analyses& analyses = kernel.analyses();
  const std::span<const ValueId> accesses = kernel.accesses().of(loop);
  if (accesses.size() > kMostAccesses) return;
  const std::size_t most = promotions.size() + kMostPromotions;
  Values seen;
  for (ValueId store : accesses) {
    const ir::Inst& inst = function[store];
    if (inst.op != Op::Store || !is_plain_access(inst) || seen.contains(store)) continue;
    if (!analyses.evolution.is_invariant(inst.args[0], loop) || !analyses.evolution.is_invariant(inst.args[1], loop)) {
      continue;
    }
    Promotion promotion{loop};
    bool is_alone = true;
    for (ValueId other : accesses) {
      const ir::Inst& access = function[other];
      if (is_plain_access(access) && access.args[0] == inst.args[0] && access.args[1] == inst.args[1]) {
        promotion.accesses.push_back(other);
      } else {
        is_alone = is_alone && !may_alias(function, Element(inst), Element(access), kernel.prover(), access.block);
      }
    }
    seen.append(promotion.accesses);
    if (is_alone && promotions.size() < most && dedicated_exit(analyses, loop)) {
      promotions.push_back(std::move(promotion));
    }
  }
}

/// Each element has two variables: its value, and whether it has been stored.
class Promoter : public Copier {
 public:
  Promoter(Kernel& kernel, ir::Builder& builder, const Promotions& promotions)
      : Copier(kernel.analyses(), builder),
        kernel_(kernel),
        promotions_(promotions),
        variable_of_(source_.insts.size(), kInMemory) {}

 private:
  static constexpr int kInMemory = -1;

  ValueId translate(ValueId value) override {
    const int variable = variable_of_[value];
    if (variable == kInMemory) return Copier::translate(value);
    if (source_[value].op == Op::Load) return variables_[variable];
    variables_[variable] = mapped(source_[value].args[2]);
    variables_[variable + 1] = builder_.boolean(true);
    return ValueId::none;
  }

  void copy_loop(LoopId loop, Values initial) override {
    const std::size_t outer_variables = variables_.size();
    Values promoted;  // One access to each element.
    for (const Promotion& promotion : std::ranges::equal_range(promotions_, loop, {}, &Promotion::loop)) {
      const ValueId first = promotion.accesses[0];
      if (variable_of_[first] != kInMemory) continue;  // An outer loop has promoted it.
      for (ValueId access : promotion.accesses) variable_of_[access] = static_cast<int>(variables_.size());
      const ir::Inst& inst = source_[first];
      const ValueId base = mapped(inst.args[0]);
      add_variable(emit_early_load(kernel_, first, loop, builder_, base, mapped(inst.args[1])), inst.spelling);
      add_variable(builder_.boolean(false), inst.spelling);
      promoted.push_back(first);
    }
    Copier::copy_loop(loop, initial);
    if (promoted.empty()) return;

    const BlockId exit = *dedicated_exit(analyses_, loop);
    const Values exit_phis = meet(exit);
    if (!builder_.reachable()) return;
    for (ValueId access : promoted) store_back(access);
    variables_.resize(outer_variables);
    go_to(exit, exit_phis);
  }

  void store_back(ValueId access) {
    const ir::Inst& like = source_[access];
    const int variable = variable_of_[access];
    const ValueId is_stored = variables_[variable + 1];
    if (builder_.function().constant(is_stored) == 0) return;
    ir::Inst store{.op = Op::Store, .array = like.array, .arg_count = 4, .spelling = like.spelling};
    store.args = {mapped(like.args[0]), mapped(like.args[1]), variables_[variable], is_stored};
    builder_.set_line(like.line);
    builder_.emit(store);
  }

  Kernel& kernel_;
  const Promotions& promotions_;  // In the order of their loops.
  ir::Table<ValueId, int> variable_of_;
};

}  // namespace

void promote_elements(Kernel& kernel) {
  Promotions promotions;
  for (LoopId loop : kernel.analyses().loops.all().ids()) find_promotions(kernel, loop, promotions);
  if (!promotions.empty()) kernel.replace(copy_with<Promoter>(kernel, promotions));
}

}  // namespace lanewise::opt
