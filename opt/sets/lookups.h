#pragma once

#include "ir/builder.h"
#include "opt/sets/step_function.h"

/// The ways to compute a step function without comparing its key with each constant. They take a few scalar
/// instructions, and their tables are small enough to stay in vector registers, where that can be.
namespace lanewise::opt {

enum class Lookup : std::uint8_t {
  Ranges,   // key - low <= length, for each run
  Hashed,   // MEMBERS[key & 15] == key, for bytes that differ in their low halves
  Nibbles,  // LOW[key & 15] & HIGH[key >> 4] != 0 (Langdale and Lemire, "Parsing gigabytes of JSON per second", 2019)
  BitSet,   // WORDS[d >> 5] >> d & 1, where d is min(key - first, span)
  Table,    // VALUES[d]
};

/// Nothing if so many comparisons cost no more.
std::optional<Lookup> choose_lookup(const StepFunction& function, ir::Type result, int comparisons);

/// Adds the tables that it needs to the builder's function, and to its `KernelInfo`.
ir::ValueId write_lookup(ir::Builder& builder, Lookup lookup, const StepFunction& function, ir::ValueId key,
                         ir::Type result);

}  // namespace lanewise::opt
