#include "jit/allocate/checker.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <span>
#include <string>

#include "ir/verifier.h"
#include "jit/machine/constraints.h"

namespace lanewise::jit {
namespace {

/// A register, or `kRegisterCount` + a stack offset.
using Place = std::int64_t;
/// Holds a phi whose input was poison: any place will do for it.
constexpr Place kAnywhere = -1;

struct Fact {
  Place place;
  Value value;
  int bytes;  // How many of the value's low bytes are there.
};
using Facts = std::vector<Fact>;

constexpr int kLargestValue = 64;

bool is_on_stack(Place place) { return place >= kRegisterCount; }

class Checker {
 public:
  explicit Checker(const Function& function)
      : function_(function),
        entries_(function.blocks.size()),
        is_stale_(function.blocks.size(), true),
        last_needed_(function.values.size()) {}

  void run() {
    find_last_needs();
    entries_[0].emplace();
    // Facts only ever get fewer, so one that is missing on the way is missing at the fixed point too.
    for (bool changed = true; changed;) {
      changed = false;
      for (std::uint32_t block = 0; block < function_.blocks.size(); ++block) {
        if (is_stale_[block]) changed |= run_block(block);
      }
    }
  }

 private:
  [[noreturn]] void fail(const std::string& what) const {
    throw ir::VerifyError("register allocation, at instruction " + std::to_string(position_) + ": " + what);
  }

  /// Forgetting a value past the outermost loop around its last use keeps the sets small.
  void find_last_needs() {
    for (const Block& block : function_.blocks) {
      std::uint32_t end = block.end;
      for (std::uint32_t loop = block.loop; loop != kNone; loop = function_.loops[loop].parent) {
        end = function_.blocks[function_.loops[loop].latch].end;
      }
      const auto need = [&](Value value, std::uint32_t position) {
        const bool is_local = function_.values[value].block == &block - function_.blocks.data();
        last_needed_[value] = std::max(last_needed_[value], is_local ? position : end);
      };
      for (std::uint32_t position = block.begin; position < block.end; ++position) {
        const Inst& inst = function_.insts[position];
        for (const int slot : inst.uses()) need(inst.values[slot], position);
      }
      if (block.successors.size() != 1) continue;
      for (const Phi& phi : function_.phis_of(function_.blocks[block.successors[0]])) {
        need(function_.input(phi, block.edge), block.end);
      }
    }
  }

  /// Says whether a loop's header lost facts.
  bool run_block(std::uint32_t id) {
    const Block& block = function_.blocks[id];
    is_stale_[id] = false;
    facts_.clear();
    stored_.clear();
    for (const Fact& fact : entries_[id].value()) (is_on_stack(fact.place) ? stored_ : facts_).push_back(fact);
    std::ranges::sort(stored_, {}, &Fact::place);
    auto move = std::ranges::lower_bound(function_.moves, block.begin, {}, &Move::before);
    for (position_ = block.begin; position_ < block.end; ++position_) {
      for (; move != function_.moves.end() && move->before == position_; ++move) run(*move);
      run(function_.insts[position_]);
    }
    facts_.insert(facts_.end(), stored_.begin(), stored_.end());
    std::erase_if(facts_, [&](const Fact& fact) { return last_needed_[fact.value] < block.end; });
    if (block.successors.size() == 1) name_phis(block);
    std::ranges::sort(facts_, {}, &Fact::value);
    bool changed = false;
    for (const std::uint32_t next : block.successors) {
      if (!meet(entries_[next])) continue;
      is_stale_[next] = true;
      changed |= next <= id;
    }
    return changed;
  }

  Place place_of(Register reg, Value value) const {
    if (reg != kAtHome) return reg;
    const auto& info = function_.values[value];
    return info.home == Home::Slot ? kRegisterCount + info.bits : kAnywhere;
  }

  void check_register(Register reg, Value value) const {
    const bool is_reserved = reg == kStackPointer || reg == frame_register(function_);
    if (reg >= kRegisterCount || is_reserved || bank_of(reg) != function_.values[value].bank) fail("a wrong register");
    if (!contains(function_.registers, reg)) fail("a register that the target lacks");
  }

  void overwrite(Place place, int bytes) {
    if (contains(kCalleeSaved & ~function_.used_registers, static_cast<Register>(std::min<Place>(place, kAtHome)))) {
      fail("a callee-saved register is written but not saved");
    }
    if (!is_on_stack(place)) {
      std::erase_if(facts_, [&](const Fact& fact) { return fact.place == place; });
      return;
    }
    const auto first = std::ranges::upper_bound(stored_, place - kLargestValue, {}, &Fact::place);
    const auto last = std::ranges::lower_bound(stored_, place + bytes, {}, &Fact::place);
    const auto overlaps = [&](const Fact& fact) { return place < fact.place + fact.bytes; };
    stored_.erase(std::remove_if(first, last, overlaps), last);
  }

  /// All the facts about a place, and perhaps others.
  std::span<const Fact> around(Place place) const {
    if (!is_on_stack(place)) return facts_;
    return std::ranges::equal_range(stored_, place, {}, &Fact::place);
  }

