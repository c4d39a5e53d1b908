#include "opt/scalar/forward_stores.h"

#include "analysis/aliasing.h"
#include "opt/scalar/early_loads.h"
#include "opt/scalar/promote_elements.h"

namespace lanewise::opt {
namespace {

using analysis::Element;
using analysis::LoopId;
using ir::Op;
using ir::ValueId;
using ir::Values;

constexpr std::size_t kMostToForward = 96;
constexpr int kLongestDistance = 3;
constexpr int kDeepestIndex = 8;

/// `load` reads what the element of `source`, an access that always runs, held after `distance` iterations earlier.
struct Forwarding {
  LoopId loop;
  ValueId load;
  ValueId source;
  int distance;
  bool is_last_store;  // No store to the element comes after `source`, which is one.
};

class Forwarder {
 public:
  explicit Forwarder(Kernel& kernel)
      : analyses_(kernel.analyses()), function_(kernel.function()), accesses_(kernel.accesses()), editor_(kernel) {}

  /// Says whether it left a load at the end of an iteration.
  bool run() {
    bool has_reloaded = false;
    for (LoopId loop : analyses_.loops.all().ids()) {
      if (accesses_.of(loop).size() > kMostToForward) continue;
      for (ValueId access : accesses_.of(loop)) {
        const std::optional<Forwarding> forwarding = find_forwarding(access, loop);
        if (!forwarding) continue;
        add_queue(*forwarding);
        has_reloaded |= !forwarding->is_last_store;
      }
    }
    editor_.finish();
    return has_reloaded;
  }

 private:
  std::optional<std::int64_t> lag_of(const ir::Inst& load, ValueId other) const {
    const ir::Inst& access = function_[other];
    if (!is_plain_access(access) || access.args[0] != load.args[0]) return std::nullopt;
    return access.args[1] == load.args[1] ? 0 : offset_between(function_, Element(load), Element(access));
  }

  std::optional<Forwarding> find_forwarding(ValueId load, LoopId loop) const {
    const ir::Inst& read = function_[load];
    const ir::ArrayId storage = accesses_.storage_of(load);
    if (read.op != Op::Load || !is_plain_access(read) || !accesses_.writes(loop, storage)) return std::nullopt;
    if (analyses_.loops.innermost(read.block) != loop) return std::nullopt;
    if (!analyses_.evolution.is_invariant(read.args[0], loop)) return std::nullopt;

    ir::SmallVector<std::int64_t> lags;
    for (ValueId other : accesses_.of(loop)) {
      if (!ir::has(function_[other].op, ir::kWrites) || accesses_.storage_of(other) != storage) continue;
      const std::optional<std::int64_t> lag = lag_of(read, other);
      if (!lag || (lag == 0 && other < load)) return std::nullopt;
      if (lag != 0) lags.push_back(*lag);
    }
    const std::int64_t stride = lags.empty() ? 0 : constant_stride(analyses_, read.args[1], loop).value_or(0);
    if (stride == 0 || stride < -INT32_MAX || stride > INT32_MAX) return std::nullopt;

    // The nearest store is the last to write the element.
    for (int distance = 1; distance <= kLongestDistance; ++distance) {
      if (!lags.contains(distance * stride)) continue;
      const bool can_start = is_of_inductions(read.args[1], loop, kDeepestIndex);
      return can_start ? with_source({.loop = loop, .load = load, .distance = distance}, distance * stride)
                       : std::nullopt;
    }
    return std::nullopt;
  }

  std::optional<Forwarding> with_source(Forwarding forwarding, std::int64_t lag) const {
    forwarding.source = ValueId::none;
    for (ValueId other : accesses_.of(forwarding.loop)) {
      if (lag_of(function_[forwarding.load], other) != lag) continue;
      const bool is_store = function_[other].op == Op::Store;
      const bool always_runs = analyses_.always_runs(function_[other].block, forwarding.loop);
      if (is_store) forwarding.is_last_store = always_runs;
      if (always_runs && (is_store || forwarding.source == ValueId::none)) forwarding.source = other;
    }
    return forwarding.source != ValueId::none ? std::optional(forwarding) : std::nullopt;
  }

  void add_queue(const Forwarding& forwarding) {
    const analysis::Loop& loop = analyses_.loops[forwarding.loop];
    const ir::Inst load = function_[forwarding.load];
    // The first iterations read what the loop has not stored.
    Values queue;
    editor_.move_to_end(loop.preheader);
    for (int k = 0; k < forwarding.distance; ++k) {
      const ValueId initial = emit_early_load(editor_, forwarding.load, in_iteration(load.args[1], forwarding.loop, k));
      queue.push_back(editor_.loop_phi(loop.header, initial, load.spelling, load.line));
    }
    const ir::Inst source = function_[forwarding.source];
    editor_.move_to_end(loop.latch);
    queue.push_back(forwarding.is_last_store
                        ? source.args[2]
                        : emit_early_load(editor_, forwarding.source, source.args[1], /*is_in_bounds=*/true));
    for (int k = 0; k < forwarding.distance; ++k) editor_.set_next(queue[k], queue[k + 1]);
    editor_.replace(forwarding.load, queue[0]);
  }

  bool is_of_inductions(ValueId value, LoopId loop, int depth) const {
    if (analyses_.evolution.is_invariant(value, loop)) return true;
    if (const auto induction = analyses_.evolution.induction(value))
      return analyses_.evolution.carrier(value) == loop && induction->step.terms.empty();
    const auto holds = [&](ValueId arg) { return is_of_inductions(arg, loop, depth - 1); };
    return depth > 0 && ir::has(function_[value].op, ir::kPure) && std::ranges::all_of(function_.args(value), holds);
  }

  /// The value that an expression of inductions has in iteration `k`.
  ValueId in_iteration(ValueId value, LoopId loop, int k) {
    if (analyses_.evolution.is_invariant(value, loop)) return value;
    ir::Inst inst = function_[value];
    if (const auto induction = analyses_.evolution.induction(value)) {
      const ValueId step = editor_.constant(inst.type, induction->step.constant);
      return editor_.binary(Op::Add, induction->start, editor_.binary(Op::Mul, step, editor_.constant(inst.type, k)));
    }
    for (int arg = 0; arg < inst.arg_count; ++arg) inst.args[arg] = in_iteration(inst.args[arg], loop, k);
    return editor_.emit(inst);
  }

  const analysis::Analyses& analyses_;
  const ir::Function& function_;
  const LoopAccesses& accesses_;
  Editor editor_;
};

}  // namespace

void forward_stores(Kernel& kernel) {
  if (Forwarder(kernel).run()) promote_elements(kernel);
}

}  // namespace lanewise::opt
