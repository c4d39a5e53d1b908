#include "opt/threads/independence.h"

#include <bit>
#include <limits>
#include <unordered_set>

#include "analysis/dependences.h"
#include "opt/copier.h"

namespace lanewise::opt::threads {
namespace {

using analysis::Analyses;
using analysis::Dependence;
using ir::Op;

constexpr std::size_t kMostLoops = 64;
constexpr std::size_t kMostPhis = 32;
constexpr int kDeepest = 4;

/// How the operation folds a term into its operand `side`, if it does so associatively. A float product does not, even
/// under `fast`: one chunk could underflow to 0 while another holds an infinity.
std::optional<Op> folding(const ir::Inst& inst, std::size_t side) {
  switch (inst.op) {
    case Op::Sub: return side == 0 ? std::optional(Op::Add) : std::nullopt;
    case Op::FSub: return side == 0 ? std::optional(Op::FAdd) : std::nullopt;
    case Op::Fma: return side == 2 && (inst.flags & ir::kFast) != 0 ? std::optional(Op::FAdd) : std::nullopt;
    case Op::FAdd: return Op::FAdd;
    // With the sides the other way round, a NaN would make the fold forget what came before it.
    case Op::FMin:
    case Op::FMax: return side == 0 ? std::optional(inst.op) : std::nullopt;
    default: return ir::has(inst.op, ir::kAssociates) ? std::optional(inst.op) : std::nullopt;
  }
}

/// Follows a header phi through the loop: every use must fold a term into it or choose between its versions.
class ReductionMatch {
 public:
  ReductionMatch(const Analyses& analyses, LoopId loop, ValueId phi)
      : analyses_(analyses), function_(analyses.function), loop_(loop), phi_(phi), versions_{phi} {}

  std::optional<Op> run() {
    const analysis::Loop& loop = analyses_.loops[loop_];
    for (BlockId block : loop.blocks) {
      for (ValueId value : function_.insts_of(block)) {
        if (!follow(value)) return std::nullopt;
      }
    }
    const bool is_closed = std::ranges::all_of(versions_, [&](ValueId value) { return takes_only_versions(value); });
    if (!is_closed || !versions_.contains(function_[phi_].args[1])) return std::nullopt;
    for (BlockId block : loop.blocks) {
      if (is_seen_from(block)) return std::nullopt;
    }
    if (strict_sums_ > 0 && (folds_ > 1 || folds_in_inner_loop_)) return std::nullopt;
    return op_;
  }

  bool is_ordered() const { return strict_sums_ > 0; }

 private:
  bool follow(ValueId value) {
    const ir::Inst& inst = function_[value];
    const std::span<const ValueId> args = function_.args(value);
    const auto is_version = [&](ValueId arg) { return versions_.contains(arg); };
    if (value == phi_ || std::ranges::none_of(args, is_version)) return true;
    if (inst.block == analyses_.loops[loop_].header) return false;
    versions_.insert(value);
    if (inst.op == Op::Phi) return true;
    if (inst.op == Op::Select) return !is_version(args[0]);

    const std::optional<Op> op = folding(inst, std::ranges::find_if(args, is_version) - args.begin());
    if (!op || (op_ && op_ != op) || std::ranges::count_if(args, is_version) != 1) return false;
    op_ = op;
    ++folds_;
    strict_sums_ += op == Op::FAdd && (inst.flags & ir::kFast) == 0 ? 1 : 0;
    folds_in_inner_loop_ |= analyses_.loops.innermost(inst.block) != loop_;
    return true;
  }

  bool takes_only_versions(ValueId value) const {
    const Op op = function_[value].op;
    if (value == phi_ || (op != Op::Phi && op != Op::Select)) return true;
    const std::span<const ValueId> choices = function_.args(value).subspan(op == Op::Select ? 1 : 0);
    return std::ranges::all_of(choices, [&](ValueId arg) { return versions_.contains(arg); });
  }

  /// By the uses that one forward walk misses: a branch, a phi's input from its latch, or a failure's message.
  bool is_seen_from(BlockId id) const {
    const ir::Block& block = function_[id];
    if (block.terminator == ir::Terminator::Branch && versions_.contains(block.condition)) return true;
    const auto reads_unnoticed = [&](ValueId value) {
      return !versions_.contains(value) &&
             std::ranges::any_of(function_.args(value), [&](ValueId arg) { return versions_.contains(arg); });
    };
    if (std::ranges::any_of(phis_of(function_, id), reads_unnoticed)) return true;
    for (BlockId target : block.successors()) {
      if (id == analyses_.loops[loop_].header || function_[target].terminator != ir::Terminator::Fail) continue;
      for (ValueId value : function_.insts_of(target)) {
        if (reads_unnoticed(value)) return true;
      }
    }
    return false;
  }

  const Analyses& analyses_;
  const ir::Function& function_;
  LoopId loop_;
  ValueId phi_;
  std::unordered_set<ValueId> versions_;
  std::optional<Op> op_;
  int folds_ = 0;
  int strict_sums_ = 0;
  bool folds_in_inner_loop_ = false;
};

class Search {
 public:
  explicit Search(const Analyses& analyses) : analyses_(analyses), function_(analyses.function) {}

