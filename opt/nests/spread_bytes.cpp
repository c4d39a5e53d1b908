#include "opt/nests/spread_bytes.h"

#include <map>

#include "opt/copier.h"

namespace lanewise::opt {
namespace {

using ir::kNoValue;
using ir::Op;
using ir::Values;

constexpr int kBits = 8;
constexpr std::size_t kLargestToSpread = 120;  // Instructions.

struct ByteNest {
  LoopId outer;
  LoopId inner;
  analysis::Guard bytes;    // k
  analysis::Guard bits;     // b
  ValueId byte = kNoValue;  // The inner phi that collects the bits.
  ValueId link = kNoValue;  // Puts a bit into it.
  ValueId bit = kNoValue;   // That bit before it is shifted, or none if it is always 1.
  ValueId store = kNoValue;
  bool is_high_bit_first = false;
  Values positions = {};  // The values `8 * k + b`, each perhaps plus an invariant.
  Values elements = {};   // The links of `x[k, b]`, in dense rows of eight.
};

class NestMatcher {
 public:
  NestMatcher(const analysis::Analyses& analyses, ByteNest& nest)
      : analyses_(analyses), function_(analyses.function), nest_(nest) {}

  bool run() {
    const Values phis = phis_of(function_, analyses_.loops[nest_.inner].header);
    if (phis.size() != 2 || phis_of(function_, analyses_.loops[nest_.outer].header).size() != 1) return false;
    nest_.byte = phis[phis[0] == nest_.bits.counter ? 1 : 0];
    if (!function_[nest_.byte].type.is_integer() || function_.constant(function_[nest_.byte].args[0]) != 0)
      return false;
    for (BlockId block : analyses_.loops[nest_.outer].blocks) {
      for (ValueId value : function_.insts_of(block)) values_.push_back(value);
    }
    if (values_.size() > kLargestToSpread || !runs_each_part_once() || !find_store()) return false;
    return collects_one_bit() && std::ranges::all_of(values_, [&](ValueId value) { return allows(value); }) &&
           !is_byte_read_elsewhere();
  }

 private:
  bool is_in_inner(ValueId value) const { return analyses_.loops.contains(nest_.inner, function_[value].block); }
  bool is_invariant(ValueId value) const { return analyses_.evolution.is_invariant(value, nest_.outer); }

  /// Around the inner loop there may be checks, but no other branch.
  bool runs_each_part_once() const {
    return std::ranges::all_of(analyses_.loops[nest_.outer].blocks, [&](BlockId block) {
      return analyses_.loops.contains(nest_.inner, block) || analyses_.always_runs(block, nest_.outer);
    });
  }

  /// The nest's one effect, into an array that it does not read.
  bool find_store() {
    for (ValueId value : values_) {
      if (ir::has(function_[value].op, ir::kEffect) && std::exchange(nest_.store, value) != kNoValue) return false;
    }
    if (nest_.store == kNoValue || is_in_inner(nest_.store)) return false;
    const ir::Inst& store = function_[nest_.store];
    if (store.op != Op::Store || !is_plain_access(store) || function_[store.args[2]].type != ir::kI8) return false;
    const ir::Inst& stored = function_[store.args[2]];
    const ir::Inst& link = function_[store.args[1]];
    const auto storage = [&](const ir::Inst& access) { return function_.info->arrays[access.array].storage; };
    const auto reads_bitmap = [&](ValueId value) {
      return ir::has(function_[value].op, ir::kReads) && storage(function_[value]) == storage(store);
    };
    chain_ = {nest_.byte, store.args[2]};
    return (stored.op == Op::Narrow ? stored.args[0] : store.args[2]) == nest_.byte && link.op == Op::Subscript &&
           link.args[1] == nest_.bytes.counter && is_invariant(link.args[0]) && function_.constant(link.args[2]) == 1 &&
           std::ranges::none_of(values_, reads_bitmap);
  }

  // How the byte grows.

  ValueId without_resizing(ValueId value) const {
    while (function_[value].op == Op::Narrow || function_[value].op == Op::ZExt) value = function_[value].args[0];
    return value;
  }

