#include "differential/generator/accesses.h"

#include <algorithm>
#include <cctype>

#include "differential/generator/expressions.h"
#include "differential/text.h"

namespace lanewise::generator {
namespace {

constexpr int kPadding = 20;

bool is_constant(const Text& extent) { return std::isdigit(extent[0]) != 0; }

std::vector<Loop> loops_over(const Draft& draft, const Text& extent) {
  std::vector<Loop> loops = draft.loops();
  std::erase_if(loops, [&](const Loop& loop) { return loop.extent != extent; });
  return loops;
}

bool can_subscript(const Draft& draft, const Dimension& dimension) {
  return dimension.padding > 0 || is_constant(dimension.extent) || !loops_over(draft, dimension.extent).empty();
}

Text plus(const Text& index, int offset) {
  return offset == 0 ? index : format("{} {} {}", {index, offset < 0 ? "-" : "+", std::to_string(std::abs(offset))});
}

Text strided_subscript(Draft& draft, const Loop& loop, int scale) {
  const Text factor = std::to_string(scale);
  if (draft.channels > 0 && draft.channels <= scale) return format("{} * {} + @", {factor, loop.index});
  for (const Loop& other : loops_over(draft, factor)) {
    if (other.index != loop.index) return format("{} * {} + {}", {factor, loop.index, other.index});
  }
  switch (draft.between(0, 11)) {
    case 0: return format("{} * {}", {loop.index, draft.bounded_parameter("i64", "0", std::to_string(scale + 1))});
    case 1: return format("{} + {}", {loop.index, loop.extent});
    case 2: return loop.index;
    case 3: return format("{} * ({} - 1 - {})", {factor, loop.extent, loop.index});
    default: return plus(factor + " * " + loop.index, draft.between(0, scale - 1));
  }
}

Text padded_subscript(Draft& draft, const Loop& loop, int padding) {
  for (const Loop& other : draft.loops()) {
    const bool fits = is_constant(other.extent) && std::stoi(other.extent) <= padding;
    if (fits && other.index != loop.index && draft.percent(70)) return format("{} + {}", {loop.index, other.index});
  }
  switch (draft.between(0, 15)) {
    case 0:
    case 1: return format("{} + {}", {loop.index, draft.bounded_parameter("i64", "0", std::to_string(padding + 1))});
    case 2: return draft.number(0, padding - 1);
    case 3: return format("{} - {}", {loop.extent, loop.index});
    case 4: return loop.extent + " / 2";
    case 5:
    case 6:
    case 7: return plus(loop.index, draft.between(0, padding));
    default: return plus(loop.index, draft.between(0, 2));
  }
}

Text plain_subscript(Draft& draft, const Loop& loop) {
  if (draft.may_fail && draft.percent(6)) return plus(loop.index, draft.between(-1, 2));
  if (loop.margin > 0 && draft.percent(60)) return plus(loop.index, draft.between(-loop.margin, loop.margin));
  if (!draft.has_odd_accesses || draft.percent(65)) return loop.index;
  const char* pattern = draft.random.pick({"{1} - 1 - {0}", "{1} - 1 - {0}", "{1} - 1 - {0}", "{0} / 2", "0", "{1} / 2",
                                           "{1} - 1", "max({0} - 1, 0)", "min({0} + 2, {1} - 1)", "({0} + 1) % {1}",
                                           "i32({0})", "u8({0})", "{0} & -2"});
  return format(pattern, {loop.index, loop.extent});
}

Text subscript(Draft& draft, const Dimension& dimension) {
  const std::vector<Loop> loops = loops_over(draft, dimension.extent);
  if (dimension.extent == std::to_string(draft.channels)) return "@";
  if (loops.empty()) {
    return draft.number(0, (is_constant(dimension.extent) ? std::stoi(dimension.extent) : dimension.padding) - 1);
  }
  const Loop loop = draft.percent(60) ? loops.back() : draft.random.pick(loops);
  if (dimension.scale > 1) return strided_subscript(draft, loop, dimension.scale);
  return dimension.padding > 0 ? padded_subscript(draft, loop, dimension.padding) : plain_subscript(draft, loop);
}

std::vector<Dimension> new_dimensions(Draft& draft) {
  const std::vector<Loop> loops = draft.loops();
  if (loops.empty()) return {{draft.channels > 0 ? std::to_string(draft.channels) : "2"}};
  const Text extent = draft.percent(60) ? loops.back().extent : draft.random.pick(loops).extent;
  if (draft.channels > 0 && draft.percent(85)) {
    // Padded records lie too far apart for shuffles, so they are transposed.
    if (draft.percent(55)) return {{extent}, {std::to_string(draft.channels), 1, draft.percent(25) ? 9 : 0}};
    return {{extent, draft.channels + (draft.percent(15) ? 1 : 0)}};
  }
  const int padding = draft.percent(draft.has_dependences ? 60 : 10) ? kPadding : 0;
  if (loops.size() > 1 && draft.percent(55)) {
    std::vector<Dimension> shape{{loops[loops.size() - 2].extent, 1, padding}, {loops.back().extent, 1, padding}};
    if (loops.size() > 2 && draft.percent(60)) shape[draft.between(0, 1)].extent = loops.front().extent;
    if (draft.percent(40)) std::swap(shape[0], shape[1]);
    if (draft.has_odd_accesses && draft.percent(25)) shape.push_back({draft.number(2, 4)});
    return shape;
  }
  if (!draft.has_odd_accesses || draft.percent(55)) return {{extent, 1, padding}};
  const int stride = draft.random.pick({2, 2, 3, 3, 4, 5, 8});
  if (draft.percent(30)) return {{extent}, {std::to_string(stride)}};
  return {{extent, stride}};
}

/// Reading what is written makes a dependence, which only some drafts want.
bool may_reuse(Draft& draft, const Array& array, Use use) {
  if (use == Use::Write) return array.is_written && draft.percent(draft.has_dependences ? 85 : 20);
  return draft.percent(!array.is_written ? 40 : draft.has_dependences ? 75 : 5);
}

Array new_array(Draft& draft, const Type& type, const std::vector<Dimension>& shape, Use use) {
  const bool is_written = use == Use::Write || (draft.has_dependences && draft.percent(50));
  return draft.arrays.emplace_back(Array{draft.fresh(is_written ? "y" : "x"), type, shape, is_written});
}

/// A read of a new array that holds subscripts below `end`.
Text index_read(Draft& draft, Text end) {
  const Loop loop = draft.loops().back();
  const Text name = draft.fresh("index");
  std::erase(end, ' ');
  draft.arrays.push_back({name, draft.one_of({"i32", "i32", "i32", "i64", "u32", "u16", "u8"}), {{loop.extent}}});
  draft.ranges.push_back(format("{}=0..{}{}", {name, end, draft.may_fail && draft.percent(20) ? "+1" : ""}));
  return format("{}[{}]", {name, loop.index});
}

}  // namespace

Text array_of(Draft& draft, const Type& type, const std::vector<Dimension>& shape, Use use) {
  for (const Array& array : draft.arrays) {
    if (array.type == type && array.shape == shape && may_reuse(draft, array, use)) return array.name;
  }
  return new_array(draft, type, shape, use).name;
}

Text element(Draft& draft, const Type& type, Use use) {
  const std::vector<Loop> loops = draft.loops();
  if (loops.size() > 1 && draft.percent(8)) {
    const Loop& outer = loops[loops.size() - 2];
    const Loop& inner = loops.back();
    const bool is_window = draft.percent(50);
    const Text extent = format("{} {} {}", {outer.extent, is_window ? "+" : "*", inner.extent});
    return format(is_window ? "{}[{} + {}]" : "{0}[{1} * {3} + {2}]",
                  {array_of(draft, type, {{"(" + extent + ")"}}, use), outer.index, inner.index, inner.extent});
  }
  const auto suits = [&](const Array& array) {
    const auto is_reachable = [&](const Dimension& dimension) { return can_subscript(draft, dimension); };
    return array.type == type && std::ranges::all_of(array.shape, is_reachable) &&
           (loops.empty() || !loops_over(draft, array.shape[0].extent).empty()) && may_reuse(draft, array, use);
  };
  const auto old = std::find_if(draft.arrays.rbegin(), draft.arrays.rend(), suits);
  const Array array = old != draft.arrays.rend() ? *old : new_array(draft, type, new_dimensions(draft), use);
  std::vector<Text> subscripts;
  for (const Dimension& dimension : array.shape) subscripts.push_back(subscript(draft, dimension));
  return format("{}[{}]", {array.name, differential::join(subscripts, ", ")});
}

Text indexed_element(Draft& draft, const Type& type, Use use) {
  if (!draft.loops().empty() && draft.percent(50)) {
    const Dimension dimension = draft.percent(50) ? Dimension{"m", 1, 1} : Dimension{"n", 1, kPadding};
    return format("{}[{}]", {array_of(draft, type, {dimension}, use), index_read(draft, dimension.text())});
  }
  const int size = draft.random.pick({2, 4, 8, 16, 16, 32, 64, 128, 256});
  Text table;
  if (use == Use::Read && size <= 64 && draft.percent(40)) {
    std::vector<Text> values(size);
    for (Text& value : values) value = literal(draft, type);
    table = draft.fresh("T");
    draft.items.push_back(
        format("const {}: {}[{}] = [{}]", {table, type, std::to_string(size), differential::join(values, ", ")}));
  } else {
    table = array_of(draft, type, {{std::to_string(size)}}, use);
  }
  const Type key = draft.integer_type();
  const char* pattern = size == 256 ? "{}[u8({})]" : draft.percent(70) ? "{}[({} & {})]" : "{}[clamp({}, 0, {})]";
  return format(pattern, {table, format("{}({})", {key, expression(draft, key, 1)}), std::to_string(size - 1)});
}

Text guarded_read(Draft& draft, const Type& type) {
  const Loop loop = draft.loops().back();
  const Text other = draft.percent(50) ? loop.extent : "m";
  const char* pattern =
      draft.random.pick({"({0} + {2} < {3} ? {1}[{0} + {2}] : {4})", "({0} >= {2} && {0} < {3} ? {1}[{0} - {2}] : {4})",
                         "({3} > {2} && {5} ? {1}[{2}] : {4})"});
  return format(pattern, {loop.index, array_of(draft, type, {{other}}, Use::Read), draft.number(0, 5), other,
                          literal(draft, type), condition(draft, 0)});
}

}  // namespace lanewise::generator
