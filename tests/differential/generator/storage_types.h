#pragma once

#include <string>

#include "differential/random.h"

/// Brings storage types into random programs.
namespace lanewise::generator {

/// Redeclares some of a program's `f32`s as `f16` or `bf16`, and some of its `bool` vectors as `bit`s. These read and
/// are written as the types that they replace, so a program of any family stays well typed.
std::string with_storage_types(const std::string& source, differential::Random random);

}  // namespace lanewise::generator
