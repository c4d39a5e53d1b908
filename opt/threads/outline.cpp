#include "analysis/recurrences.h"
#include "opt/copier.h"
#include "opt/outer_values.h"
#include "opt/threads/iterations.h"
#include "opt/threads/sharing.h"

namespace lanewise::opt::threads {
namespace {

using ir::Op;

class Outliner : public Copier {
 public:
  Outliner(const analysis::Analyses& analyses, ir::Builder& builder, const SharedLoop& shared, const ChunkFrame& frame)
      : Copier(analyses, builder), loop_(shared.loop), frame_(frame) {}

  void run() {
    receive(outer_values_of(analyses_, loop_.id), frame_.inputs);
    const ValueId begin = builder_.argument(ir::kI64, frame_.begin, ir::kExtent);
    const ValueId end = builder_.argument(ir::kI64, frame_.end, ir::kExtent);
    for (const Reduction& reduction : loop_.reductions) {
      set_copy(reduction.phi, builder_.constant(reduction.type, analysis::identity_of(reduction.op, reduction.type)));
    }
    for (const Counter& counter : loop_.counters) {
      set_copy(counter.phi, counter_after(builder_, *this, source_, counter, begin));
      if (counter.phi == loop_.guard.counter) stop_ = counter_after(builder_, *this, source_, counter, end);
    }
    // The original bound changes nothing here, but keeps the counter's range known.
    const bool rises = loop_.guard.step > 0;
    const Op nearer = loop_.guard.is_signed ? (rises ? Op::SMin : Op::SMax) : (rises ? Op::UMin : Op::UMax);
    stop_ = builder_.binary(nearer, stop_, mapped(loop_.guard.bound));

    ir::Values initial;
    for (ValueId phi : phis_of(source_, header())) initial.push_back(mapped(phi));
    copy_loop(loop_.id, initial);
    meet(loop_.exit);
    int slot = frame_.results;
    for (const Reduction& reduction : loop_.reductions) {
      builder_.op(Op::Result, ir::kVoid, {mapped(reduction.phi)}, slot++);
    }
    builder_.finish();
  }

 private:
  BlockId header() const { return analyses_.loops[loop_.id].header; }

  ValueId translate(ValueId value) override {
    ir::Inst inst = with_mapped_args(value);
    if (value == source_[header()].condition) inst.args[source_[value].args[0] == loop_.guard.counter ? 1 : 0] = stop_;
    return builder_.emit(inst);
  }

  const IndependentLoop& loop_;
  const ChunkFrame& frame_;
  ValueId stop_ = ValueId::none;
};

}  // namespace

ir::Function outline(const SharedLoop& shared, const ChunkFrame& frame) {
  const analysis::Analyses analyses(*shared.kernel);
  ir::Function chunk = empty_like(*shared.kernel);
  ir::Builder builder(chunk);
  Outliner(analyses, builder, shared, frame).run();
  ir::remove_dead_code(chunk);
  return chunk;
}

}  // namespace lanewise::opt::threads
