#pragma once

#include <vector>

#include "vplan/filters/paths.h"

/// A *cursor* is a phi that moves one way, by a few places that the iteration's conditions decide, and serves only to
/// say where stores go. They *append* to an array if they fill the places that it moves over:
///
///     if c < 128 { y[at] = c; at += 1 }                          path       c < 128    otherwise
///     else { y[at] = a; y[at + 1] = b; at += 2 }                 moves      1          2
///                                                                writes     {0}        {0, 1}
namespace lanewise::vplan {

/// `scale * cursor + rest + offset`
struct CursorOffset {
  std::int64_t scale = 0;
  RecipeId rest = RecipeId::none;  // An invariant, or none for 0.
  std::int64_t offset = 0;
};

/// The stores to one array.
struct Append {
  struct Source {
    RecipeId store;
    Paths::Set paths;  // On which it is the last to write the slot.
  };
  struct Slot {
    ir::SmallVector<Source> sources;
    Paths::Set kept = 0;  // The paths on which the cursor moves over it.
  };

  CursorOffset first;  // The index of slot 0.
  Recipes stores;
  std::vector<Slot> slots;
  bool stores_first = false;  // Every path writes all the slots, kept or not.
};

/// Values that must lie from 0 up to, but not including, a limit. In a step they lie from `behind`, taken at the
/// cursor's value before it, to `ahead`, taken at its value after.
struct CursorBound {
  CursorOffset behind;
  CursorOffset ahead;
  RecipeId extent;  // None if the limit is a constant.
  std::int64_t limit = 0;
};

struct Cursor {
  RecipeId phi;
  Paths paths;
  int direction = 1;
  /// Entry k has the paths on which it moves more than k places.
  ir::SmallVector<Paths::Set> moves;
  std::vector<Append> appends;
  Recipes checks;  // The `Require` recipes, which the bounds stand for.
  std::vector<CursorBound> bounds;
};

/// Nothing unless all the stores at the phi append.
std::optional<Cursor> as_cursor(const Plan& plan, RecipeId phi);

}  // namespace lanewise::vplan
