#include "differential/generator/shapes.h"

#include <algorithm>
#include <cctype>

#include "differential/text.h"

namespace lanewise::generator {
namespace {

/// Elements in one statement, with the loops around it, at typical sizes.
constexpr int kMostWork = 1500;
/// Beyond this, the harness must keep `n` short.
constexpr int kLinearWork = 400;

int typical_length(const Dimension& dimension) {
  const int size = is_constant(dimension) ? std::stoi(dimension.extent) : dimension.extent == "m" ? 5 : 21;
  return dimension.scale * size + dimension.padding;
}

std::int64_t work(const Draft& draft, const Shape& shape) {
  std::int64_t elements = 1;
  for (const Loop& loop : draft.loops()) elements *= typical_length({loop.extent});
  for (const Extent& extent : shape) elements *= typical_length(extent.room);
  return elements;
}

Extent any_extent(Draft& draft, const Shape& shape) {
  if (!shape.empty() && draft.percent(20)) return draft.random.pick(shape);
  const std::vector<Loop> loops = draft.loops();
  if (!loops.empty() && draft.percent(25)) {
    const Loop loop = draft.random.pick(loops);
    const char* triangle = draft.random.pick({"({0} + 1)", "({0} + 1)", "({1} - {0})", "{0}"});
    return {{loop.extent}, format(triangle, {loop.index, loop.extent})};
  }
  if (draft.percent(1)) return {{"1"}, "0"};
  if (draft.percent(30)) return constant_extent(draft.random.pick({1, 2, 2, 3, 3, 4, 4, 5, 8, 16}));
  return {{draft.percent(60) ? "n" : "m"}};
}

/// A size or a parameter that each call makes either 1 or as long as `extent`.
Text stretching_name(Draft& draft, const Extent& extent, bool is_size) {
  const Text prefix = is_size ? "size" : "length";
  Text full = extent.text();
  std::erase(full, ' ');
  for (const StretchingSize& old : draft.stretching_sizes) {
    if (old.full == full && old.name.starts_with(prefix) && draft.percent(70)) return old.name;
  }
  Text name = draft.fresh(prefix);
  draft.stretching_sizes.push_back({name, full});
  if (is_size) {
    draft.size_parameters.push_back(format("of_{0}: u8[{0}]", {name}));
  } else {
    draft.bounded_parameters.push_back(name + ": i64");
  }
  return name;
}

/// A condition that holds or fails throughout a statement.
Text steady_condition(Draft& draft) {
  const std::vector<Loop> loops = draft.loops();
  if (!loops.empty() && draft.percent(60)) {
    return format(draft.random.pick({"{} % 2 == 0", "{} == 0", "{} > 1"}), {draft.random.pick(loops).index});
  }
  const Text name = draft.fresh("choice");
  draft.bounded_parameters.push_back(name + ": u8[2]");
  draft.ranges.push_back(name + "=0..2");
  return format("{}[{}] == 0", {name, loops.empty() ? "0" : loops.back().index + " & 1"});
}

/// An axis that stretches to `extent`.
Extent stretching(Draft& draft, const Extent& extent) {
  if (is_one(extent)) return extent;
  if (draft.may_fail && draft.percent(8)) return new_extent(draft, {});
  if (draft.percent(55)) return constant_extent(1);
  const bool is_known_to_host = extent.cut.empty();
  if (is_known_to_host && draft.percent(45)) return {{stretching_name(draft, extent, true)}};
  const Dimension room = padded(extent.room, fewest(extent.room) == 0 ? 1 : 0);
  if (is_known_to_host && draft.percent(35)) return {room, stretching_name(draft, extent, false)};
  return {room, format("({} ? 1 : {})", {steady_condition(draft), extent.text()})};
}

void drop_leading_ones(Draft& draft, Shape& shape) {
  while (!shape.empty() && is_one(shape.front()) && draft.percent(70)) shape.erase(shape.begin());
}

}  // namespace

Extent constant_extent(int length) { return {{std::to_string(length)}}; }

bool is_constant(const Dimension& dimension) {
  return std::ranges::all_of(dimension.extent, [](unsigned char letter) { return std::isdigit(letter) != 0; });
}

bool is_one(const Extent& extent) { return extent == constant_extent(1); }

int fewest(const Dimension& dimension) {
  return dimension.padding + (is_constant(dimension) ? dimension.scale * std::stoi(dimension.extent) : 0);
}

Dimension padded(Dimension dimension, int padding) {
  if (is_constant(dimension)) return {std::to_string(fewest(dimension) + padding)};
  dimension.padding += padding;
  return dimension;
}

Text shape_text(const Shape& shape) {
  std::vector<Text> lengths;
  for (const Extent& extent : shape) lengths.push_back(extent.text());
  return differential::join(lengths, ", ");
}

Extent new_extent(Draft& draft, const Shape& shape) {
  const std::int64_t before = work(draft, shape);
  Extent extent = any_extent(draft, shape);
  if (before * typical_length(extent.room) > kMostWork) extent = {{"m"}};
  if (before * typical_length(extent.room) > kMostWork) extent = constant_extent(draft.between(1, 2));
  if (before * typical_length(extent.room) > kLinearWork) draft.is_quadratic = true;
  return extent;
}

Shape new_shape(Draft& draft) {
  Shape shape;
  for (int rank = draft.random.pick({1, 1, 1, 1, 2, 2, 2, 2, 2, 3, 3, 4}); rank > 0; --rank) {
    shape.insert(shape.begin(), new_extent(draft, shape));
  }
  return shape;
}

Shape narrowed(Draft& draft, Shape shape) {
  for (Extent& extent : shape) {
    if (draft.percent(25)) extent = stretching(draft, extent);
  }
  drop_leading_ones(draft, shape);
  return shape;
}

std::pair<Shape, Shape> split_shape(Draft& draft, const Shape& shape) {
  Shape left = shape;
  Shape right = shape;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (draft.percent(60)) continue;
    Shape& side = draft.percent(35) ? left : right;
    side[axis] = stretching(draft, shape[axis]);
  }
  drop_leading_ones(draft, draft.percent(35) ? left : right);
  return {left, right};
}

}  // namespace lanewise::generator
