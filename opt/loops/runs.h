#pragma once

#include <unordered_map>
#include <vector>

#include "analysis/analyses.h"
#include "opt/loops/modulo.h"

namespace lanewise::opt {

/// The subscripts of a ring buffer are piecewise linear. A *run* is a stretch of iterations in which none of them
/// wraps, so that each grows by a constant stride, and each test that they depend on keeps its outcome.
///
///   (head + i) & 1023                          stride 1, until it is 1023
///   at += 1;  if at == size { at = 0 }         stride 1, until the test changes
struct Runs {
  /// A value that is linear within a run.
  struct Piece {
    enum class Kind : std::uint8_t {
      Linear,     // It follows from its operands, or is an induction.
      Cursor,     // A phi of the loop. A run ends unless its next value is a stride further.
      Modulo,     // A run ends where it wraps.
      Extension,  // A run ends where its operand wraps.
      Test,       // A run ends where it may change.
      Choice,     // A select, or the phi of an `if`. A run ends at once where it resets a cursor.
    };

    ir::ValueId value;
    Kind kind;
    std::int64_t stride;
    ir::Values operands;  // For a choice, as those of a select.
  };

  std::int64_t stride_of(ir::ValueId value) const { return positions.contains(value) ? piece(value).stride : 0; }
  const Piece& piece(ir::ValueId value) const { return pieces[positions.at(value)]; }

  analysis::LoopId loop;
  std::vector<Piece> pieces;  // Operands first.
  std::unordered_map<ir::ValueId, std::size_t> positions;
  std::vector<analysis::Polynomial> cursor_periods;  // How far each jumps, up or down, if that can be told.
};

/// Shorter rings are not worth a loop for each run.
inline constexpr std::int64_t kShortestRing = 16;

/// Nothing if no subscript wraps. The loop must be innermost.
std::optional<Runs> find_runs(const analysis::Analyses& analyses, analysis::LoopId loop);

}  // namespace lanewise::opt
