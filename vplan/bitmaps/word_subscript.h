#pragma once

#include "vplan/plan/runtime_check.h"
#include "vplan/source_loop.h"

/// The subscript of the word that holds a bit of a bitmap, where each iteration goes on to the next bit, or
/// likewise of the scale or the chroma that a block of elements shares:
///
///     pixels[y * pitch + (left + x) / 8]      position  left + x
///                                             shift     3
///                                             offsets   y * pitch
///
/// Vector code runs only while the position is not negative. All ways of dividing it agree then.
namespace lanewise::vplan {

struct WordSubscript {
  ir::ValueId position;
  int shift;           // A word has 2^shift bits.
  ir::Values offsets;  // Invariant numbers of words.
};

std::optional<WordSubscript> as_word_subscript(const analysis::Analyses& analyses, const analysis::Shapes& shapes,
                                               analysis::LoopId loop, ir::ValueId subscript);

/// If `condition` is the bounds check of such a subscript, adds the run-time check that replaces it. It does so even if
/// only some iterations make the check: a bitmap has a bit for every row, and if not, scalar code runs the rest.
bool check_bitmap_in_advance(const SourceLoop& source, ir::ValueId condition, RuntimeChecks& checks);

/// The run-time checks under which every iteration could make `access`. None unless its last subscript is a word's,
/// and the others are invariant.
ir::SmallVector<check::WordInBounds> checks_for_bitmap(const SourceLoop& source, ir::ValueId access);

}  // namespace lanewise::vplan
