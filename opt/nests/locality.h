#pragma once

#include "opt/nests/schedule.h"

/// How the accesses of a nest walk through memory.
namespace lanewise::opt::nests {

inline constexpr int kCacheLineBytes = 64;

/// How far an access moves from one iteration of a loop to the next.
struct Stride {
  enum class Kind : std::uint8_t {
    Constant,  // By `elements`, which may be 0.
    Near,      // Along the axis with the smallest stride, but by an amount that is known only at run time.
    Far,       // From row to row.
    Irregular,
  };

  Kind kind = Kind::Constant;
  std::int64_t elements = 0;
  int axes_inside = 0;  // Of a far one: how many have smaller strides.

  bool is_still() const { return kind == Kind::Constant && elements == 0; }
  bool is_unit() const { return kind == Kind::Constant && (elements == 1 || elements == -1); }
};

Stride stride_of(const Nest& nest, ir::ValueId access, int loop);

/// The cache lines that an access brings in and does not use, for each iteration, if `loop` is the innermost.
float waste_of(const Nest& nest, ir::ValueId access, int loop);
/// The same for a statement.
float waste_in(const Nest& nest, int statement, int loop);

}  // namespace lanewise::opt::nests
