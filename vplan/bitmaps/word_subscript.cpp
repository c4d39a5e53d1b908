#include "vplan/bitmaps/word_subscript.h"

#include <bit>

#include "analysis/quotients.h"

namespace lanewise::vplan {

using ir::Op;
using ir::ValueId;

namespace {

constexpr int kShiftOfBytes = 3;
constexpr int kShiftOfLongestWords = 6;
constexpr int kLongestShift = 12;

/// By how many bits an instruction shifts a value that is not negative to the right; 0 if it does something else.
int right_shift_of(const ir::Function& function, const ir::Inst& inst) {
  const auto divisor = static_cast<std::uint64_t>(analysis::constant_divisor(function, inst));
  return std::has_single_bit(divisor) ? std::countr_zero(divisor) : 0;
}

}  // namespace

std::optional<WordSubscript> as_word_subscript(const analysis::Analyses& analyses, const analysis::Shapes& shapes,
                                               analysis::LoopId loop, ValueId subscript) {
  const ir::Function& function = analyses.function;
  if (function[subscript].type != ir::kI64 || !shapes[subscript].is_varying()) return std::nullopt;
  ir::Values offsets;
  while (function[subscript].op == Op::Add) {
    const ir::Inst& sum = function[subscript];
    const int fixed = analyses.evolution.is_invariant(sum.args[0], loop) ? 0 : 1;
    if (!analyses.evolution.is_invariant(sum.args[fixed], loop)) return std::nullopt;
    offsets.push_back(sum.args[fixed]);
    subscript = sum.args[1 - fixed];
  }
  if (ir::is_extension(function[subscript].op)) subscript = function[subscript].args[0];

  const int shift = right_shift_of(function, function[subscript]);
  if (shift == 0 || shift > kLongestShift) return std::nullopt;
  const ValueId position = function[subscript].args[0];
  if (!shapes[position].affine || shapes[position].stride != 1) return std::nullopt;
  // Other quotients, such as the parent in a heap, often start below 0.
  const bool may_be_bitmap = shift >= kShiftOfBytes && shift <= kShiftOfLongestWords;
  if (!may_be_bitmap && analyses.ranges[position].low < 0) return std::nullopt;
  return WordSubscript{position, shift, offsets};
}

bool check_bitmap_in_advance(const SourceLoop& source, ValueId condition, RuntimeChecks& checks) {
  const ir::Inst& test = source.function[condition];
  if (test.op != Op::ULt || !source.is_invariant(test.args[1])) return false;
  const auto word = as_word_subscript(source.analyses, source.shapes, source.id, test.args[0]);
  if (!word) return false;
  checks.add(check::WordInBounds{test.args[0], test.args[1], word->position, word->shift});
  return true;
}

ir::SmallVector<check::WordInBounds> checks_for_bitmap(const SourceLoop& source, ValueId access) {
  const ir::Function& function = source.function;
  const ir::Inst& last = function[function[access].args[1]];
  if (last.op != Op::Subscript || function.constant(last.args[2]) != 1) return {};
  const auto is_invariant = [&](ValueId value) { return source.is_invariant(value); };
  if (!std::ranges::all_of(std::array{function[access].args[0], last.args[0], last.args[3]}, is_invariant)) return {};
  const auto word = as_word_subscript(source.analyses, source.shapes, source.id, last.args[1]);
  if (!word || function[access].array == ir::ArrayId::none) return {};
  if (function.info->arrays[function[access].array].element.bits() != 1 << word->shift) return {};

  ir::SmallVector<check::WordInBounds> checks{{last.args[1], last.args[3], word->position, word->shift}};
  ValueId row = last.args[0];
  for (; function[row].op == Op::Subscript; row = function[row].args[0]) {
    checks.push_back({function[row].args[1], function[row].args[3]});
  }
  if (function.constant(row) != 0) return {};
  return checks;
}

}  // namespace lanewise::vplan
