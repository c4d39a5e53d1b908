#include "opt/threads/independence.h"

#include "analysis/dependences.h"
#include "analysis/recurrences.h"
#include "opt/copier.h"

namespace lanewise::opt::threads {
namespace {

using analysis::Analyses;
using analysis::Dependence;
using ir::Op;

constexpr std::size_t kMostLoops = 64;
constexpr std::size_t kMostPhis = 32;
constexpr int kDeepest = 4;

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
    if (function_[analyses_.loops[id].header].hints.is_independent) return Order::Free;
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

  /// A float product does not, even under `fast`: one chunk could underflow to 0 while another holds an infinity. A
  /// strict float sum does if each iteration adds one term, since those can then be added in order afterwards.
  bool suits_chunks(const analysis::Reduction& reduction, LoopId loop) const {
    if (reduction.op == Op::FMul) return false;
    const ir::Inst& fold = function_[reduction.folds[0]];
    const bool adds_one_term =
        reduction.folds.size() == 1 && fold.op != Op::Fma && analyses_.loops.innermost(fold.block) == loop;
    return !reduction.needs_fast || adds_one_term;
  }

  bool classify_phis(IndependentLoop& loop) const {
    const ir::Values phis = phis_of(function_, analyses_.loops[loop.id].header);
    if (phis.size() > kMostPhis) return false;
    std::optional<analysis::Recurrences> recurrences;
    for (ValueId phi : phis) {
      if (const ValueId step = step_of(phi, loop.id); step != ValueId::none) {
        loop.counters.push_back({phi, step});
        continue;
      }
      if (!recurrences) recurrences.emplace(analyses_, loop.id);
      const std::optional<analysis::Reduction> reduction = recurrences->reduction(phi);
      if (!reduction || !suits_chunks(*reduction, loop.id)) return false;
      loop.reductions.push_back({phi, function_[phi].type, reduction->op});
      loop.is_ordered |= reduction->needs_fast;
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

}  // namespace lanewise::opt::threads
