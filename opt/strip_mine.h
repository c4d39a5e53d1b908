#pragma once

#include "analysis/analyses.h"

/// Strip-mining in place: a counted loop runs in strips of a fixed length, so that something can be done between them
/// at no cost to each iteration.
///
///                                         top:      first = phi(start, i);  end = min(n, first + length)
///   header:  i = phi(start, next)         header:   i = phi(first, next)
///            i < n ? body : exit     =>             i < end ? body : between
///                                         between:  i < n ? top : exit
namespace lanewise::opt {

/// Whether the loop counts up to a bound that a strip of `length` cannot overflow, and has a header that may run again.
bool can_strip_mine(const analysis::Analyses& analyses, analysis::LoopId loop, std::int64_t length);

/// The new blocks, for the caller to put into `order`: `top` before the header, and `between` after the latch.
struct Strips {
  ir::BlockId top;
  ir::BlockId between;
};

/// Leaves:  the header's old test, perhaps as dead code.
Strips strip_mine(ir::Function& function, ir::BlockId header, const analysis::Guard& guard, std::int64_t length);

/// The same for a loop that ends with the test `next == stop` of its counter, as a vector loop does.
///
///                                         top:      first = phi(start, next);  end = min(stop, first + length)
///   last:  next == stop ? exit : latch    last:     next >= end ? between : latch
///                                  =>     between:  next == stop ? exit : top
struct LastTest {
  ir::BlockId block;
  ir::ValueId counter;
  std::int64_t step;
};
std::optional<LastTest> find_last_test(const analysis::Analyses& analyses, analysis::LoopId loop);
Strips strip_mine(ir::Function& function, ir::BlockId header, const LastTest& test, std::int64_t length);

}  // namespace lanewise::opt
