#pragma once

#include "frontend/emit/emitter.h"

/// Loads and stores of the types that differ in memory and in registers.
namespace lanewise::frontend {

/// Between a value and its bits in memory, for every type but `Bit`. Storing an f32 as a 16-bit float rounds it.
ValueId from_storage(Emitter& emit, dsl::Type type, ValueId bits);
ValueId to_storage(Emitter& emit, dsl::Type type, ValueId value);

/// The nearest value of `half` to one of type `from`, as an f32.
ValueId round_to_half(Emitter& emit, dsl::Type half, dsl::Type from, ValueId value);

/// For the bit at `position` of an array, which lies in `byte`.
ValueId test_bit(Emitter& emit, ValueId byte, ValueId position);
ValueId with_bit(Emitter& emit, ValueId byte, ValueId position, ValueId value);

}  // namespace lanewise::frontend
