#include "opt/prepare/prepare.h"

#include "ir/verifier.h"
#include "opt/copier.h"
#include "opt/prepare/known_elements.h"
#include "opt/prepare/prove.h"
#include "opt/prepare/sinking.h"
#include "opt/prepare/unrolling.h"

namespace lanewise::opt {
namespace {

using ir::Op;
using ir::Values;

class Simplifier : public Copier {
 public:
  Simplifier(const analysis::Analyses& analyses, const analysis::Prover& prover, const LoopAccesses& accesses,
             const ir::Table<LoopId, int>& unrolling, ir::Builder& builder)
      : Copier(analyses, builder), prover_(prover), accesses_(accesses), unrolling_(unrolling), known_(builder) {}

 private:
  /// An access that reads or sets a variable in place of memory. A store also sets the next variable to true.
  struct InRegister {
    ValueId access;
    std::size_t variable;
  };

  const InRegister* in_register(ValueId access) const {
    const auto* found = std::ranges::find(in_registers_, access, &InRegister::access);
    return found == in_registers_.end() ? nullptr : found;
  }

  ValueId translate(ValueId value) override {
    const ir::Inst inst = with_mapped_args(value);
    if (wraps_at_most_once(source_[value])) {
      return builder_.select(builder_.binary(Op::ULt, inst.args[0], inst.args[1]), inst.args[0],
                             builder_.constant(inst.type, 0));
    }
    if (const int shift = exact_shift(inst); shift > 0) return builder_.binary(Op::AShr, inst.args[0], shift);
    if (inst.array == ir::ArrayId::none) return builder_.emit(inst);
    if (const InRegister* held = in_register(value)) {
      if (inst.op == Op::Load) return variables_[held->variable];
      variables_[held->variable] = inst.args[2];
      variables_[held->variable + 1] = builder_.boolean(true);
      return ValueId::none;
    }
    if (inst.op == Op::Load && is_plain_access(inst)) return load(value, inst);
    if (!ir::has(inst.op, ir::kWrites)) return builder_.emit(inst);
    const bool is_local = builder_[inst.args[0]].op == Op::Scratch;
    if (!is_local || accesses_.is_read(accesses_.storage_of(value))) store(inst);
    return ValueId::none;
  }

  /// As `(i + 1) % n` does, going round a ring.
  bool wraps_at_most_once(const ir::Inst& inst) const {
    if (inst.op != Op::URem && inst.op != Op::SRem) return false;
    return prover_.not_negative(inst.args[0], inst.block) && prover_.less(inst.args[0], inst.args[1], true, inst.block);
  }

  /// For a division by a power of two, under a test that it leaves no remainder. Otherwise 0.
  int exact_shift(const ir::Inst& inst) {
    if (inst.op != Op::SDiv) return 0;
    const std::int64_t divisor = builder_.function().constant(inst.args[1]).value_or(0);
    if (divisor < 2 || !std::has_single_bit(static_cast<std::uint64_t>(divisor))) return 0;
    const ValueId remainder = builder_.binary(Op::And, inst.args[0], divisor - 1);
    const bool is_exact = builder_.outcome(builder_.binary(Op::Eq, remainder, 0)) == true ||
                          builder_.outcome(builder_.binary(Op::Ne, remainder, 0)) == false;
    return is_exact ? std::countr_zero(static_cast<std::uint64_t>(divisor)) : 0;
  }

  void store(const ir::Inst& inst) {
    known_.overwrite(inst);
    builder_.emit(inst);
    if (is_plain_access(inst)) known_.remember(inst, inst.args[2], builder_.current());
  }

  ValueId load(ValueId source, ir::Inst inst) {
    if (const ValueId known = known_.find(inst); known != ValueId::none) return known;
    if (const ValueId constant = table_element(inst); constant != ValueId::none) return constant;

    int depth = builder_.loop_depth();
    const int lowest = std::max(builder_.loop_depth_of(inst.args[0]), builder_.loop_depth_of(inst.args[1]));
    const bool is_hot = !builder_.function()[builder_.current()].cold;
    while (is_hot && depth > lowest && !accesses_.writes(open_[depth - 1], accesses_.storage_of(source))) --depth;

    ValueId value = ValueId::none;
    if (depth == builder_.loop_depth()) {
      value = builder_.emit(inst);
    } else {
      mask_unless_in_bounds(inst, source, open_[depth]);
      value = builder_.emit_before_loop(inst, depth);
    }
    known_.remember(inst, value, builder_[value].block);
    return value;
  }

