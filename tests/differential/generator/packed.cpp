// Integers that are packed into bytes, or made of halves. A few are slightly off, so that they are no mere moves.

#include "differential/generator/accesses.h"
#include "differential/generator/expressions.h"
#include "differential/generator/statements.h"

namespace lanewise::generator {
namespace {

/// A record of narrow fields for each iteration of the innermost loop. The array may end with the last one.
class NarrowRecords {
 public:
  NarrowRecords(Draft& draft, Use use)
      : type(draft.one_of({"u8", "u8", "u8", "u8", "i8", "u16", "i16"})),
        fields(draft.random.pick({2, 2, 3, 3, 4, 4, 5, 6, 8})),
        index_(draft.loops().back().index),
        is_flat_(draft.percent(50)) {
    const Text extent = draft.loops().back().extent;
    const std::vector<Dimension> rows{{extent}, {std::to_string(fields)}};
    name_ = array_of(draft, type, is_flat_ ? std::vector{Dimension{extent, fields}} : rows, use);
  }

  Text at(int field) const {
    return format(is_flat_ ? "{0}[{1} * {2} + {3}]" : "{0}[{2}, {3}]",
                  {name_, std::to_string(fields), index_, std::to_string(field)});
  }

  const Type type;
  const int fields;

 private:
  Text index_;
  bool is_flat_;
  Text name_;
};

Type word_type(Draft& draft) { return draft.one_of({"u32", "u32", "i32", "u64", "i64", "u16", "i16"}); }

/// By how many bits a field lies up in its word.
Text shift_of(Draft& draft, const NarrowRecords& records, int field, bool is_high_first, const Type& word) {
  const int place = is_high_first ? records.fields - 1 - field : field;
  const int error = draft.percent(6) ? draft.random.pick({1, 4, 8}) : 0;
  return std::to_string((place * bits_of(records.type) + error) % bits_of(word));
}

}  // namespace

void word_from_record(Draft& draft) {
  const NarrowRecords records(draft, draft.percent(10) ? Use::Write : Use::Read);
  const Type type = word_type(draft);
  const bool is_high_first = draft.percent(50);
  const Text op = draft.one_of({" | ", " | ", " + ", " ^ "});
  Text word;
  for (int field = 0; field < records.fields; ++field) {
    if (field > 1 && draft.percent(15)) continue;
    word += format("{}({}({}) << {})", {field == 0 ? "" : op, type, records.at(field),
                                        shift_of(draft, records, field, is_high_first, type)});
  }
  const char* pattern =
      draft.random.pick({"{0}", "{0}", "({0} << 8) >> 8", "{0} >> 8", "{0} & {1}(0xFF0)", "{0} & 0xFF"});
  observe(draft, {format("{}({})", {type, format(pattern, {format("{}({})", {type, word}), type})}), type});
  if (draft.percent(25)) observe(draft, {records.at(draft.between(0, records.fields - 1)), records.type});
}

void record_from_word(Draft& draft) {
  const NarrowRecords records(draft, Use::Write);
  const Type type = word_type(draft);
  const Text word = draft.fresh("word");
  draft.emit("let {} = {}", {word, expression(draft, type, 1)});
  const bool is_high_first = draft.percent(50);
  const auto store_fields = [&] {
    for (int field = 0; field < records.fields; ++field) {
      if (draft.percent(3)) continue;
      const Text part = format(draft.random.pick({"{} >> {}", "{} >> {}", "({} >> {}) & 0xFF"}),
                               {word, shift_of(draft, records, field, is_high_first, type)});
      draft.emit("{} = {}({})", {records.at(field), records.type, draft.percent(8) ? draft.number(0, 1) : part});
    }
  };
  if (draft.percent(65)) return store_fields();
  draft.block("if " + condition(draft, 0), store_fields);
}

void packed_field(Draft& draft) {
  constexpr int kMostBytes = 4;
  const Loop loop = draft.loops().back();
  const int width = draft.between(1, 24);
  const int bytes = draft.percent(50) ? kMostBytes : draft.between(2, kMostBytes);
  const Text step =
      draft.percent(25) ? draft.bounded_parameter("i64", "1", std::to_string(width + 1)) : std::to_string(width);
  const Text start = draft.percent(75) ? "0" : draft.number(1, 7);
  const Text bit = draft.fresh("bit");
  if (draft.percent(60)) {
    draft.emit("let {} = {} * {} + {}", {bit, loop.index, step, start});
  } else {
    const Text cursor = draft.fresh("cursor");
    draft.before_loop(0, [&] { draft.emit("var {} = {}", {cursor, start}); });
    draft.emit("let {0} = {1}; {1} += {2}", {bit, cursor, step});
  }
  // The last word may end with the array, and so with a guard page.
  const Dimension length{format("(({} * {} + 7) / 8)", {loop.extent, std::to_string(width)}), 1,
                         draft.may_fail && draft.percent(40) ? 0 : bytes};
  const Text array = array_of(draft, "u8", {length}, Use::Read);
  const Text first = format(draft.percent(60) ? "({} >> 3)" : "({} / 8)", {bit});
  Text word = format("u32({}[{}])", {array, first});
  for (int k = 1; k < bytes; ++k) {
    word += format(" | (u32({}[{} + {}]) << {})", {array, first, std::to_string(k), std::to_string(8 * k)});
  }
  observe(draft, {format("((({}) >> ({} & 7)) & {})", {word, bit, std::to_string((1 << width) - 1)}), "u32"});
}

void halves_of_product(Draft& draft) {
  const auto factor_type = [&] { return draft.one_of({"u32", "u32", "u32", "u32", "u16", "i32"}); };
  const Text left = element(draft, factor_type(), Use::Read);
  const Text right = expression(draft, factor_type(), 0);
  const Text product = draft.fresh("product");
  draft.emit("let {0} = {1}({2}) * {1}({3})", {product, draft.one_of({"u64", "u64", "i64"}), left, right});
  do {
    const Type type = draft.one_of({"u32", "u32", "i32", "u16"});
    observe(draft, {format("{}({} >> {})", {type, product, draft.one_of({"32", "32", "32", "0", "0", "31"})}), type});
  } while (draft.percent(50));
}

}  // namespace lanewise::generator
