#include "opt/scalar/simplify_divisions.h"

#include <bit>

#include "analysis/low_bits.h"

namespace lanewise::opt {
namespace {

using ir::Op;
using ir::ValueId;

/// Says whether that changes its value where its block does not run, and so its range.
bool make_unsigned(ir::Inst& division, Kernel& kernel) {
  const analysis::Ranges& ranges = kernel.analyses().ranges;
  if ((division.op != Op::SDiv && division.op != Op::SRem) || ranges[division.args[1]].low < 0) return false;
  const bool needs_proof = ranges[division.args[0]].low < 0;
  if (needs_proof) {
    // Only a shift or a mask makes up for the wider range.
    const auto divisor = static_cast<std::uint64_t>(kernel.function().constant(division.args[1]).value_or(0));
    if (!std::has_single_bit(divisor) || !kernel.prover().not_negative(division.args[0], division.block)) return false;
  }
  division.op = division.op == Op::SDiv ? Op::UDiv : Op::URem;
  return needs_proof;
}

bool wraps_at_most_once(const ir::Inst& division, const analysis::Prover& prover) {
  if (division.op != Op::URem && division.op != Op::SRem) return false;
  return prover.not_negative(division.args[0], division.block) &&
         prover.less(division.args[0], division.args[1], /*or_equal=*/true, division.block);
}

/// For a signed division by 2^k that leaves no remainder, k. Otherwise 0.
int exact_log2(const ir::Inst& division, const analysis::Analyses& analyses) {
  const std::int64_t divisor = analyses.function.constant(division.args[1]).value_or(0);
  if (division.op != Op::SDiv || divisor < 2 || !std::has_single_bit(static_cast<std::uint64_t>(divisor))) return 0;
  const int shift = std::countr_zero(static_cast<std::uint64_t>(divisor));
  return analysis::low_bits(analyses, division.args[0], division.block).trailing_zeros() >= shift ? shift : 0;
}

ValueId add_constant(ir::Function& function, ir::Type type, std::int64_t value) {
  return function.insts.add({.op = Op::Const, .type = type, .imm = value});
}

void rewrite_as_select(ir::Function& function, ValueId remainder, ValueId previous) {
  const ir::Inst old = function[remainder];
  ir::Inst test{.op = Op::ULt, .type = ir::kBool, .line = old.line};
  function.set_args(test, function.args(old));
  const std::array args{function.insert_after(old.block, previous, test), old.args[0],
                        add_constant(function, old.type, 0)};
  function[remainder].op = Op::Select;
  function.set_args(function[remainder], args);
}

void rewrite_as_shift(ir::Function& function, ValueId quotient, int shift) {
  const ValueId count = add_constant(function, function[quotient].type, shift);
  function[quotient].op = Op::AShr;
  function[quotient].args[1] = count;
}

}  // namespace

void simplify_divisions(Kernel& kernel) {
  struct Rewrite {
    ValueId division;
    ValueId previous;  // In its block.
    int shift;         // 0 for a remainder.
  };
  // All are found before any is rewritten, since a proof may need to see an earlier division as it was.
  ir::SmallVector<Rewrite> rewrites;
  bool has_new_ranges = false;
  ir::Function& function = kernel.edit();
  for (ir::BlockId block : function.order) {
    ValueId previous = ValueId::none;
    for (ValueId value : function.insts_of(block)) {
      ir::Inst& inst = function[value];
      if (ir::is_division(inst.op)) {
        has_new_ranges |= make_unsigned(inst, kernel);
        const int shift = exact_log2(inst, kernel.analyses());
        if (shift > 0 || wraps_at_most_once(inst, kernel.prover())) rewrites.push_back({value, previous, shift});
      }
      previous = value;
    }
  }

  for (const Rewrite& rewrite : rewrites) {
    if (rewrite.shift > 0) {
      rewrite_as_shift(function, rewrite.division, rewrite.shift);
    } else {
      rewrite_as_select(function, rewrite.division, rewrite.previous);
    }
  }
  if (has_new_ranges || !rewrites.empty()) kernel.changed_values();
}

}  // namespace lanewise::opt
