#include "opt/scalar/reload_windows.h"

#include "opt/scalar/alike.h"
#include "opt/scalar/editor.h"
#include "opt/scalar/element_groups.h"

namespace lanewise::opt {
namespace {

using analysis::LoopId;
using analysis::Polynomial;
using ir::BlockId;
using ir::Op;
using ir::ValueId;

constexpr int kLongestWindow = 8;
constexpr int kDeepestWindowIndex = 8;

/// `phi` is what `newest`, a load or a conversion of one, was `lag` iterations ago.
struct Lagging {
  ValueId phi;
  ValueId newest;
  int lag;
};

class WindowReloader {
 public:
  WindowReloader(Kernel& kernel, Editor& editor, LoopId loop)
      : analyses_(kernel.analyses()),
        function_(kernel.function()),
        editor_(editor),
        id_(loop),
        loop_(analyses_.loops[loop]) {}

  void run() {
    for (ValueId phi : phis_of(function_, loop_.header)) {
      const std::optional<Lagging> lagging = read_lagging(phi, kLongestWindow);
      if (lagging) reload(*lagging);
    }
  }

 private:
  static bool is_conversion(const ir::Inst& inst) { return ir::info(inst.op).signature == ir::Signature::Conversion; }

  std::optional<Lagging> read_lagging(ValueId phi, int depth) {
    const ValueId next = function_[phi].args[1];
    Lagging lagging{phi, next, 1};
    if (analyses_.evolution.carrier(next) == id_) {
      const std::optional<Lagging> newer = depth > 0 ? read_lagging(next, depth - 1) : std::nullopt;
      if (!newer) return std::nullopt;
      lagging = {phi, newer->newest, newer->lag + 1};
    }
    return starts_in_window(function_[phi].args[0], lagging.newest, lagging.lag) ? std::optional(lagging)
                                                                                 : std::nullopt;
  }

  /// Whether `first` is what `newest` would have been `lag` iterations before the first.
  bool starts_in_window(ValueId first, ValueId newest, int lag) {
    const ir::Inst& early = function_[first];
    const ir::Inst& late = function_[newest];
    if (!is_same_operation(early, late) || analyses_.evolution.is_invariant(newest, id_)) return false;
    if (is_conversion(late)) return starts_in_window(early.args[0], late.args[0], lag);
    if (late.op != Op::Load || !is_plain_access(late) || early.args[0] != late.args[0]) return false;
    guard_ = analyses_.evolution.guard(id_);
    if (!guard_ || function_[guard_->counter].type != ir::kI64 || is_ever_written(function_, late.array)) return false;

    if (!is_of_counter(late.args[1], kDeepestWindowIndex)) return false;
    ValueId ours = early.args[1];
    ValueId theirs = late.args[1];
    for (; function_[theirs].op == Op::Subscript; ours = function_[ours].args[0], theirs = function_[theirs].args[0]) {
      const ir::Inst& link = function_[theirs];
      if (!is_same_operation(function_[ours], link)) return false;
      if (!analyses_.evolution.is_invariant(link.args[2], id_) || !analyses_.evolution.is_invariant(link.args[3], id_))
        return false;
      const std::optional<Polynomial> before = before_the_loop(link.args[1], lag);
      if (before != analyses_.evolution.polynomial(function_[ours].args[1])) return false;
    }
    return ours == theirs;
  }

  /// Nothing unless the subscript is linear in the counter.
  std::optional<Polynomial> before_the_loop(ValueId subscript, int lag) const {
    const Polynomial counter = Polynomial::atom(guard_->counter);
    Polynomial value = analyses_.evolution.polynomial(subscript);
    const std::int64_t slope = value.coefficient_of(counter.terms[0].factors);
    value = value - Polynomial{}.add(counter, slope);
    if (!analyses_.evolution.is_invariant(value, id_)) return std::nullopt;
    value.add(analyses_.evolution.polynomial(guard_->start).add(Polynomial{guard_->step}, -lag), slope);
    return value.wrapped ? std::nullopt : std::optional(value);
  }

  /// Computes `value` for an earlier value of the counter.
  ValueId at_counter(ValueId value, ValueId counter) {
    if (value == guard_->counter) return counter;
    if (analyses_.evolution.is_invariant(value, id_)) return value;
    ir::Inst inst = function_[value];
    for (int k = 0; k < inst.arg_count; ++k) inst.args[k] = at_counter(inst.args[k], counter);
    return editor_.emit(inst);
  }

  bool is_of_counter(ValueId value, int depth) const {
    if (value == guard_->counter || analyses_.evolution.is_invariant(value, id_)) return true;
    const ir::Inst& inst = function_[value];
    const auto holds = [&](ValueId arg) { return is_of_counter(arg, depth - 1); };
    return depth > 0 && ir::has(inst.op, ir::kLanewise) && std::ranges::all_of(function_.args(inst), holds);
  }

  /// The code after the loop goes on reading the phi.
  void reload(const Lagging& lagging) {
    const auto targets = function_[loop_.header].targets;
    const BlockId body = targets[analyses_.loops.contains(id_, targets[0]) ? 0 : 1];
    if (body == loop_.header) return;
    editor_.move_to_start(body);
    const ValueId steps =
        editor_.binary(Op::Mul, editor_.constant(ir::kI64, guard_->step), editor_.constant(ir::kI64, lagging.lag));
    const ValueId value = at_counter(lagging.newest, editor_.binary(Op::Sub, guard_->counter, steps));
    ir::Function& function = editor_.function();
    for (BlockId block : std::span(loop_.blocks).subspan(1)) {
      for (ValueId user : function.insts_of(block))
        std::ranges::replace(function.mutable_args(user), lagging.phi, value);
    }
  }

  const analysis::Analyses& analyses_;
  const ir::Function& function_;
  Editor& editor_;
  LoopId id_;
  const analysis::Loop& loop_;
  std::optional<analysis::Guard> guard_;
};

}  // namespace

void reload_windows(Kernel& kernel) {
  constexpr std::size_t kLargestFunction = 20'000;  // Each window takes a walk of it.
  if (kernel.function().insts.size() > kLargestFunction) return;
  const analysis::Loops& loops = kernel.analyses().loops;
  Editor editor(kernel);
  for (LoopId loop : loops.all().ids()) {
    if (loops[loop].children.empty()) WindowReloader(kernel, editor, loop).run();
  }
  editor.finish();
}

}  // namespace lanewise::opt
