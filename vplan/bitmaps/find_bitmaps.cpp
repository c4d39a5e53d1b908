#include "vplan/bitmaps/find_bitmaps.h"

#include <map>

#include "opt/copier.h"
#include "vplan/bitmaps/bit_function.h"

namespace lanewise::vplan {
namespace {

using ir::kNoValue;
using ir::Op;
using ir::ValueId;

/// An access of the body to a word of what may be a bitmap.
struct WordAccess {
  WordSubscript subscript;
  ir::SmallVector<check::WordInBounds> checks;
};
using WordAccesses = std::map<ValueId, WordAccess>;

WordAccesses find_word_accesses(const Candidate& candidate) {
  const ir::Function& function = candidate.body.function;
  WordAccesses found;
  for (ir::BlockId block : function.order) {
    for (ValueId value : function.insts_of(block)) {
      const ir::Inst& inst = function[value];
      if ((inst.op != Op::Load && inst.op != Op::Store) || function[inst.args[1]].op != Op::Subscript) continue;
      const ValueId subscript = function[inst.args[1]].args[1];
      const auto word = as_word_subscript(*candidate.analyses, *candidate.shapes, Body::kLoop, subscript);
      if (!word) continue;
      const auto checks = checks_for_bitmap(candidate.source, candidate.body.accesses[inst.imm].source);
      if (!checks.empty() && checks[0].shift == word->shift) found.emplace(value, WordAccess{*word, checks});
    }
  }
  return found;
}

/// The values and the stores that can be written in terms of single bits.
using BitFunctions = std::map<ValueId, BitFunction>;

BitFunctions find_functions(const Candidate& candidate, const WordAccesses& words, bool may_be_written) {
  const ir::Function& function = candidate.body.function;
  BitFunctions found;
  ir::Table<ValueId, ValueId> load_behind(function.insts.size(), kNoValue);
  for (ir::BlockId block : function.order) {
    for (ValueId value : function.insts_of(block)) {
      const ir::Inst& inst = function[value];
      if (words.contains(value) && (may_be_written || !candidate.shapes->writes(inst.array))) {
        if (inst.op == Op::Load) {
          load_behind[value] = value;
        } else if (const auto bit = function_of_store(candidate, value, words.at(value).subscript)) {
          found.emplace(value, *bit);
        }
      }
      if (!ir::has(inst.op, ir::kLanewise)) continue;
      ValueId load = kNoValue;
      for (ValueId arg : function.args(inst)) load = std::min(load, load_behind[arg]);
      if (load == kNoValue || !is_one_bit(candidate, value)) {
        load_behind[value] = load;
      } else if (const auto bit = function_of_test(candidate, value, load, words.at(load).subscript)) {
        found.emplace(value, *bit);
      }
    }
  }
  return found;
}

class BitWriter : public opt::Copier {
 public:
  BitWriter(const Candidate& candidate, const WordAccesses& words, const BitFunctions& functions, ir::Builder& builder)
      : Copier(*candidate.analyses, builder), accesses(candidate.body.accesses), words_(words), functions_(functions) {
    for (const auto& [value, function] : functions) {
      for (ValueId input : function.inputs) bit_loads_[{input, function.is_high_bit_first}] = kNoValue;
    }
  }

  std::vector<Body::Access> accesses;
  RuntimeChecks checks;

 private:
  ValueId translate(ValueId value) override {
    const ir::Inst& inst = source_[value];
    for (const bool is_high_bit_first : {false, true}) {
      const auto wanted = bit_loads_.find({value, is_high_bit_first});
      if (wanted == bit_loads_.end() || !words_.contains(value)) continue;
      ir::Inst load = access_to_bit(value, is_high_bit_first);
      load.type = ir::kBool;
      load.arg_count = 2;
      load.args[2] = kNoValue;
      wanted->second = builder_.emit(load);
    }
    const auto function = functions_.find(value);
    if (function == functions_.end()) return Copier::translate(value);
    const ValueId bit = write_logic(function->second, function->second.inputs.size(), function->second.table);
    if (inst.op != Op::Store) return builder_.convert(Op::ZExt, inst.type, bit);
    ir::Inst store = access_to_bit(value, function->second.is_high_bit_first);
    store.args[2] = bit;
    return builder_.emit(store);
  }