  /// An element of a constant table, at a constant index.
  ValueId table_element(const ir::Inst& load) {
    const ir::Function& function = builder_.function();
    const ir::Inst& link = function[load.args[1]];
    if (function[load.args[0]].op != Op::DataAddress || link.op != Op::Subscript) return ValueId::none;
    const std::int64_t index = function.constant(link.args[1]).value_or(-1);
    if (index < 0 || index >= function.constant(link.args[3]).value_or(0)) return ValueId::none;
    std::int64_t bits = 0;
    const int bytes = load.type.lane_bytes();
    std::copy_n(&function.data[function[load.args[0]].imm + index * bytes], bytes, reinterpret_cast<char*>(&bits));
    return builder_.constant(load.type, bits);
  }

  /// A load that moves out of `loop` leaves its check behind, so it must not touch what that check would refuse.
  void mask_unless_in_bounds(ir::Inst& load, ValueId source, LoopId loop) {
    const ValueId index = source_[source].args[1];
    const bool is_same_element = analyses_.evolution.is_invariant(index, loop);
    if (is_same_element && prover_.in_bounds(index, analyses_.loops[loop].preheader)) return;
    ValueId mask = builder_.boolean(true);
    for (ValueId chain = load.args[1]; builder_[chain].op == Op::Subscript; chain = builder_[chain].args[0]) {
      const ir::Inst link = builder_[chain];
      mask = builder_.binary(Op::And, mask, builder_.binary(Op::ULt, link.args[1], link.args[3]));
    }
    if (builder_.function().constant(mask) != 1) load.args[load.arg_count++] = mask;
  }

  void copy_loop(LoopId loop, Values initial) override {
    const std::optional<BlockId> exit = sole_exit(loop);
    if (exit && unrolling_[loop] >= 0) {
      for (int k = 0; k < unrolling_[loop] && builder_.reachable(); ++k) {
        initial = copy_iteration(loop, initial, Test::Stay);
      }
      if (builder_.reachable()) copy_iteration(loop, initial, Test::Leave);
      return;
    }
    const std::size_t outer_variables = variables_.size();
    const std::size_t outer_registers = in_registers_.size();
    ir::SmallVector<ForwardedLoad> forwarded;
    Values promoted;
    // The variables end with the loop, so it must be the only way to its exit.
    if (exit && source_[*exit].predecessors.size() == 1) {
      promoted = promote_elements(loop);
      forwarded = begin_forwarding(loop, initial);
    }
    for (ir::ArrayId storage : accesses_.written_by(loop)) known_.forget(storage);

    open_.push_back(loop);
    const Values phis = open_loop(loop, initial);
    const Values next = copy_iteration(loop, phis);
    if (builder_.reachable()) advance_forwarding(forwarded);
    close_loop(phis, next);
    open_.pop_back();

    if (in_registers_.size() > outer_registers) store_on_exit(*exit, promoted, outer_variables);
    in_registers_.resize(outer_registers);
  }

  /// Gives one access to each element that now lives in a variable.
  Values promote_elements(LoopId loop) {
    Values promoted;
    for (const PromotedElement& element : find_promotions(analyses_, prover_, accesses_, loop)) {
      if (in_register(element.accesses[0]) != nullptr) continue;
      for (ValueId access : element.accesses) in_registers_.push_back({access, variables_.size()});
      const ValueId access = element.accesses[0];
      variables_.push_back(load_before(loop, access, mapped(source_[access].args[1])));
      variables_.push_back(builder_.boolean(false));
      promoted.push_back(access);
    }
    return promoted;
  }

  ValueId load_before(LoopId loop, ValueId access, ValueId index) {
    const ir::Inst& like = source_[access];
    ir::Inst load{.op = Op::Load, .array = like.array, .arg_count = 2};
    load.type = like.op == Op::Load ? like.type : source_[like.args[2]].type;
    load.args[0] = mapped(like.args[0]);
    load.args[1] = index;
    if (const ValueId known = known_.find(load); known != ValueId::none) return known;
    mask_unless_in_bounds(load, access, loop);
    return builder_.emit(load);
  }

  void store_on_exit(BlockId exit, const Values& promoted, std::size_t outer_variables) {
    const Values values = meet(exit);
    if (!builder_.reachable()) return;
    for (ValueId access : promoted) {
      const ir::Inst& like = source_[access];
      const std::size_t variable = in_register(access)->variable;
      ir::Inst inst{.op = Op::Store, .array = like.array, .arg_count = 4};
      inst.args = {mapped(like.args[0]), mapped(like.args[1]), variables_[variable], variables_[variable + 1]};
      if (builder_[inst.args[0]].op == Op::Scratch && builder_.function().constant(inst.args[3]) == 0) continue;
      store(inst);
    }
    variables_.resize(outer_variables);
    go_to(exit, values);
  }

