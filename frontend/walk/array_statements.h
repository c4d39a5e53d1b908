#pragma once

#include "frontend/walk/context.h"

/// Assigning and naming arrays: where an expression is stored, and where it stays fused.
namespace lanewise::frontend {

void assign_array(Context& context, const Stmt& stmt);

/// A `let`, which is stored only if its readers should not compute its elements themselves.
void name_array(Context& context, const Stmt& stmt);

/// The value itself if it is stored already, or else a copy.
const ArrayValue& stored(Context& context, const ArrayValue& value, std::string_view name = {});

}  // namespace lanewise::frontend