  ir::Inst access_to_bit(ValueId access, bool is_high_bit_first) {
    const WordAccess& word = words_.at(access);
    for (const check::WordInBounds& check : word.checks) checks.add(check);
    ir::Inst inst = with_mapped_args(access);
    ValueId first_word = mapped(source_[source_[access].args[1]].args[0]);
    for (ValueId offset : word.subscript.offsets) first_word = builder_.binary(Op::Add, first_word, mapped(offset));
    inst.args[0] =
        builder_.binary(Op::Add, inst.args[0], builder_.binary(Op::Shl, first_word, word.subscript.shift - 3));
    inst.args[1] = widened(mapped(word.subscript.position));
    accesses.push_back({accesses[inst.imm].source, inst.op == Op::Load, is_high_bit_first});
    inst.imm = std::ssize(accesses) - 1;
    return inst;
  }

  ValueId widened(ValueId position) {
    if (builder_.type_of(position) == ir::kI64) return position;
    ir::Inst extension{.op = Op::SExt, .type = ir::kI64, .flags = ir::kNoWrap, .arg_count = 1};
    extension.args[0] = position;
    return builder_.emit(extension);
  }

  /// The function of the first `count` inputs that `table` gives. The builder makes plain logic of the selects.
  ValueId write_logic(const BitFunction& function, std::size_t count, std::uint32_t table) {
    if (count == 0) return builder_.boolean((table & 1) != 0);
    const ValueId input = function.inputs[count - 1];
    ValueId condition = words_.contains(input) ? bit_loads_.at({input, function.is_high_bit_first}) : mapped(input);
    if (!builder_.type_of(condition).is_bool()) condition = builder_.binary(Op::Ne, condition, 0);
    const ValueId if_set = write_logic(function, count - 1, table >> (1U << (count - 1)));
    return builder_.select(condition, if_set, write_logic(function, count - 1, table));
  }

  const WordAccesses& words_;
  const BitFunctions& functions_;
  std::map<std::pair<ValueId, bool>, ValueId> bit_loads_;  // By the load of the word, and the order of its bits.
};

/// Whether, in each array that is written, all accesses are to the same bit or none is to a bit.
bool has_independent_bits(const Candidate& candidate, const ir::Function& function,
                          std::span<const Body::Access> accesses) {
  const auto is_bit = [&](const ir::Inst& access) {
    return (access.op == Op::Store ? function[access.args[2]].type : access.type).is_bool();
  };
  std::map<ir::ArrayId, ValueId> first_accesses;
  for (ir::BlockId block : function.order) {
    for (ValueId value : function.insts_of(block)) {
      const ir::Inst& inst = function[value];
      if (inst.array == ir::ArrayId::none || !candidate.shapes->writes(inst.array)) continue;
      const ir::ArrayId storage = function.info->arrays[inst.array].storage;
      const ir::Inst& first = function[first_accesses.emplace(storage, value).first->second];
      if (is_bit(first) != is_bit(inst)) return false;
      if (!is_bit(inst)) continue;
      const bool is_same_order = accesses[first.imm].is_high_bit_first == accesses[inst.imm].is_high_bit_first;
      if (first.args[0] != inst.args[0] || first.args[1] != inst.args[1] || !is_same_order) return false;
    }
  }
  return true;
}

/// Says whether it could.
bool rewrite(Candidate& candidate, const WordAccesses& words, const BitFunctions& functions) {
  Body& body = candidate.body;
  ir::Function rewritten = empty_like(body.function);
  ir::Builder builder(rewritten);
  BitWriter writer(candidate, words, functions, builder);
  writer.copy_function();
  ir::remove_dead_code(rewritten);
  if (!has_independent_bits(candidate, rewritten, writer.accesses)) return false;

  for (ValueId& phi : body.phis) phi = writer.mapped(phi);
  std::erase_if(body.ranges, [&](const analysis::KnownRange& range) { return !writer.was_copied(range.value); });
  for (analysis::KnownRange& range : body.ranges) range.value = writer.mapped(range.value);
  for (const RuntimeCheck& check : writer.checks) body.checks.add(check);
  body.accesses = std::move(writer.accesses);
  body.function = std::move(rewritten);
  candidate.analyse_body();
  return true;
}

}  // namespace

Obstacle find_bitmaps(Candidate& candidate) {
  const WordAccesses words = find_word_accesses(candidate);
  if (words.empty()) return {};
  for (const bool may_be_written : {true, false}) {
    const BitFunctions functions = find_functions(candidate, words, may_be_written);
    if (functions.empty() || rewrite(candidate, words, functions)) break;
  }
  return {};
}

}  // namespace lanewise::vplan
