#include "differential/generator/views.h"

#include <algorithm>
#include <span>

#include "differential/generator/expressions.h"
#include "differential/generator/shapes.h"
#include "differential/text.h"

namespace lanewise::generator {
namespace {

using Axes = std::span<const Extent>;
using std::to_string;

Shape reversed(const Shape& shape) { return {shape.rbegin(), shape.rend()}; }

bool differ_by_constant(const Dimension& a, const Dimension& b) {
  return is_constant(a) ? is_constant(b) : a.extent == b.extent && a.scale == b.scale;
}

bool is_double_of(const Extent& from, const Extent& to) {
  return to.cut.empty() && to.room.padding == 0 && from.room.extent == to.room.extent &&
         from.room.scale == 2 * to.room.scale;
}

/// An axis counts as having one element, though a few calls give it none.
bool can_slice(const Extent& from, const Extent& to) {
  if (from == to || is_one(to)) return true;
  if (!from.cut.empty()) return false;
  const bool is_comparable = is_constant(to.room) || differ_by_constant(from.room, to.room);
  return is_double_of(from, to) || (is_comparable && fewest(from.room) >= fewest(to.room));
}

Text index_into(Draft& draft, const Extent& axis) {
  if (!axis.cut.empty()) return draft.one_of({"0", "-1"});
  for (const Loop& loop : draft.loops()) {
    if (loop.extent == axis.room.extent && draft.percent(75)) return loop.index;
  }
  const int length = std::max(fewest(axis.room), 1);
  return draft.number(-length, length - 1);
}

Text slice_of(Draft& draft, const Extent& from, const Extent& to) {
  if (from == to) return draft.percent(88) ? ":" : "::-1";
  if (!from.cut.empty()) return draft.one_of({":1", "-1:"});
  if (is_double_of(from, to)) return from.room.padding == 0 ? "::2" : format("1:2 * {} + 1:2", {to.text()});

  const int slack = std::max(fewest(from.room) - fewest(to.room), 0);
  const int start = draft.between(0, slack);
  if (slack > 0 && draft.percent(slack > 2 ? 50 : 12)) {
    const Text offset = draft.bounded_parameter("i64", "0", to_string(slack + (draft.may_fail ? 2 : 1)));
    return format("{0}:{0} + {1}", {offset, to.text()});
  }
  if (to.cut.empty() && draft.percent(55)) {
    const Text stop = start == slack ? "" : to_string(start - slack);
    if (is_constant(to.room)) return format("{}:{}", {to_string(start - slack - fewest(to.room)), stop});
    return format("{}:{}", {start == 0 ? "" : to_string(start), stop});
  }
  if (to.cut != "0" && draft.percent(15)) return format("{1} + {0}:{0}:-1", {to_string(start - 1), to.text()});
  return start == 0 ? ":" + to.text() : format("{0}:{1} + {0}", {to_string(start), to.text()});
}

enum class Step : std::uint8_t { Slice, Index, NewAxis };

/// Searches for steps that use up the axes of both shapes, and adds them to `steps`.
bool match_axes(Draft& draft, Axes from, Axes to, std::vector<Step>& steps) {
  using enum Step;
  if (from.empty() && to.empty()) return true;
  const auto order = draft.percent(70) ? std::vector{Slice, NewAxis, Index} : std::vector{Index, NewAxis, Slice};
  for (const Step step : order) {
    const bool takes = step != NewAxis;
    const bool gives = step != Index;
    if ((takes && from.empty()) || (gives && to.empty())) continue;
    if ((step == Slice && !can_slice(from[0], to[0])) || (step == NewAxis && !is_one(to[0]))) continue;
    steps.push_back(step);
    if (match_axes(draft, from.subspan(takes ? 1 : 0), to.subspan(gives ? 1 : 0), steps)) return true;
    steps.pop_back();
  }
  return false;
}

/// Leaves out a run of whole axes, behind `...` or at the end.
void abbreviate(Draft& draft, std::vector<Text>& parts) {
  if (draft.percent(25)) {
    const auto first = std::ranges::find(parts, ":");
    const auto end = std::find_if(first, parts.end(), [](const Text& part) { return part != ":"; });
    parts.insert(parts.erase(first, end), "...");
    if (parts.size() == 1 && draft.percent(80)) parts.clear();
  } else {
    while (!parts.empty() && parts.back() == ":") parts.pop_back();
  }
}

std::optional<Text> subscripts(Draft& draft, const Shape& from, const Shape& to) {
  std::vector<Step> steps;
  if (!match_axes(draft, from, to, steps)) return std::nullopt;
  std::vector<Text> parts;
  auto source = from.begin();
  auto result = to.begin();
  for (const Step step : steps) {
    if (step == Step::Slice) parts.push_back(slice_of(draft, *source, *result));
    if (step == Step::Index) parts.push_back(index_into(draft, *source));
    if (step == Step::NewAxis) parts.push_back(draft.percent(90) ? "None" : "newaxis");
    if (step != Step::NewAxis) ++source;
    if (step != Step::Index) ++result;
  }
  abbreviate(draft, parts);
  return parts.empty() ? "" : format("[{}]", {differential::join(parts, ", ")});
}

std::optional<Text> transposed_selection(Draft& draft, const Shape& from, const Shape& to) {
  const bool transposes_first = to.size() < 2 || draft.percent(50);
  const std::optional<Text> text =
      transposes_first ? subscripts(draft, reversed(from), to) : subscripts(draft, from, reversed(to));
  if (!text) return std::nullopt;
  return transposes_first ? ".T" + *text : *text + ".T";
}

}  // namespace

Shape container_of(Draft& draft, const Shape& shape) {
  Shape container;
  for (const Extent& extent : shape) {
    if (is_one(extent) && draft.percent(50)) continue;
    Dimension room = extent.room;
    if (draft.percent(22)) {
      room = padded(room, draft.between(1, 2));
    } else if (extent.cut.empty() && !is_constant(room) && room == Dimension{room.extent} && draft.percent(5)) {
      room.scale = 2;
    }
    container.push_back({room});
  }
  if (container.empty() || (container.size() < kHighestRank && draft.percent(draft.loops().empty() ? 10 : 35))) {
    const std::vector<Loop> loops = draft.loops();
    const Extent indexed = loops.empty() ? constant_extent(draft.between(1, 3)) : Extent{{loops.back().extent}};
    container.insert(container.begin() + draft.between(0, static_cast<int>(container.size())), indexed);
  }
  return draft.percent(15) ? reversed(container) : container;
}

std::optional<Text> selection(Draft& draft, const Shape& from, const Shape& to) {
  const bool is_square = from.size() > 1 && from == reversed(from);
  if (!draft.percent(is_square ? 40 : 3)) {
    if (std::optional<Text> text = subscripts(draft, from, to)) return text;
  }
  if (std::optional<Text> text = transposed_selection(draft, from, to)) return text;
  return subscripts(draft, from, to);
}

NamedArray parameter_of(Draft& draft, const Type& type, const Shape& shape, Use use) {
  std::vector<Dimension> dimensions;
  for (const Extent& extent : shape) dimensions.push_back(extent.room);
  const Text name = array_of(draft, type, dimensions, use);
  return {name, type, shape, std::ranges::find(draft.arrays, name, &Array::name)->is_written};
}

Text view_of(Draft& draft, const Type& type, const Shape& shape, Use use) {
  std::vector<NamedArray> named;
  for (const Scope& scope : draft.scopes) named.insert(named.begin(), scope.arrays.rbegin(), scope.arrays.rend());
  for (const NamedArray& array : named) {
    if (array.type != type || (use == Use::Write && !array.is_writable) || draft.percent(25)) continue;
    const std::optional<Text> text = selection(draft, array.shape, shape);
    if (text) return use == Use::Read ? kept_exact(draft, type, array.name + *text) : array.name + *text;
  }

  Shape container = container_of(draft, shape);
  // If these become bits, a slice may then start anywhere in a byte or a word.
  if (is_bool(type) && container.size() == 1 && draft.percent(50)) {
    container[0].room = padded(container[0].room, draft.random.pick({9, 70}));
  }
  const NamedArray array = parameter_of(draft, type, container, use);
  const Text view = array.name + selection(draft, container, shape).value();
  return use == Use::Read && array.is_writable ? kept_exact(draft, type, view) : view;
}

}  // namespace lanewise::generator