  bool is_one_bit(ValueId value) const { return analyses_.ranges[value].within({0, 1}); }

  /// For `bit << b`, `bit << (7 - b)` or `0x80 >> b`: whether the highest bit comes first.
  std::optional<bool> order_of(ValueId term) const {
    const ir::Inst& shift = function_[term];
    if (shift.op != Op::Shl && shift.op != Op::LShr && shift.op != Op::AShr) return std::nullopt;
    const ValueId count = without_resizing(shift.args[1]);
    if (shift.op != Op::Shl) {
      const bool is_top_bit = function_.constant(shift.args[0]) == ir::canonical(shift.type, 0x80) &&
                              (shift.op == Op::LShr || shift.type != ir::kI8);
      return is_top_bit && count == nest_.bits.counter ? std::optional(true) : std::nullopt;
    }
    if (!is_one_bit(shift.args[0])) return std::nullopt;
    if (count == nest_.bits.counter) return false;
    const ir::Inst& rest = function_[count];
    const bool counts_down =
        rest.op == Op::Sub && function_.constant(rest.args[0]) == kBits - 1 && rest.args[1] == nest_.bits.counter;
    return counts_down ? std::optional(true) : std::nullopt;
  }

  /// `byte op term`, where the term has no bit but this iteration's.
  bool adds_own_bit(ValueId link) {
    const ir::Inst& sum = function_[link];
    if (sum.op != Op::Or && sum.op != Op::Add) return false;
    chain_.push_back(link);
    for (int side = 0; side < 2; ++side) {
      const ir::Inst& earlier = function_[sum.args[side]];
      const std::optional<bool> order = sum.args[side] == nest_.byte ? order_of(sum.args[1 - side]) : std::nullopt;
      const bool shifts_in = link == function_[nest_.byte].args[1] && earlier.op == Op::Shl &&
                             earlier.args[0] == nest_.byte && function_.constant(earlier.args[1]) == 1 &&
                             is_one_bit(sum.args[1 - side]);
      if (shifts_in) chain_.push_back(sum.args[side]);
      if (!shifts_in && !order) continue;
      const ir::Inst& term = function_[sum.args[1 - side]];
      nest_.link = link;
      nest_.bit = shifts_in ? sum.args[1 - side] : term.op == Op::Shl ? term.args[0] : kNoValue;
      nest_.is_high_bit_first = shifts_in || *order;
      return true;
    }
    return false;
  }

  bool collects_one_bit() {
    const ValueId next = function_[nest_.byte].args[1];
    const ir::Inst& choice = function_[next];
    if (choice.op != Op::Phi && choice.op != Op::Select) return adds_own_bit(next);
    chain_.push_back(next);
    Values changed(function_.args(choice).subspan(choice.op == Op::Select ? 1 : 0));
    changed.erase_if([&](ValueId input) { return input == nest_.byte; });
    return changed.size() == 1 && adds_own_bit(changed[0]);
  }

  bool is_byte_read_elsewhere() const {
    const auto reads_it = [&](ValueId value) {
      if (value == nest_.store || chain_.contains(value)) return false;
      return std::ranges::any_of(function_.args(value), [&](ValueId arg) { return chain_.contains(arg); });
    };
    return std::ranges::any_of(values_, reads_it);
  }

  // What else the nest does with its counters.

  bool is_position(ValueId value) const {
    if (function_[value].op != Op::Add || function_[value].type != ir::kI64) return false;
    analysis::Polynomial rest = analyses_.evolution.polynomial(value);
    rest.add(analysis::Polynomial::atom(nest_.bytes.counter), -kBits);
    rest.add(analysis::Polynomial::atom(nest_.bits.counter), -1);
    return analyses_.evolution.is_invariant(rest, nest_.outer);
  }

  bool is_element(const ir::Inst& link) const {
    if (link.op != Op::Subscript || link.args[1] != nest_.bits.counter) return false;
    const ir::Inst& row = function_[link.args[0]];
    return row.op == Op::Subscript && row.args[1] == nest_.bytes.counter && is_invariant(row.args[0]) &&
           function_.constant(row.args[2]) == kBits && function_.constant(link.args[2]) == 1 &&
           function_.constant(link.args[3]) == kBits;
  }

