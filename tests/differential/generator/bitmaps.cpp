// Statements that read and write single bits of an array of words, in many spellings. A few are slightly off, so that
// they touch another bit or several.

#include <bit>

#include "differential/generator/accesses.h"
#include "differential/generator/expressions.h"
#include "differential/generator/statements.h"

namespace lanewise::generator {
namespace {

/// One bit of a bitmap, for each iteration of a loop around here.
struct Bit {
  Type type;
  Text word;   // The element that holds it.
  Text place;  // Its number in that.
};

Text position_in(Draft& draft, const Loop& loop) {
  if (draft.percent(50)) return loop.index;
  const Text offset =
      draft.percent(50) ? draft.number(0, 70) : draft.bounded_parameter("i64", draft.may_fail ? "-2" : "0", "70");
  return format("{}({} + {})", {draft.one_of({"", "", "", "i32", "u32", "u64", "i16"}), loop.index, offset});
}

Text place_of(Draft& draft, const Text& position, int bits, bool is_high_bit_first) {
  const Text last = std::to_string(draft.percent(4) ? bits / 2 - 1 : bits - 1);
  const Text place =
      draft.percent(60) ? format("({} & {})", {position, last}) : format("({} % {})", {position, std::to_string(bits)});
  if (!is_high_bit_first) return place;
  return format(draft.percent(50) ? "({1} - {0})" : "({0} ^ {1})", {place, last});
}

Bit choose_bit(Draft& draft, Use use) {
  const std::vector<Loop> loops = draft.loops();
  const Loop loop = draft.percent(85) ? loops.back() : loops.front();
  const Type type = draft.one_of({"u8", "u8", "u8", "i8", "u16", "u32", "i32", "u64", "i64"});
  const int bits = bits_of(type);
  const Text position = position_in(draft, loop);
  Text subscript = draft.percent(50) ? format("({} >> {})", {position, std::to_string(std::countr_zero(1U * bits))})
                                     : format("({} / {})", {position, std::to_string(bits)});
  // Without an offset the array may end with the last bit, and so with a guard page.
  const bool is_tight = position == loop.index && draft.percent(60);
  if (!is_tight && draft.percent(20)) subscript = format("i64({}) + {}", {subscript, draft.number(1, 3)});
  Dimension length{format("(({} + {}) / {})", {loop.extent, std::to_string(bits - 1), std::to_string(bits)})};
  length.padding = is_tight ? 0 : 13;
  if (draft.may_fail && draft.percent(30)) length = {"m"};
  const Text word = format("{}[{}]", {array_of(draft, type, {length}, use), subscript});
  return {type, word, place_of(draft, position, bits, draft.percent(bits == 8 ? 30 : 5))};
}

Text test_of(Draft& draft, const Bit& bit) {
  const char* pattern = draft.random.pick({
      "((({0} >> {1}) & 1) != 0)",
      "((({0} >> {1}) & 1) == 1)",
      "((({0} >> {1}) & 1) == 0)",
      "(({0} & ({2}(1) << {1})) != 0)",
      "(({0} & ({2}(1) << {1})) > 0)",
      "(({0} & ({2}(1) << {1})) == ({2}(1) << {1}))",
      "(((i64({0}) >> {1}) & 1) != 0)",
      "((~{0} & ({2}(1) << {1})) != 0)",
      "((({0} >> {1}) & 3) == 1)",
  });
  return format(pattern, {bit.word, bit.place, bit.type});
}

/// A nest of its own, which packs eight conditions into each byte.
void build_bytes(Draft& draft) {
  const Type type = draft.number_type();
  const bool is_flat = draft.percent(50);
  const Text extent = draft.may_fail && draft.percent(50) ? "m" : "n";
  const Text source = is_flat ? array_of(draft, type, {{extent, 8, 3}}, Use::Read)
                              : array_of(draft, type, {{extent}, {"8"}}, Use::Read);
  const Text value = format(is_flat ? "{0}[8 * k + b + {1}]" : "{0}[k, b]", {source, draft.number(0, 3)});
  const char* pattern = draft.random.pick({
      "byte |= {1}({0}) << b",
      "byte += {1}({0}) << (7 - b)",
      "if {0} { byte |= 1 << b }",
      "if {0} { byte |= 0x80 >> b }",
      "byte = byte << 1 | {1}({0})",
      "byte |= {1}({0}) << (b / 2)",
      "if {0} { byte = byte << 1 | 1 }",
      "if {0} && byte < 9 { byte |= 1 << b }",
  });
  const Type word = draft.one_of({"u8", "u8", "i32"});
  const Text update = format(pattern, {format("({} > {})", {value, literal(draft, type)}), word});
  const Text bitmap = array_of(draft, "u8", {{"n"}}, Use::Write);
  draft.emit("for k in {}..n { var byte: {} = {}; for b in 0..8 { {} }; {}[k] = u8(byte) }",
             {draft.number(0, 1), word, draft.percent(95) ? "0" : "2", update, bitmap});
}

void change_bit(Draft& draft, const Bit& bit) {
  const char* pattern = draft.random.pick({
      "{0} |= {2}({3}) << {1}",
      "{0} |= {2}(1) << {1}",
      "{0} &= ~({2}(1) << {1})",
      "{0} &= ~({2}({3}) << {1})",
      "{0} ^= {2}({3}) << {1}",
      "{0} = ({0} & ~({2}(1) << {1})) | ({2}({3}) << {1})",
      "{0} ^= (({2}(0) - {2}({3})) ^ {0}) & ({2}(1) << {1})",
      "{0} = {3} ? {0} | ({2}(1) << {1}) : {0} & ~({2}(1) << {1})",
      "{0} += {2}({3}) << {1}",
      "{0} = {2}({3}) << {1}",
  });
  const Text value = draft.percent(25) ? test_of(draft, choose_bit(draft, Use::Read)) : condition(draft, 0);
  draft.emit(pattern, {bit.word, bit.place, bit.type, value});
}

}  // namespace

void read_bitmap(Draft& draft) {
  const Bit bit = choose_bit(draft, Use::Read);
  if (draft.percent(25)) {
    draft.emit("{} += i64(({} >> {}) & 1)", {carry(draft, "i64", "set"), bit.word, bit.place});
    return;
  }
  Text test = test_of(draft, bit);
  while (draft.percent(40)) {
    const Text other = draft.percent(50) ? test_of(draft, choose_bit(draft, Use::Read)) : condition(draft, 0);
    test = format("({} {} {})", {test, draft.one_of({"&&", "&&", "&&", "||", "^"}), other});
  }
  draft.block("if " + test, [&] { statements(draft); });
}

void write_bitmap(Draft& draft) {
  if (draft.percent(20) && !draft.in_function && draft.channels == 0) {
    draft.before_loop(static_cast<int>(draft.loops().size()), [&] { build_bytes(draft); });
  }
  const Bit bit = choose_bit(draft, Use::Write);
  const auto change = [&] { change_bit(draft, bit); };
  if (draft.percent(50)) {
    change();
  } else {
    draft.block("if " + (draft.percent(20) ? test_of(draft, bit) : condition(draft, 0)), change);
    if (draft.percent(30)) draft.block("else", change);
  }
  if (draft.percent(15)) observe(draft, {test_of(draft, bit), "bool"});
}

void walk_bits(Draft& draft) {
  const Type type = draft.one_of({"u8", "u16", "u32", "i32", "u64", "i64"});
  const Text position = position_in(draft, draft.loops().back());
  const Text place = draft.percent(50) ? position : place_of(draft, position, bits_of(type), draft.percent(5));
  if (draft.percent(50)) {
    const Bit bit{type, format("{}({})", {type, invariant(draft, type)}), place};
    draft.block("if " + test_of(draft, bit), [&] { statements(draft); });
    return;
  }
  const char* pattern = draft.random.pick({"{0} {1}= {2}({3}) << {4}", "if {3} { {0} {1}= {2}(1) << {4} }",
                                           "{0} {1}= {3} ? {2}(1) << {4} : 0", "{0} {1}= {2}({3} ? 2 : 0) << {4}"});
  draft.emit(pattern,
             {carry(draft, type, "word"), draft.one_of({"|", "|", "+", "^"}), type, condition(draft, 0), place});
}

}  // namespace lanewise::generator
