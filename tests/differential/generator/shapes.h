#pragma once

#include "differential/generator/draft.h"

/// The shapes of array expressions, and the smaller shapes that broadcast to them.
namespace lanewise::generator {

inline constexpr std::size_t kHighestRank = 4;

Extent constant_extent(int length);
bool is_constant(const Dimension& dimension);
/// Whether it is the constant 1.
bool is_one(const Extent& extent);
/// The elements that it has in every call.
int fewest(const Dimension& dimension);
Dimension padded(Dimension dimension, int padding);
/// The lengths, separated by commas.
Text shape_text(const Shape& shape);

/// An axis to add to `shape`, short enough that the loops around here can afford the result.
Extent new_extent(Draft& draft, const Shape& shape);
Shape new_shape(Draft& draft);

/// A shape that broadcasts to `shape`, unless the draft `may_fail`.
Shape narrowed(Draft& draft, Shape shape);
/// Two shapes that broadcast together to `shape`, unless the draft `may_fail`.
std::pair<Shape, Shape> split_shape(Draft& draft, const Shape& shape);

}  // namespace lanewise::generator
