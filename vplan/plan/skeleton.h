#pragma once

#include <optional>
#include <vector>

#include "vplan/plan/recipe.h"

/// The loops that run a plan's body, as data.
///
/// A *step* runs the body once for VF x UF iterations: UF *parts* of VF lanes each. The body is emitted once for each
/// *version*, and the versions run in this order, each for as long as it can:
///
///     run-time checks ---- too few iterations ----------------------------+
///           |                                                             |
///     [delay line]   masked steps as long as a short dependence distance  |
///           |                                                             |
///       +-> [head]   the epilogue's code, up to an aligned address        |
///       |   |                                                             |
///       |   [streaming]   whole steps whose stores bypass the cache       |
///       |   |                                                             |
///       |   main     whole steps of VF x UF                               |
///       |   |                                                             |
///       +-- epilogue masked or overlapping steps for the rest             |
///           |                                                             |
///     live-outs --> the scalar loop, for whatever is left <---------------+
///
/// Where there is a head, the main loop goes back to it for its epilogue, so that one copy of the code serves both.
/// The main loop has no cold code and no exits of its own: a step that meets one before it has stored anything is
/// abandoned, and *restarted* by the epilogue.
namespace lanewise::vplan {

/// A recipe that is done in another way at one width.
struct Override {
  RecipeId recipe;
  RecipeKind kind;
};

/// So many of one operation, as a recipe's price lists them for one step.
struct PricedOperations {
  RecipeId recipe;
  ir::Op op;
  int count;
};

struct Version {
  enum class Role : std::uint8_t {
    DelayLine,
    Streaming,
    Main,
    Epilogue,
    Once,  // One whole step is the whole loop.
  };

  Role role;
  int vf;
  int uf;
  bool is_masked = false;  // Only the first so many lanes of a step are active, as counted at run time.
  bool overlaps = false;   // A step that would pass the end starts earlier instead: see repetition.h.
  ir::SmallVector<Override> overrides = {};

  /// What the cost model found for one step.
  float cycles = 0;
  float usual_share = 1;      // Of those cycles, allowing for data that seldom needs its guards.
  float code_size = 0;        // In instructions.
  float share_of_memory = 0;  // Of its work, in loads and stores.
  /// Kept under `verify`, for the executor to compare with what it emits.
  std::optional<std::vector<PricedOperations>> priced = {};

  int lanes() const { return vf * uf; }
  /// Whether it can stop after any number of iterations, and so run a head or a tail.
  bool stops_anywhere() const { return is_masked || overlaps; }
  bool uses(RecipeKind kind) const { return std::ranges::count(overrides, kind, &Override::kind) != 0; }
  RecipeKind kind_of(RecipeId id, const Recipe& recipe) const {
    const Override* found = std::ranges::find(overrides, id, &Override::recipe);
    return found == overrides.end() ? recipe.kind : found->kind;
  }
};

/// How the scalar loop goes on after the vector code.
enum class Remainder : std::uint8_t {
  None,     // It has only its exit to take.
  Instead,  // The vector code runs all of a constant number of iterations, or else cold scalar code does.
  Once,     // It runs whatever is left: the iteration that leaves or fails, or all that a check refused.
  Between,  // It runs one iteration and tries the vector code again, since a check may hold for only a stretch.
};

/// A short first step that brings an access to a register's boundary.
struct Head {
  RecipeId access;
  int fewest_iterations;  // A shorter loop does not win the step back.
};

/// When the streaming version runs: once the array that it fills would not stay in the cache anyway.
struct Streaming {
  std::int64_t cache_elements;
  std::optional<int> chunks_slot;  // For a chunk of a shared loop: where its frame says how many share the cache.
};

struct Skeleton {
  int vf = 1;
  int uf = 1;
  std::vector<Version> versions = {};  // In the order of their roles.
  std::optional<Head> head = {};
  std::optional<Streaming> streaming = {};
  bool defers_streaming = false;  // It would have that version, were the kernel compiled for large arrays.
  /// If the main loop abandons steps that need cold code: how long the epilogue then runs before it is tried again.
  std::optional<int> iterations_after_restart = {};
  int fewest_iterations = 1;  // For fewer, the scalar loop runs alone.
  int shortest_step = 1;      // Likewise, if a run-time check allows a step fewer lanes than this.
  std::optional<std::int64_t> most_iterations = {};  // In one go, where the state counts positions in 32 bits.
  /// If the vector code runs exactly so many iterations, or none.
  std::optional<std::int64_t> exact_iterations = {};
  /// The scalar loop runs so many first, in case an exit comes before the vectors' set-up could pay.
  int scalar_iterations_first = 0;
  Remainder remainder = Remainder::Once;

  float setup_cycles = 0;
  float cycles = 0;  // For the whole loop, at the trip count assumed.

  int lanes() const { return vf * uf; }
  /// Whether the epilogue's code runs first, and the main loop goes back to it.
  bool starts_with_epilogue() const { return head.has_value() || iterations_after_restart.has_value(); }
  const Version* find(Version::Role role) const {
    const auto found = std::ranges::find(versions, role, &Version::role);
    return found == versions.end() ? nullptr : &*found;
  }
};

}  // namespace lanewise::vplan