  /// The rewriting is right for any value. It pays only if each load becomes contiguous or invariant.
  bool allows(ValueId value) {
    const ir::Inst& inst = function_[value];
    // In the header and after it, the inner counter also reaches 8.
    const bool is_in_body = is_in_inner(value) && inst.block != analyses_.loops[nest_.inner].header;
    if (is_in_body && is_position(value)) nest_.positions.push_back(value);
    if (is_in_body && is_element(inst)) nest_.elements.push_back(value);
    if (inst.op != Op::Load) return inst.op != Op::Scratch;
    const ir::Inst& link = function_[inst.args[1]];
    return is_invariant(inst.args[1]) || nest_.elements.contains(inst.args[1]) ||
           (link.op == Op::Subscript && is_invariant(link.args[0]) && nest_.positions.contains(link.args[1]));
  }

  const analysis::Analyses& analyses_;
  const ir::Function& function_;
  ByteNest& nest_;
  std::vector<ValueId> values_;
  Values chain_;  // The byte, and what is computed from it.
};

std::optional<ByteNest> as_byte_nest(const analysis::Analyses& analyses, LoopId inner) {
  const LoopId outer = analyses.loops[inner].parent;
  if (outer == LoopId::none || analyses.loops[outer].children.size() != 1) return std::nullopt;
  const auto bits = analyses.evolution.guard(inner);
  const ir::Function& function = analyses.function;
  if (!bits || function.constant(bits->bound) != kBits || function.constant(bits->start) != 0) return std::nullopt;
  const auto bytes = analyses.evolution.guard(outer);
  const auto counts_up = [&](const analysis::Guard& guard) {
    const auto is_small = [&](ValueId value) {
      return analyses.ranges[value].within({-ir::kMaxExtent, 2 * ir::kMaxExtent});
    };
    return guard.step == 1 && !guard.inclusive && guard.is_signed && function[guard.counter].type == ir::kI64 &&
           is_small(guard.start) && is_small(guard.bound);
  };
  if (!bytes || !counts_up(*bits) || !counts_up(*bytes) || !analyses.loops[inner].children.empty()) return std::nullopt;
  if (!sole_exit(analyses, inner) || !sole_exit(analyses, outer)) return std::nullopt;
  ByteNest nest{outer, inner, *bytes, *bits};
  return NestMatcher(analyses, nest).run() ? std::optional(nest) : std::nullopt;
}

/// Runs the outer body once for each bit, with one iteration of the inner loop that gives just its bit.
class ByteSpreader : public Copier {
 public:
  ByteSpreader(Kernel& kernel, ir::Builder& builder, const std::map<LoopId, ByteNest>& nests)
      : Copier(kernel.analyses(), builder), nests_(nests) {}

 private:
  void copy_loop(LoopId loop, Values initial) override {
    if (nest_ != nullptr) {
      copy_one_bit(initial);
    } else if (nests_.contains(loop)) {
      copy_nest(nests_.at(loop));
    } else {
      Copier::copy_loop(loop, initial);
    }
  }

  void copy_nest(const ByteNest& nest) {
    const ValueId first = mapped(nest.bytes.start);
    const ValueId bound = mapped(nest.bytes.bound);
    const ValueId end = builder_.binary(Op::Mul, bound, kBits);
    const ValueId start = builder_.binary(Op::Mul, first, kBits);
    builder_.begin_loop(source_[analyses_.loops[nest.outer].header].source_loop);
    position_ = builder_.loop_phi(start);
    const BlockId body = builder_.new_block();
    const BlockId exit = builder_.new_block();
    builder_.branch(builder_.binary(Op::SLt, position_, end), body, exit);
    nest_ = &nest;
    if (builder_.start(body)) copy_iteration(nest.outer, {builder_.binary(Op::AShr, position_, 3)}, Test::Stay);
    nest_ = nullptr;
    if (builder_.reachable()) builder_.set_next(position_, builder_.binary(Op::Add, position_, 1));
    builder_.end_loop();
    if (builder_.start(exit)) copy_iteration(nest.outer, {builder_.binary(Op::SMax, first, bound)}, Test::Leave);
  }