  /// Gives each load a queue of variables that holds what it will read in the next few iterations.
  ir::SmallVector<ForwardedLoad> begin_forwarding(LoopId loop, const Values& initial) {
    ir::SmallVector<ForwardedLoad> forwarded;
    for (const ForwardedLoad& candidate : find_forwarded_loads(analyses_, accesses_, loop)) {
      Values indices;
      for (int k = 0; k < candidate.distance; ++k) {
        indices.push_back(in_iteration(source_[candidate.load].args[1], loop, initial, k));
      }
      if (indices.contains(ValueId::none) || in_register(candidate.load) != nullptr) continue;
      in_registers_.push_back({candidate.load, variables_.size()});
      for (ValueId index : indices) variables_.push_back(load_before(loop, candidate.load, index));
      forwarded.push_back(candidate);
    }
    return forwarded;
  }

  void advance_forwarding(std::span<const ForwardedLoad> forwarded) {
    for (const ForwardedLoad& queue : forwarded) {
      ValueId* first = &variables_[in_register(queue.load)->variable];
      std::shift_left(first, first + queue.distance, 1);
      first[queue.distance - 1] = mapped(source_[queue.store].args[2]);
    }
  }

  /// The value that an expression of counters has in iteration `k`, or none if it is not one.
  ValueId in_iteration(ValueId value, LoopId loop, const Values& initial, int k, int depth = 0) {
    constexpr int kDeepest = 8;
    if (analyses_.evolution.is_invariant(value, loop)) return mapped(value);
    ir::Inst inst = source_[value];
    if (const auto induction = analyses_.evolution.induction(value); induction && induction->step.terms.empty()) {
      const Values phis = phis_of(source_, inst.block);
      const ValueId start = initial[std::ranges::find(phis, value) - phis.begin()];
      const ValueId step = builder_.constant(inst.type, induction->step.constant);
      return builder_.binary(Op::Add, start, builder_.binary(Op::Mul, step, k));
    }
    if (!ir::has(inst.op, ir::kPure) || depth == kDeepest) return ValueId::none;
    for (int arg = 0; arg < inst.arg_count; ++arg) {
      inst.args[arg] = in_iteration(inst.args[arg], loop, initial, k, depth + 1);
      if (inst.args[arg] == ValueId::none) return ValueId::none;
    }
    return builder_.emit(inst);
  }

  const analysis::Prover& prover_;
  const LoopAccesses& accesses_;
  const ir::Table<LoopId, int>& unrolling_;
  KnownElements known_;
  ir::SmallVector<LoopId> open_;
  ir::SmallVector<InRegister> in_registers_;
};

/// Says whether it unrolled a loop that lies in another, which may expose more.
bool simplify(Prepared& prepared, bool verify) {
  ir::Function source = std::move(prepared.function);
  analysis::Analyses analyses(source);
  const analysis::Prover prover(analyses);
  prove_branches(source, analyses, prover);
  const LoopAccesses accesses(analyses);
  const auto unrolling = choose_full_unrolling(analyses, accesses);
  if (verify) analyses.trip_counts.verify();

  prepared.function = empty_like(source);
  ir::Builder builder(prepared.function);
  Simplifier(analyses, prover, accesses, unrolling, builder).copy_function();
  ir::remove_dead_code(prepared.function);
  if (verify) ir::verify(prepared.function, ir::Form::Ssa);

  bool exposes_more = false;
  for (LoopId loop : analyses.loops.all().ids()) {
    if (unrolling[loop] < 0) continue;
    const std::int32_t source_loop = source[analyses.loops[loop].header].source_loop;
    if (source_loop >= 0) prepared.unrolled[source_loop] = unrolling[loop];
    exposes_more |= analyses.loops[loop].parent != LoopId::none && !accesses.written_by(loop).empty();
  }
  return exposes_more;
}

}  // namespace

Prepared prepare(ir::Function ssa, bool verify) {
  ir::remove_dead_code(ssa);
  sink_stores(ssa);
  const std::size_t source_loops = ssa.info->loops.size();
  Prepared prepared{std::move(ssa), std::vector<int>(source_loops, -1)};
  if (simplify(prepared, verify)) simplify(prepared, verify);
  return prepared;
}

}  // namespace lanewise::opt
