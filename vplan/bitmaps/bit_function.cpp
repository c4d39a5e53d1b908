#include "vplan/bitmaps/bit_function.h"

#include <cstring>

#include "analysis/known_bits.h"

namespace lanewise::vplan {
namespace {

using analysis::KnownBits;
using ir::Op;
using ir::ValueId;

constexpr std::size_t kMostInputs = 4;
constexpr std::size_t kMostNodes = 32;

/// Whether each bit of the result depends only on the same bit of the operands, as far as they have it.
bool is_bitwise(Op op) {
  return op == Op::And || op == Op::Or || op == Op::Xor || op == Op::Not || op == Op::Select || ir::is_resizing(op);
}

/// A value of the body, down to the word, the position, constants and inputs of one bit.
class Expression {
 public:
  Expression(const Candidate& candidate, ValueId access, const WordSubscript& word)
      : candidate_(candidate), function_(candidate.body.function), access_(function_[access]), word_(word) {}

  std::optional<BitFunction> tabulate(ValueId root) {
    const bool is_readable = access_.op == Op::Store ? add(root, 0) >= 0 : add_operation(root, 0) >= 0;
    if (!is_readable) return std::nullopt;
    for (const bool is_high_bit_first : {false, true}) {
      if (is_high_bit_first && places() > 8) break;
      if (const auto table = table_for(is_high_bit_first)) return BitFunction{inputs_, *table, is_high_bit_first};
    }
    return std::nullopt;
  }

 private:
  enum class Kind : std::uint8_t { Constant, Position, Word, Input, TableEntry, Operation };

  struct Node {
    ValueId value;
    Kind kind;
    bool reads_word = false;
    std::array<int, 3> args = {};  // Earlier nodes; or first, the number of an input.
    KnownBits bits = {};           // In the latest run.
  };

  int places() const { return 1 << word_.shift; }

  // Each of these gives the number of a node, or -1 if the value is of no use.

  int append(const Node& node) {
    if (nodes_.size() == kMostNodes) return -1;
    nodes_.push_back(node);
    return static_cast<int>(nodes_.size()) - 1;
  }

  int add(ValueId value, std::size_t depth) {
    if (const Node* known = std::ranges::find(nodes_, value, &Node::value); known != nodes_.end()) {
      return static_cast<int>(known - nodes_.begin());
    }
    const ir::Inst& inst = function_[value];
    if (inst.op == Op::Const) return append({value, Kind::Constant});
    if (without_resizing(value) == without_resizing(word_.position)) return append({value, Kind::Position});
    if (is_the_word(inst)) return add_input(value, Kind::Word);
    if (is_one_bit(candidate_, value)) return add_input(value, Kind::Input);
    return inst.op == Op::Load ? add_table_entry(value, depth) : add_operation(value, depth);
  }

  int add_input(ValueId value, Kind kind) {
    if (inputs_.size() == kMostInputs) return -1;
    inputs_.push_back(value);
    return append({value, kind, kind == Kind::Word, {static_cast<int>(inputs_.size()) - 1}});
  }

  int add_operation(ValueId value, std::size_t depth) {
    const ir::Inst& inst = function_[value];
    if (!ir::has(inst.op, ir::kLanewise) || inst.op == Op::Subscript || depth == kMostNodes) return -1;
    Node node{value, Kind::Operation};
    for (int k = 0; k < inst.arg_count; ++k) {
      node.args[k] = add(inst.args[k], depth + 1);
      if (node.args[k] < 0) return -1;
      node.reads_word |= nodes_[node.args[k]].reads_word;
    }
    // Only then do two runs, with the other bits all 0 and all 1, show that a store keeps each of them.
    if (access_.op == Op::Store && node.reads_word && !is_bitwise(inst.op)) return -1;
    return append(node);
  }

  /// As in `MASKS[i % 8]`.
  int add_table_entry(ValueId load, std::size_t depth) {
    const ir::Inst& link = function_[function_[load].args[1]];
    const bool is_plain = link.op == Op::Subscript && function_.constant(link.args[0]) == 0 &&
                          function_.constant(link.args[2]) == 1 && function_.constant(link.args[3]);
    const int index = is_plain && !table_of(load).empty() ? add(link.args[1], depth + 1) : -1;
    return index < 0 || nodes_[index].reads_word ? -1 : append({load, Kind::TableEntry, false, {index}});
  }

  /// The constant data from where a load's array starts. Empty for any other array.
  std::span<const std::uint8_t> table_of(ValueId load) const {
    const ir::Inst& base = function_[function_[load].args[0]];
    if (base.op != Op::Argument) return {};
    const ir::Function& source = candidate_.source.function;
    const ir::Inst& address = source[candidate_.body.inputs[base.imm]];
    return address.op == Op::DataAddress ? std::span(source.data).subspan(address.imm)
                                         : std::span<const std::uint8_t>{};
  }

