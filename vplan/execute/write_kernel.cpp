#include "vplan/execute/write_kernel.h"

#include <map>

#include "opt/copier.h"
#include "vplan/execute/execute.h"
#include "vplan/slp/writer.h"

namespace lanewise::vplan {
namespace {

using analysis::LoopId;
using ir::ValueId;

class KernelWriter : public opt::Copier {
 public:
  KernelWriter(const analysis::Analyses& analyses, const Choices& choices, ir::Builder& builder)
      : Copier(analyses, builder), choices_(choices), out_(builder, Lowering(builder, choices.rules())) {
    for (LoopId loop : analyses.loops.all().ids()) {
      if (!choices[loop].packs.empty()) pack_writers_.try_emplace(loop, source_, choices[loop].packs, out_, copy_of_);
    }
  }

 private:
  void copy_loop(LoopId loop, ir::Values initial) override {
    const Choice& choice = choices_[loop];
    if (!choice.is_vectorized) {
      Copier::copy_loop(loop, initial);
      return;
    }
    const auto run_vectors = [&](const ir::Values& from) {
      return execute(choice.plan(), *choice.source, out_, from, copy_of_);
    };
    if (choice.plan().skeleton.scalar_iterations_first > 0) {
      run_scalars_first(choice.plan().skeleton, loop, initial, run_vectors);
      return;
    }
    switch (choice.plan().skeleton.remainder) {
      case Remainder::None: copy_iteration(loop, run_vectors(initial), Test::Leave); break;
      case Remainder::Once: Copier::copy_loop(loop, run_vectors(initial)); break;
      case Remainder::Between: {
        const ir::Values phis = open_loop(loop, initial);
        close_loop(phis, copy_iteration(loop, run_vectors(phis)));
        break;
      }
    }
  }

  /// One scalar loop runs both the iterations before the vector code and those after it.
  template <class RunVectors>
  void run_scalars_first(const Skeleton& skeleton, LoopId loop, const ir::Values& initial, RunVectors run_vectors) {
    const ir::Values phis = open_loop(loop, initial);
    const ValueId countdown = builder_.loop_phi(builder_.i64(skeleton.scalar_iterations_first));
    ir::Join scalar(builder_);
    const ir::Op is_not_yet = skeleton.remainder == Remainder::Between ? ir::Op::SLt : ir::Op::Ne;
    scalar.arrive_if(builder_.binary(is_not_yet, builder_.i64(0), countdown), phis);
    scalar.arrive(run_vectors(phis));
    const ir::Values next = copy_iteration(loop, scalar.start());
    if (builder_.reachable()) builder_.set_next(countdown, builder_.binary(ir::Op::Add, countdown, -1));
    close_loop(phis, next);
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
    if (PackWriter* packs = packs_around(value); packs != nullptr && packs->visit(value)) return ValueId::none;
    const ir::Inst& inst = source_[value];
    if (!ir::is_division(inst.op)) return out_.emit(with_mapped_args(value));
    return out_.emit(with_mapped_args(value), analyses_.ranges[inst.args[0]], analyses_.ranges[inst.args[1]]);
  }

  const Choices& choices_;
  Emitter out_;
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
