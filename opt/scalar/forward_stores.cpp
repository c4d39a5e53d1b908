#include "opt/scalar/forward_stores.h"

#include "analysis/aliasing.h"
#include "opt/copier.h"
#include "opt/scalar/early_loads.h"

namespace lanewise::opt {
namespace {

using analysis::Element;
using ir::Op;
using ir::Values;

constexpr std::size_t kMostAccesses = 96;
constexpr int kLongestDistance = 3;
constexpr int kDeepestIndex = 8;

/// `load` reads what `store` wrote `distance` iterations earlier.
struct Forwarding {
  LoopId loop;
  ValueId load;
  ValueId store;
  int distance;
};
using Forwardings = std::vector<Forwarding>;

/// The one access in the loop that writes `storage`, or none.
ValueId only_write(const ir::Function& function, const LoopAccesses& accesses, LoopId loop, ir::ArrayId storage) {
  if (!accesses.writes(loop, storage)) return ValueId::none;
  Values writes;
  for (ValueId access : accesses.of(loop)) {
    if (ir::has(function[access].op, ir::kWrites) && accesses.storage_of(access) == storage) writes.push_back(access);
  }
  return writes.size() == 1 ? writes[0] : ValueId::none;
}

void find_forwardings(Kernel& kernel, LoopId loop, Forwardings& forwardings) {
  const ir::Function& function = kernel.function();
  const analysis::Analyses& analyses = kernel.analyses();
  const LoopAccesses& accesses = kernel.accesses();
  if (!analyses.loops[loop].children.empty() || accesses.of(loop).size() > kMostAccesses) return;
  for (ValueId load : accesses.of(loop)) {
    const ir::Inst& read = function[load];
    if (read.op != Op::Load || !is_plain_access(read) || !analyses.evolution.is_invariant(read.args[0], loop)) continue;
    const ValueId store = only_write(function, accesses, loop, accesses.storage_of(load));
    if (store == ValueId::none) continue;
    const ir::Inst& write = function[store];
    if (!is_plain_access(write) || write.args[0] != read.args[0] || write.args[1] == read.args[1]) continue;
    if (!analyses.always_runs(write.block, loop) || !dedicated_exit(analyses, loop)) continue;

    const auto lag = offset_between(function, Element(read), Element(write));
    const std::int64_t stride = constant_stride(analyses, write.args[1], loop).value_or(0);
    if (stride == 0 || stride < -INT32_MAX || stride > INT32_MAX) continue;
    for (int distance = 1; distance <= kLongestDistance; ++distance) {
      if (lag == distance * stride) forwardings.push_back({loop, load, store, distance});
    }
  }
}

class Forwarder : public Copier {
 public:
  Forwarder(Kernel& kernel, ir::Builder& builder, const Forwardings& forwardings)
      : Copier(kernel.analyses(), builder), kernel_(kernel), forwardings_(forwardings) {}

 private:
  /// The variables from `first` on hold what a load reads in this iteration and the next few.
  struct Queue {
    ValueId load;
    ValueId store;
    std::size_t first;
    int length;
  };

  ValueId translate(ValueId value) override {
    const auto* queue = std::ranges::find(queues_, value, &Queue::load);
    return queue == queues_.end() ? Copier::translate(value) : variables_[queue->first];
  }

  void copy_loop(LoopId loop, Values initial) override {
    for (const Forwarding& forwarding : std::ranges::equal_range(forwardings_, loop, {}, &Forwarding::loop)) {
      fill_queue(forwarding, initial);
    }
    if (queues_.empty()) {
      Copier::copy_loop(loop, initial);
      return;
    }
    const Values phis = open_loop(loop, initial);
    const Values next = copy_iteration(loop, phis);
    if (builder_.reachable()) advance_queues();
    close_loop(phis, next);
    queues_.clear();

    const BlockId exit = *dedicated_exit(analyses_, loop);
    const Values exit_phis = meet(exit);
    variables_.clear();
    go_to(exit, exit_phis);
  }

  /// The first iterations read what the loop has not stored.
  void fill_queue(const Forwarding& forwarding, const Values& initial) {
    const ir::Inst& load = source_[forwarding.load];
    Values indices;
    for (int k = 0; k < forwarding.distance; ++k) {
      indices.push_back(in_iteration(load.args[1], forwarding.loop, initial, k, kDeepestIndex));
    }
    if (indices.contains(ValueId::none)) return;
    queues_.push_back({forwarding.load, forwarding.store, variables_.size(), forwarding.distance});
    const ValueId base = mapped(load.args[0]);
    for (ValueId index : indices) {
      add_variable(emit_early_load(kernel_, forwarding.load, forwarding.loop, builder_, base, index), load.spelling);
    }
  }

  void advance_queues() {
    for (const Queue& queue : queues_) {
      ValueId* first = &variables_[queue.first];
      std::shift_left(first, first + queue.length, 1);
      first[queue.length - 1] = mapped(source_[queue.store].args[2]);
    }
  }

  /// The value that an expression of inductions has in iteration `k`, or none if it is not one.
  ValueId in_iteration(ValueId value, LoopId loop, const Values& initial, int k, int depth) {
    if (analyses_.evolution.is_invariant(value, loop)) return mapped(value);
    ir::Inst inst = source_[value];
    if (const auto induction = analyses_.evolution.induction(value); induction && induction->step.terms.empty()) {
      const Values phis = phis_of(source_, inst.block);
      const ValueId start = initial[std::ranges::find(phis, value) - phis.begin()];
      const ValueId step = builder_.constant(inst.type, induction->step.constant);
      return builder_.binary(Op::Add, start, builder_.binary(Op::Mul, step, k));
    }
    if (!ir::has(inst.op, ir::kPure) || depth == 0) return ValueId::none;
    for (int arg = 0; arg < inst.arg_count; ++arg) {
      inst.args[arg] = in_iteration(inst.args[arg], loop, initial, k, depth - 1);
      if (inst.args[arg] == ValueId::none) return ValueId::none;
    }
    return builder_.emit(inst);
  }

  Kernel& kernel_;
  const Forwardings& forwardings_;  // In the order of their loops.
  ir::SmallVector<Queue> queues_;   // Of the innermost loop that is being copied.
};

}  // namespace

void forward_stores(Kernel& kernel) {
  Forwardings forwardings;
  for (LoopId loop : kernel.analyses().loops.all().ids()) find_forwardings(kernel, loop, forwardings);
  if (!forwardings.empty()) kernel.replace(copy_with<Forwarder>(kernel, forwardings));
}

}  // namespace lanewise::opt