  void run(const Move& move) {
    const ValueInfo& info = function_.values[move.value];
    if (move.to != kAtHome) check_register(move.to, move.value);
    if (move.from != kAtHome) check_register(move.from, move.value);
    if (move.to == kAtHome && info.home != Home::Slot) fail("a store to a constant");
    const Place to = place_of(move.to, move.value);
    const Place from = place_of(move.from, move.value);
    if (move.exchanges) {
      if (is_on_stack(to) || is_on_stack(from)) fail("an exchange with memory");
      for (Fact& fact : facts_) {
        if (fact.place == to || fact.place == from) fact.place = to + from - fact.place;
      }
      return;
    }
    Facts copied;
    if (move.from == kAtHome && info.home != Home::Slot) {
      copied.push_back({to, move.value, info.bytes});
    } else {
      for (const Fact& fact : around(from)) {
        if (fact.place == from) copied.push_back({to, fact.value, std::min<int>(fact.bytes, info.bytes)});
      }
    }
    overwrite(to, info.bytes);
    Facts& facts = is_on_stack(to) ? stored_ : facts_;
    const auto position = is_on_stack(to) ? std::ranges::lower_bound(facts, to, {}, &Fact::place) : facts.end();
    facts.insert(position, copied.begin(), copied.end());
  }

  void check_use(const Inst& inst, int slot) const {
    const Value value = inst.values[slot];
    const ValueInfo& info = function_.values[value];
    const Register reg = inst.registers[slot];
    if (reg == kAtHome) {
      if (!has(inst.opcode, kFolds) || inst.has_memory() || slot != inst.last_source()) fail("a wrong memory operand");
      if (info.home != Home::Slot) return;
    } else {
      check_register(reg, value);
      if (contains(clobbers(inst), reg)) fail("an operand is in a register that the instruction destroys");
    }
    const Place place = place_of(reg, value);
    const int needed = std::min(inst.bytes[slot], info.bytes);
    const auto supplies = [&](const Fact& fact) {
      return fact.value == value && (fact.place == place || fact.place == kAnywhere) && fact.bytes >= needed;
    };
    if (info.home != Home::Poison && std::ranges::none_of(around(place), supplies) &&
        std::ranges::none_of(facts_, supplies)) {
      fail("operand " + std::to_string(slot) + " does not receive value " + std::to_string(ir::index_of(value)));
    }
  }

  void run(const Inst& inst) {
    for (const int slot : inst.uses()) check_use(inst, slot);
    if (inst.has(kTied) && inst.registers[kTied] != inst.registers[kDef]) fail("a tied operand is not the result");
    if (inst.opcode == Opcode::PassArgument && inst.registers[kA] != inst.imm) fail("an argument is out of place");
    for (const int slot : SetBits(inst.present)) {
      if (contains(~encodable(inst), inst.registers[slot])) fail("a register that the encoding cannot name");
    }
    if (const RegisterSet clobbered = clobbers(inst); clobbered != 0) {
      for (const Register reg : SetBits(clobbered & (only(kRegisterCount) - 1))) overwrite(reg, 0);
    }
    if (!inst.has(kDef)) return;

    const Value value = inst.values[kDef];
    const ValueInfo& info = function_.values[value];
    const Register reg = inst.registers[kDef];
    check_register(reg, value);
    if (clobbers(inst) != 0 && reg != fixed_result(inst, info.bank)) fail("a result is out of place");
    overwrite(reg, 0);
    // No fact about the value can be here yet: a block starts with at most those of its first visit.
    std::erase_if(facts_, [&](const Fact& fact) { return last_needed_[fact.value] < position_; });
    facts_.push_back({reg, value, info.bytes});
  }

  /// Wherever an input is, its phi now is too, and the phi's previous value is nowhere.
  void name_phis(const Block& block) {
    const auto phis = function_.phis_of(function_.blocks[block.successors[0]]);
    Facts named;
    for (const Phi& phi : phis) {
      const Value input = function_.input(phi, block.edge);
      const int bytes = function_.values[phi.value].bytes;
      if (function_.values[input].home == Home::Poison) named.push_back({kAnywhere, phi.value, bytes});
      const int needed = std::min<int>(bytes, function_.values[input].bytes);
      for (const Fact& fact : facts_) {
        if (fact.value == input && fact.bytes >= needed) named.push_back({fact.place, phi.value, bytes});
      }
    }
    for (const Phi& phi : phis) std::erase_if(facts_, [&](const Fact& fact) { return fact.value == phi.value; });
    facts_.insert(facts_.end(), named.begin(), named.end());
  }

  /// Keeps in `entry` what also holds now, and says whether that changed it. Both are in the order of their values.
  bool meet(std::optional<Facts>& entry) const {
    if (!entry) {
      entry = facts_;
      return true;
    }
    Facts common;
    bool changed = false;
    for (const Fact& old : *entry) {
      bool is_kept = false;
      const auto first = std::ranges::lower_bound(facts_, old.value, {}, &Fact::value);
      for (const Fact& now : std::span(first, std::ranges::upper_bound(facts_, old.value, {}, &Fact::value))) {
        if (now.place != old.place && now.place != kAnywhere && old.place != kAnywhere) continue;
        const Fact both{std::max(old.place, now.place), old.value, std::min(old.bytes, now.bytes)};
        const auto alike = std::ranges::lower_bound(common, old.value, {}, &Fact::value);
        if (std::ranges::count(alike, common.end(), both.place, &Fact::place) == 0) common.push_back(both);
        is_kept |= both.place == old.place && both.bytes == old.bytes;
      }
      changed |= !is_kept;
    }
    entry = std::move(common);
    return changed;
  }

  const Function& function_;
  std::vector<std::optional<Facts>> entries_;
  std::vector<bool> is_stale_;  // The block has not been run on its entry's present facts.
  ir::Table<Value, std::uint32_t> last_needed_;
  Facts facts_;
  Facts stored_;  // Within a block, those on the stack stand here instead, in the order of their places.
  std::uint32_t position_ = 0;
};

}  // namespace

void check_allocation(const Function& function) { Checker(function).run(); }

}  // namespace lanewise::jit