  std::vector<IndependentLoop> run() {
    for (LoopId loop : analyses_.loops.all().ids()) {
      if (analyses_.loops[loop].parent == LoopId::none) visit(loop);
    }
    return std::move(found_);
  }

 private:
  enum class Order : std::uint8_t {
    Free,
    Tested,  // The vectorizer may yet find the iterations independent, by a test at run time.
    Needed,
  };

  void visit(LoopId id) {
    const analysis::Loop& loop = analyses_.loops[id];
    if (found_.size() == kMostLoops || loop.depth > kDeepest || function_[loop.header].cold) return;
    std::optional<IndependentLoop> candidate = counted(id);
    const Order order = candidate ? order_of_accesses(id) : Order::Needed;
    if (order == Order::Free && classify_phis(*candidate)) {
      found_.push_back(std::move(*candidate));
    } else if (order != Order::Tested) {
      for (LoopId child : loop.children) visit(child);
    }
  }

  /// The loop, if its header does nothing but test a counter, and only a failure can end it otherwise.
  std::optional<IndependentLoop> counted(LoopId id) const {
    const analysis::Loop& loop = analyses_.loops[id];
    const std::optional<analysis::Guard> guard = analyses_.evolution.guard(id);
    if (!guard || guard->inclusive || function_[guard->counter].type != ir::kI64) return std::nullopt;
    const ir::Block& header = function_[loop.header];
    const std::optional<analysis::TripCount>& count = analyses_.trip_counts[id];
    if (!count || !count->exact || !analyses_.loops.contains(id, header.targets[0])) return std::nullopt;
    if (!sole_exit(analyses_, id)) return std::nullopt;  // A failure follows it, which each chunk would report.
    for (BlockId block : loop.blocks) {
      for (BlockId target : function_[block].successors()) {
        if (!analyses_.loops.contains(id, target) && function_[target].predecessors.size() != 1) return std::nullopt;
      }
    }
    for (ValueId value : function_.insts_of(loop.header)) {
      if (function_[value].op != Op::Phi && value != header.condition) return std::nullopt;
    }
    return IndependentLoop{.id = id, .guard = *guard, .exit = header.targets[1]};
  }

  Order order_of_accesses(LoopId id) const {
    const analysis::Shapes shapes(analyses_, id);
    const auto dependences = analysis::find_dependences(analyses_, id, shapes);
    if (!dependences) return Order::Needed;
    const bool relies_on_no_wrap = !dependences->empty() && !shapes.assumed_not_to_wrap().empty();
    Order order = relies_on_no_wrap ? Order::Tested : Order::Free;
    for (const Dependence& dependence : *dependences) {
      const bool is_allocated_inside = !analyses_.evolution.is_invariant(function_[dependence.first].args[0], id);
      if (dependence.within_iteration() || is_allocated_inside) continue;
      if (dependence.kind != Dependence::Kind::Testable && dependence.kind != Dependence::Kind::Rows) {
        return Order::Needed;
      }
      order = Order::Tested;
    }
    return order;
  }

  bool classify_phis(IndependentLoop& loop) const {
    const ir::Values phis = phis_of(function_, analyses_.loops[loop.id].header);
    if (phis.size() > kMostPhis) return false;
    for (ValueId phi : phis) {
      if (const ValueId step = step_of(phi, loop.id); step != ValueId::none) {
        loop.counters.push_back({phi, step});
        continue;
      }
      ReductionMatch match(analyses_, loop.id, phi);
      const std::optional<Op> op = match.run();
      if (!op) return false;
      loop.reductions.push_back({phi, function_[phi].type, *op});
      loop.is_ordered |= match.is_ordered();
    }
    // A call for each iteration pays only where the iterations hold loops.
    return !loop.is_ordered || !analyses_.loops[loop.id].children.empty();
  }

  ValueId step_of(ValueId phi, LoopId loop) const {
    const ir::Inst& next = function_[function_[phi].args[1]];
    if (next.op != Op::Add || (next.args[0] != phi && next.args[1] != phi)) return ValueId::none;
    const ValueId step = next.args[next.args[0] == phi ? 1 : 0];
    return analyses_.evolution.is_invariant(step, loop) ? step : ValueId::none;
  }

  const Analyses& analyses_;
  const ir::Function& function_;
  std::vector<IndependentLoop> found_;
};

}  // namespace

std::vector<IndependentLoop> find_independent_loops(const Analyses& analyses) { return Search(analyses).run(); }

std::int64_t identity_of(const Reduction& reduction) {
  const auto bits_of = [&](double value) -> std::int64_t {
    if (reduction.type == ir::kF32) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
    return std::bit_cast<std::int64_t>(value);
  };
  switch (reduction.op) {
    case Op::Mul: return 1;
    case Op::And:
    case Op::UMin: return -1;
    case Op::SMin: return ir::signed_max(reduction.type);
    case Op::SMax: return ir::signed_min(reduction.type);
    case Op::FAdd: return bits_of(-0.0);
    case Op::FMin: return bits_of(std::numeric_limits<double>::infinity());
    case Op::FMax: return bits_of(-std::numeric_limits<double>::infinity());
    default: return 0;
  }
}

}  // namespace lanewise::opt::threads
