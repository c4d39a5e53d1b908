#pragma once

#include <cstdint>
#include <string>

namespace lanewise::generator {

struct Program {
  /// Well typed, with one statement on a line, and a `# DATA:` line for the parameters that need a range.
  std::string source;
  /// The work grows as the square of `n`.
  bool is_quadratic = false;
  /// Its arrays have one shape, and are best passed on the same memory.
  bool tests_aliasing = false;
  /// The work grows as a higher power of `n` and `m`, and its nests are best given tiny tiles.
  bool has_deep_nests = false;
};

/// A random kernel that always ends and mostly succeeds.
Program generate(std::uint64_t seed);

}  // namespace lanewise::generator
