#pragma once

#include "differential/generator/draft.h"

/// Array elements that are in range, unless the draft `may_fail`. Arrays become parameters as they are needed.
namespace lanewise::generator {

enum class Use : std::uint8_t { Read, Write };

/// The name of a parameter of that type and shape, old or new.
Text array_of(Draft& draft, const Type& type, const std::vector<Dimension>& shape, Use use);

/// An element whose subscripts mostly follow the loops around it.
Text element(Draft& draft, const Type& type, Use use);
/// An element of a table, chosen by the data.
Text indexed_element(Draft& draft, const Type& type, Use use);
/// A read that would be out of range but for its condition.
Text guarded_read(Draft& draft, const Type& type);

}  // namespace lanewise::generator
