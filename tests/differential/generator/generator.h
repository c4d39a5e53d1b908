#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace lanewise::generator {

/// A size or an integer parameter that a call should make either 1 or `full`, which is an expression of other sizes.
struct StretchingSize {
  std::string name;
  std::string full;
};

struct Program {
  /// Well typed, with one statement on a line, and a `# DATA:` line for the parameters that need a range.
  std::string source;
  /// The work grows as the square of `n`.
  bool is_quadratic = false;
  /// Its arrays have one shape, and are best passed on the same memory.
  bool tests_aliasing = false;
  /// The work grows as a higher power of `n` and `m`, and its nests are best given tiny tiles.
  bool has_deep_nests = false;
  /// Its arrays broadcast and have many axes, so `m` should be short, and sizes of 0 and 1 matter.
  bool has_shapes = false;
  /// Some calls should have shapes that do not fit.
  bool may_misfit = false;
  std::vector<StretchingSize> stretching_sizes;
  /// The types that each of the kernel's type variables may stand for.
  std::map<std::string, std::vector<std::string>> type_variables;
};

/// A random kernel that always ends and mostly succeeds.
Program generate(std::uint64_t seed);

}  // namespace lanewise::generator
