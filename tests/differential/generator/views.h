#pragma once

#include "differential/generator/accesses.h"

/// Views of a wanted shape, cut out of larger arrays by indices, slices, `None`, `...` and `.T`.
namespace lanewise::generator {

/// A shape from which a view of `shape` can be cut. None of its lengths is a `cut`, so a parameter can have it.
Shape container_of(Draft& draft, const Shape& shape);
/// The subscripts and transposes that turn an array of shape `from` into a view of shape `to`, if any do.
std::optional<Text> selection(Draft& draft, const Shape& from, const Shape& to);

/// A parameter of that shape, old or new.
NamedArray parameter_of(Draft& draft, const Type& type, const Shape& shape, Use use);
/// A view of one of the scopes' arrays, or else of a parameter. An empty shape gives an element.
Text view_of(Draft& draft, const Type& type, const Shape& shape, Use use);

}  // namespace lanewise::generator
