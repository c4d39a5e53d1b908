#pragma once

#include "vplan/bitmaps/word_subscript.h"
#include "vplan/candidate.h"

/// What an expression does with one bit of a bitmap's word, however it is spelt.
///
/// Nothing is matched. The expression is run on partly known bits, once for each place that the bit can have in its
/// word and each outcome of the conditions that it reads. If the place never matters, the results are a truth table:
///
///     word & ~(1 << i % 8) | u8(c) << i % 8         the word's bit   0 1 0 1
///                                                   c                0 0 1 1
///                                                   result's bit     0 0 1 1      so the bit becomes c
namespace lanewise::vplan {

struct BitFunction {
  /// Loads of the word, which stand for its bit, and values that are 0 or 1.
  ir::Values inputs;
  /// Bit k is the result where each input j is bit j of k.
  std::uint32_t table = 0;
  bool is_high_bit_first = false;
};

/// Whether a value of the body is a `Bool`, or a number that is 0 or 1.
bool is_one_bit(const Candidate& candidate, ir::ValueId value);

/// For a `value` of one bit that is computed from the word which `load` reads, unless other bits of that play a part.
std::optional<BitFunction> function_of_test(const Candidate& candidate, ir::ValueId value, ir::ValueId load,
                                            const WordSubscript& word);
/// For the bit that `store` writes, if it leaves the word's other bits as they were.
std::optional<BitFunction> function_of_store(const Candidate& candidate, ir::ValueId store, const WordSubscript& word);

}  // namespace lanewise::vplan
