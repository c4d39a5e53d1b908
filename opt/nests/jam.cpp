#include "opt/nests/jam.h"

#include "analysis/shapes.h"
#include "opt/copier.h"

namespace lanewise::opt {
namespace {

using ir::Op;
using ir::Values;

class Jammer {
 public:
  Jammer(const analysis::Analyses& analyses, LoopId loop, int copies, ir::Builder& builder,
         const std::function<ValueId(ValueId)>& mapped)
      : analyses_(analyses),
        function_(analyses.function),
        loop_(loop),
        shapes_(analyses, loop),
        builder_(builder),
        outside_(mapped),
        copies_(copies, ir::Table<ValueId, ValueId>(function_.insts.size(), ValueId::none)) {}

  void run(ValueId first) {
    const ir::Block& header = function_[analyses_.loops[loop_].header];
    for (std::size_t copy = 0; copy < copies_.size(); ++copy) {
      copies_[copy][header.first] = builder_.binary(Op::Add, first, static_cast<std::int64_t>(copy));
      copies_[copy][header.condition] = builder_.boolean(true);
    }
    emit_path(header.targets[0], loop_);
  }

 private:
  std::size_t count_for(ValueId value) const { return shapes_[value].is_uniform() ? 1 : copies_.size(); }

  ValueId mapped(ValueId value, std::size_t copy) {
    if (copies_[copy][value] != ValueId::none) return copies_[copy][value];
    return copies_[0][value] != ValueId::none ? copies_[0][value] : outside_(value);
  }

  Values mapped_args(ValueId value, std::size_t copy) {
    Values args;
    for (ValueId arg : function_.args(value)) args.push_back(mapped(arg, copy));
    return args;
  }

  void emit(ValueId value, std::size_t copy) {
    ir::Inst inst = function_[value];
    builder_.function().set_args(inst, mapped_args(value, copy));
    builder_.set_line(inst.line);
    copies_[copy][value] = builder_.emit(inst);
  }

  /// From `block` to the end of an iteration of `level`.
  void emit_path(BlockId block, LoopId level) {
    while (block != analyses_.loops[level].header) {
      if (analyses_.loops.innermost(block) != level) {
        emit_loop(analyses_.loops.innermost(block));
        block = function_[block].targets[1];
        continue;
      }
      for (ValueId value : function_.insts_of(block)) {
        for (std::size_t copy = 0; copy < count_for(value); ++copy) emit(value, copy);
      }
      block = function_[block].terminator == ir::Terminator::Jump ? function_[block].targets[0]
                                                                  : emit_check(function_[block]);
    }
  }

  BlockId emit_check(const ir::Block& block) {
    const int failing = function_[block.targets[0]].terminator == ir::Terminator::Fail ? 0 : 1;
    for (std::size_t copy = 0; copy < count_for(block.condition); ++copy) {
      const ValueId condition = mapped(block.condition, copy);
      ir::Join passed(builder_);
      passed.arrive_if(failing == 1 ? condition : builder_.unary(Op::Not, condition), {}, /*rest_is_cold=*/true);
      for (ValueId value : function_.insts_of(block.targets[failing])) {
        if (function_[value].op == Op::Fail)
          builder_.fail(function_[value].imm, mapped_args(value, copy));
        else
          emit(value, copy);
      }
      passed.start();
    }
    return block.targets[1 - failing];
  }

  void emit_loop(LoopId loop) {
    const ir::Block& header = function_[analyses_.loops[loop].header];
    const Values phis = phis_of(function_, analyses_.loops[loop].header);
    builder_.begin_loop(header.source_loop);
    for (ValueId phi : phis) {
      for (std::size_t copy = 0; copy < count_for(phi); ++copy) {
        copies_[copy][phi] = builder_.loop_phi(mapped(function_[phi].args[0], copy), function_[phi].imm);
      }
    }
    emit(header.condition, 0);
    const BlockId body = builder_.new_block();
    const BlockId exit = builder_.new_block();
    builder_.branch(copies_[0][header.condition], body, exit);
    builder_.start(body);
    emit_path(header.targets[0], loop);
    for (ValueId phi : phis) {
      for (std::size_t copy = 0; copy < count_for(phi); ++copy)
        builder_.set_next(copies_[copy][phi], mapped(function_[phi].args[1], copy));
    }
    builder_.end_loop();
    builder_.start(exit);
  }

  const analysis::Analyses& analyses_;
  const ir::Function& function_;
  LoopId loop_;
  analysis::Shapes shapes_;
  ir::Builder& builder_;
  const std::function<ValueId(ValueId)>& outside_;
  std::vector<ir::Table<ValueId, ValueId>> copies_;
};

}  // namespace

void emit_jammed(const analysis::Analyses& analyses, LoopId loop, int copies, ValueId first, ir::Builder& builder,
                 const std::function<ValueId(ValueId)>& mapped) {
  Jammer(analyses, loop, copies, builder, mapped).run(first);
}

}  // namespace lanewise::opt
