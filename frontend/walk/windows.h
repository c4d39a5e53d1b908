#pragma once

#include "frontend/walk/context.h"

/// Slices that a loop slides along memory, as `x[i:i + taps]`. The same element of neighbouring windows fills a
/// vector, so the loop gives better lanes than a short window does.
namespace lanewise::frontend {

/// Whether the innermost loop slides some arrays of `value`, leaves the others in place, and writes none of them.
bool is_window(Context& context, const ArrayValue& value);

/// Adds to `window_slots`, if `size` follows from the arguments alone.
void note_window_size(Context& context, ValueId size);

}  // namespace lanewise::frontend