  void copy_one_bit(Values phis) {
    const int counter = phis_of(source_, analyses_.loops[nest_->inner].header)[0] == nest_->bits.counter ? 0 : 1;
    phis[counter] = builder_.binary(Op::And, position_, kBits - 1);
    Values next = copy_iteration(nest_->inner, phis, Test::Stay);
    if (!builder_.reachable()) return;
    next[counter] = builder_.i64(kBits);
    copy_iteration(nest_->inner, next, Test::Leave);
  }

  ValueId translate(ValueId value) override {
    if (nest_ == nullptr) return Copier::translate(value);
    if (value == nest_->store) return store_bit(with_mapped_args(value));
    if (value == nest_->link)
      return nest_->bit == kNoValue ? builder_.constant(source_[value].type, 1) : mapped(nest_->bit);
    if (nest_->positions.contains(value)) return position_plus_rest(value);
    if (!nest_->elements.contains(value)) return Copier::translate(value);
    const ir::Inst& link = source_[value];
    const ir::Inst& row = source_[link.args[0]];
    const ValueId extent = builder_.binary(Op::Mul, mapped(row.args[3]), kBits);
    return builder_.op(Op::Subscript, ir::kI64, {mapped(row.args[0]), position_, builder_.i64(1), extent},
                       row.imm + link.imm + 1);
  }

  ValueId position_plus_rest(ValueId value) {
    const analysis::Polynomial whole = analyses_.evolution.polynomial(value);
    ValueId rest = builder_.i64(whole.constant);
    for (const analysis::Term& term : whole.terms) {
      if (!analyses_.evolution.is_invariant(term.factors[0], nest_->outer)) continue;
      ValueId product = builder_.i64(term.coefficient);
      for (ValueId factor : term.factors) {
        if (factor != kNoValue) product = builder_.binary(Op::Mul, product, mapped(factor));
      }
      rest = builder_.binary(Op::Add, rest, product);
    }
    return builder_.binary(Op::Add, position_, rest);
  }

  ValueId store_bit(ir::Inst store) {
    const ValueId place = builder_.resize(ir::kI8, builder_.binary(Op::And, position_, kBits - 1), false);
    const ValueId bit = nest_->is_high_bit_first ? builder_.binary(Op::LShr, builder_.constant(ir::kI8, 0x80), place)
                                                 : builder_.binary(Op::Shl, builder_.constant(ir::kI8, 1), place);
    const ValueId own = builder_.select(builder_.binary(Op::Ne, store.args[2], 0), bit, builder_.constant(ir::kI8, 0));
    const ValueId old = builder_.access(Op::Load, ir::kI8, store.array, {store.args[0], store.args[1]});
    store.args[2] = builder_.binary(Op::Or, builder_.binary(Op::And, old, builder_.unary(Op::Not, bit)), own);
    return builder_.emit(store);
  }

  const std::map<LoopId, ByteNest>& nests_;
  const ByteNest* nest_ = nullptr;  // While it is being copied.
  ValueId position_ = kNoValue;
};

}  // namespace

void spread_bytes(Kernel& kernel) {
  const analysis::Analyses& analyses = kernel.analyses();
  std::map<LoopId, ByteNest> nests;
  for (LoopId loop : analyses.loops.all().ids()) {
    if (const std::optional<ByteNest> nest = as_byte_nest(analyses, loop)) nests.emplace(nest->outer, *nest);
  }
  for (const auto& [outer, nest] : nests) {
    const auto source_of = [&](LoopId loop) { return kernel.function()[analyses.loops[loop].header].source_loop; };
    if (source_of(outer) < 0) continue;
    kernel.history.reshaped[source_of(outer)] = {.kind = Reshaping::Kind::Collapse, .absorbed = source_of(nest.inner)};
  }
  if (!nests.empty()) kernel.replace(copy_with<ByteSpreader>(kernel, nests));
}

}  // namespace lanewise::opt
