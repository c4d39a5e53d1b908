#include "vplan/execute/write_kernel.h"

#include <map>

#include "vplan/execute/entry.h"
#include "vplan/execute/execute.h"
#include "vplan/scalar/writer.h"
#include "vplan/slp/writer.h"

namespace lanewise::vplan {
namespace {

using analysis::LoopId;
using ir::ValueId;

class KernelWriter : public ScalarWriter {
 public:
  KernelWriter(const analysis::Analyses& analyses, const Choices& choices, ir::Builder& builder)
      : ScalarWriter(analyses, builder), choices_(choices), out_(builder, Lowering(builder, choices.rules())) {
    for (LoopId loop : analyses.loops.all().ids()) {
      if (!choices[loop].packs.empty()) pack_writers_.try_emplace(loop, choices[loop].packs, out_, copy_of_);
    }
  }

 private:
  void copy_loop(LoopId loop, ir::Values initial) override {
    const Choice& choice = choices_[loop];
    if (!choice.is_vectorized) {
      if (choice.scalar.unrolling.factor > 1) initial = write_unrolled(loop, choice.scalar.unrolling, initial);
      Copier::copy_loop(loop, initial);
      if (!choice.packs.empty()) unpack_at_exit(loop);
      return;
    }
    const auto run_vectors = [&](const ir::Values& from) {
      return enter_vectors(choice.candidate->body, builder_, from, [&](const ir::Values& entering) {
        return execute(choice.plan(), *choice.source, out_, entering, copy_of_, [&] { return entering; });
      });
    };
    if (choice.plan().skeleton.scalar_iterations_first > 0) {
      run_scalars_first(choice.plan().skeleton, loop, initial, run_vectors);
      return;
    }
    switch (choice.plan().skeleton.remainder) {
      case Remainder::None: copy_iteration(loop, run_vectors(initial), Test::Leave); break;
      case Remainder::Instead: {
        const auto run_scalar = [&] {
          return run_cold_scalars(loop, initial, *choice.plan().skeleton.exact_iterations);
        };
        const ir::Values last = execute(choice.plan(), *choice.source, out_, initial, copy_of_, run_scalar);
        if (builder_.reachable()) copy_iteration(loop, last, Test::Leave);
        break;
      }
      case Remainder::Once: Copier::copy_loop(loop, run_vectors(initial)); break;
      case Remainder::Between: {
        const ir::Values phis = open_loop(loop, initial);
        close_loop(phis, copy_iteration(loop, run_vectors(phis)));
        break;
      }
    }
  }

  /// Later code then needs no lanes to be extracted in each iteration.
  void unpack_at_exit(LoopId loop) {
    const std::optional<ir::BlockId> exit = opt::dedicated_exit(analyses_, loop);
    if (!exit) return;
    const ir::Values exit_phis = meet(*exit);
    for (ValueId phi : phis_of(source_, analyses_.loops[loop].header)) {
      if (builder_.reachable()) set_copy(phi, pack_writers_.at(loop).phi_at_exit(phi));
    }
    go_to(*exit, exit_phis);
  }

  const Hammock* hammock_at(ir::BlockId head) const override {
    const LoopId loop = analyses_.loops.innermost(head);
    if (loop == LoopId::none) return nullptr;
    const std::vector<Hammock>& flattened = choices_[loop].scalar.flattened;
    const auto found = std::ranges::find(flattened, head, &Hammock::head);
    return found == flattened.end() ? nullptr : &*found;
  }

  /// One scalar loop runs both the iterations before the vector code and those after it:
  ///
  ///     loop:
  ///       vector code, except in the first round
  ///       scalar iterations: a few in the first round, and later one or all the rest
  void run_scalars_first(const Skeleton& skeleton, LoopId loop, const ir::Values& initial,
                         const RunVectors& run_vectors) {
    constexpr std::int64_t kNoLimit = -1;
    const ir::Values phis = open_loop(loop, initial);
    const ValueId is_first = builder_.loop_phi(builder_.boolean(true));
    const ValueId iterations = builder_.loop_phi(builder_.i64(skeleton.scalar_iterations_first));
    ir::Join scalar(builder_);
    scalar.arrive_if(is_first, phis);
    scalar.arrive(run_vectors(phis));
    const ir::Values next = run_iterations(loop, scalar.start(), iterations, Test::Copy);
    builder_.set_next(is_first, builder_.boolean(false));
    builder_.set_next(iterations, builder_.i64(skeleton.remainder == Remainder::Between ? 1 : kNoLimit));
    close_loop(phis, next);
  }

  ir::Values run_cold_scalars(LoopId loop, const ir::Values& initial, std::int64_t iterations) {
    if (!builder_.reachable()) return initial;
    const ir::BlockId cold = builder_.new_block(/*cold=*/true);
    builder_.jump(cold);
    builder_.start(cold);
    return run_iterations(loop, initial, builder_.i64(iterations), Test::Stay);
  }

  PackWriter* packs_around(ValueId value) {
    const auto found = pack_writers_.find(analyses_.loops.innermost(source_[value].block));
    return found == pack_writers_.end() ? nullptr : &found->second;
  }

  ValueId phi_input(ValueId phi, ValueId input, std::size_t side) override {
    PackWriter* packs = packs_around(phi);
    const ValueId packed = packs == nullptr ? ValueId::none : packs->phi_input(phi, side);
    return packed == ValueId::none ? mapped(input) : packed;
  }

  ValueId phi_output(ValueId phi, ValueId copy) override {
    PackWriter* packs = packs_around(phi);
    return packs == nullptr ? copy : packs->phi_output(phi, copy);
  }

  ValueId translate(ValueId value) override {
    PackWriter* packs = packs_around(value);
    if (const auto packed = packs == nullptr ? std::nullopt : packs->visit(value)) return *packed;
    if (is_settled(value)) return builder_.boolean(true);
    const ir::Inst& inst = source_[value];
    if (const LoopId loop = analyses_.loops.innermost(inst.block); loop != LoopId::none) {
      const std::vector<Regrouped>& runs = choices_[loop].scalar.runs;
      const auto member = std::ranges::find(runs, value, &Regrouped::value);
      if (member != runs.end()) return run_writer_.write(out_, runs, member - runs.begin(), with_mapped_args(value));
    }
    if (!ir::is_division(inst.op)) return out_.emit(with_mask(value));
    return out_.emit(with_mapped_args(value), analyses_.ranges[inst.args[0]], analyses_.ranges[inst.args[1]]);
  }

  const Choices& choices_;
  Emitter out_;
  RunWriter run_writer_;
  const std::function<ValueId(ValueId)> copy_of_ = [this](ValueId value) { return mapped(value); };
  std::map<LoopId, PackWriter> pack_writers_;
};

}  // namespace

ir::Function write_kernel(const analysis::Analyses& analyses, const Choices& choices) {
  ir::Function code = empty_like(analyses.function);
  ir::Builder builder(code);
  KernelWriter(analyses, choices, builder).copy_function();
  ir::remove_dead_code(code);
  return code;
}

}  // namespace lanewise::vplan
