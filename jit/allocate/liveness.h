#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "jit/machine/function.h"

namespace lanewise::jit {

using BankCounts = std::array<int, kBankCount>;

/// Where each value is still needed. One without a definition, which costs nothing to drop, simply counts as live
/// up to the last block that might need it.
/// Follows Brandner et al., "Computing Liveness Sets for SSA-Form Programs": two passes, with no iteration.
class Liveness {
 public:
  explicit Liveness(const Function& function);

  /// A block's phis are not live into it.
  bool is_live_in(std::uint32_t block, Value value) const { return holds(row(block), value, block); }
  bool crosses_blocks(Value value) const { return facts_[value].last_block != kNone; }

  /// A bit for each slot of the instruction whose value nothing needs afterwards.
  unsigned dying_slots(std::uint32_t position) const { return endings_[position].in_function; }
  /// Likewise, but looking no further than the end of the block.
  unsigned slots_last_in_block(std::uint32_t position) const { return endings_[position].in_block; }

  /// For a value that stays in one block: the instruction that ends it, or none if a phi takes it.
  std::uint32_t last_use(Value value) const { return facts_[value].last_use; }

  /// The most values with a definition that need registers at once.
  const BankCounts& pressure(std::uint32_t block) const { return pressure_[block]; }
  BankCounts count_live_in(std::uint32_t block) const { return count(row(block)); }

  /// The phi that `value` flows into, directly or through tied operands, and whose register would save a move.
  Value destination(Value value) const { return facts_[value].destination; }

 private:
  struct Facts {
    std::uint32_t last_block = kNone;  // That might need it; none if only its own does.
    std::uint32_t bit = kNone;         // In the sets. Values that are far apart share one, which keeps the sets small.
    std::uint32_t seen_in = kNone;     // The block being scanned, once a use has been passed.
    std::uint32_t last_use = kNone;
    Value destination = Value::none;
  };
  struct Use {
    std::uint32_t block;
    Value value;
  };
  struct Endings {
    std::uint8_t in_function = 0;
    std::uint8_t in_block = 0;
  };

  const std::uint64_t* row(std::size_t block) const { return sets_.data() + block * words_; }
  std::uint64_t* row(std::size_t block) { return sets_.data() + block * words_; }
  /// `first_block` is the earliest that `set` speaks of.
  bool holds(const std::uint64_t* set, Value value, std::uint32_t first_block) const {
    const Facts& facts = facts_[value];
    if (facts.bit != kNone) return (set[facts.bit / 64] >> facts.bit % 64 & 1) != 0;
    return facts.last_block != kNone && facts.last_block >= first_block;
  }
  BankCounts count(const std::uint64_t* set) const;
  std::vector<Use> find_uses_across_blocks(std::vector<Value>& crossing);
  ir::Table<Value, std::uint32_t> last_blocks_with_bit(const std::vector<Use>& uses) const;
  void assign_bits(std::vector<Value>& crossing, const std::vector<Use>& uses);
  void find_live_sets();
  void scan(std::uint32_t block);
  void pass_destination(const Inst& inst, unsigned dying);

  const Function& function_;
  ir::Table<Value, Facts> facts_;
  std::vector<Endings> endings_;
  std::vector<BankCounts> pressure_;
  std::size_t words_ = 0;
  /// A row for each block, then for each bank its values, then one to work in.
  std::vector<std::uint64_t> sets_;
};

}  // namespace lanewise::jit