  bool is_the_word(const ir::Inst& inst) const {
    return inst.op == Op::Load && inst.array == access_.array && inst.args[0] == access_.args[0] &&
           inst.args[1] == access_.args[1];
  }

  ValueId without_resizing(ValueId value) const {
    for (;; value = function_[value].args[0]) {
      const ir::Inst& inst = function_[value];
      const bool resizes = ir::is_resizing(inst.op);
      if (!resizes || function_[inst.args[0]].type.is_bool()) return value;
    }
  }

  /// The state for one run.
  struct Case {
    int phase;           // The low bits of the position.
    std::uint64_t bit;   // The word's own.
    unsigned inputs;     // One bit for each.
    KnownBits others{};  // The rest of the word.
  };

  KnownBits run(const Case& state) {
    for (Node& node : nodes_) node.bits = bits_of(node, state);
    return nodes_.back().bits;
  }

  KnownBits bits_of(const Node& node, const Case& state) const {
    const ir::Inst& inst = function_[node.value];
    const auto is_set = [&] { return (state.inputs >> node.args[0] & 1) != 0; };
    switch (node.kind) {
      case Kind::Constant: return KnownBits::of(inst.type, inst.imm);
      case Kind::Position: return {static_cast<std::uint64_t>(places() - 1), static_cast<std::uint64_t>(state.phase)};
      case Kind::Word:
        return {state.others.known | state.bit, (state.others.bits & ~state.bit) | (is_set() ? state.bit : 0)};
      case Kind::Input: return KnownBits::of(inst.type, is_set() ? 1 : 0);
      case Kind::TableEntry: return entry_of(node.value, nodes_[node.args[0]].bits);
      case Kind::Operation: break;
    }
    // The position is not negative, so this is its low bits.
    if ((inst.op == Op::SRem || inst.op == Op::URem) && inst.args[0] == word_.position &&
        function_.constant(inst.args[1]) == places()) {
      return KnownBits::of(inst.type, state.phase);
    }
    std::array<KnownBits, 3> args;
    for (int k = 0; k < inst.arg_count; ++k) args[k] = nodes_[node.args[k]].bits;
    const ir::Type operand = function_[inst.args[inst.arg_count - 1]].type;
    return analysis::known_bits(inst.op, inst.type, operand, std::span(args).first(inst.arg_count));
  }

  KnownBits entry_of(ValueId load, KnownBits index) const {
    const ir::Type type = function_[load].type;
    const std::span<const std::uint8_t> table = table_of(load);
    if (!index.is_constant(ir::kI64) || index.bits >= table.size() / type.bytes()) return {};
    std::int64_t entry = 0;
    std::memcpy(&entry, &table[index.bits * type.bytes()], type.bytes());
    return KnownBits::of(type, entry);
  }

  std::optional<bool> outcome(Case state) {
    const ir::Type type = function_[nodes_.back().value].type;
    if (access_.op == Op::Load) {
      const KnownBits result = run(state);
      return result.is_constant(type) ? std::optional(result.bits != 0) : std::nullopt;
    }
    KnownBits result;
    for (const std::int64_t others : {0, -1}) {
      state.others = KnownBits::of(type, others);
      result = run(state);
      if (!result.is_constant(type) || ((result.bits ^ state.others.bits) & ~state.bit) != 0) return std::nullopt;
    }
    return (result.bits & state.bit) != 0;
  }

  std::optional<std::uint32_t> table_for(bool is_high_bit_first) {
    std::uint32_t table = 0;
    for (int phase = 0; phase < places(); ++phase) {
      const std::uint64_t bit = std::uint64_t{1} << (is_high_bit_first ? places() - 1 - phase : phase);
      for (unsigned inputs = 0; inputs < 1U << inputs_.size(); ++inputs) {
        const std::optional<bool> result = outcome({phase, bit, inputs});
        if (!result) return std::nullopt;
        if (phase == 0 && *result) table |= 1U << inputs;
        if (*result != ((table >> inputs & 1) != 0)) return std::nullopt;
      }
    }
    return table;
  }

  const Candidate& candidate_;
  const ir::Function& function_;
  const ir::Inst& access_;
  const WordSubscript& word_;
  ir::SmallVector<Node, 16> nodes_;  // Each after its operands.
  ir::Values inputs_;
};

}  // namespace

bool is_one_bit(const Candidate& candidate, ValueId value) {
  const ir::Type type = candidate.body.function[value].type;
  return type.is_bool() || (type.is_integer() && candidate.analyses->ranges[value].within({0, 1}));
}

std::optional<BitFunction> function_of_test(const Candidate& candidate, ValueId value, ValueId load,
                                            const WordSubscript& word) {
  return Expression(candidate, load, word).tabulate(value);
}

std::optional<BitFunction> function_of_store(const Candidate& candidate, ValueId store, const WordSubscript& word) {
  return Expression(candidate, store, word).tabulate(candidate.body.function[store].args[2]);
}

}  // namespace lanewise::vplan
