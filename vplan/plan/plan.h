#pragma once

#include <vector>

#include "analysis/dependences.h"
#include "vplan/plan/runtime_check.h"
#include "vplan/plan/skeleton.h"

/// The plan for one loop: what will be emitted, decided before any of it is.
///
/// Recipes lie in blocks, and blocks in nested regions. A region is a chain that starts and ends with a block, and has
/// one region between each two of its blocks. It is entered only at its entry and left only from its exit, so from
/// outside it is one node, which can be moved, skipped and priced as a whole:
///
///     top region:    [ invariants ] --> vector loop --> [ live-outs ]
///     vector loop:   [ i, x[i], x[i] < 0 ] --> guard --> [ merge, store ]
///     guard:         [ enter if any lane, sqrt ]
///
/// A region's kind says how often its chain runs. A branch on which lanes disagree has become masks, so no other edges
/// are needed. Follows LLVM's VPlan (llvm/docs/VectorizationPlan.rst).
///
/// The words used throughout vplan/:
///
///     lane     one iteration of the scalar loop, of those that run side by side
///     step     one run of the vector loop's body: UF *parts* of VF lanes each
///     active   a lane that has an iteration to run; past the loop's end or an exit, a lane is *idle*
///     mask     the active lanes that reach a recipe through the source's branches
///     row      a varying value in all the lanes of a step
///     piece    as much of a row as one register holds, which depends on the recipe's *width* in bits
namespace lanewise::vplan {

enum class RegionId : std::uint32_t { top = 0, loop = 1, none = ~0U };

enum class RegionKind : std::uint8_t {
  Top,
  VectorLoop,  // Once for each step.
  InnerLoop,   // Until one of its `ExitIf` recipes is taken. `Merge` recipes follow it.
  Guard,       // Once, if its first recipe says that some lane needs it. `Merge` recipes follow it.
  Replicate,   // As scalar code, once for each lane that its first recipe names.
};

struct Block {
  RegionId parent;
  RecipeId first = RecipeId::none;
  RecipeId last = RecipeId::none;
  RegionId predecessor = RegionId::none;  // None for its parent's entry.
  RegionId successor = RegionId::none;    // None for its parent's exit.
};

struct Region {
  RegionKind kind;
  RegionId parent = RegionId::none;
  PlanBlockId entry = PlanBlockId::none;
  PlanBlockId exit = PlanBlockId::none;
  PlanBlockId predecessor = PlanBlockId::none;
  PlanBlockId successor = PlanBlockId::none;
  bool is_cold = false;

  /// For loops.
  std::int32_t source_loop = -1;
  float expected_trips = 1;
  bool is_divergent = false;  // Lanes leave it at different times.
};

/// A load or store of the scalar loop, and the recipe that does it; none if it is not needed.
struct Access {
  ir::ValueId source;
  RecipeId recipe;
};

/// A dependence between two of a plan's `accesses`.
struct Dependence {
  int first;
  int second;
  analysis::Dependence facts;
};

/// How the candidates of a `Selection` recipe compete.
struct Contest {
  RecipeId leader = RecipeId::none;  // The `Selected` recipe that holds the best so far. Without one, the last wins.
  ir::Op beats = ir::Op::FLt;        // Compares a candidate and the best, the smaller first.
  bool keeps_smaller = true;
};

/// A load of what a store wrote a run-time number of iterations earlier.
struct DelayLine {
  RecipeId load;
  RecipeId store;
};

/// How far each lane's index lies from the first's. It holds for a step of at least `fewest_lanes`, in whose first lane
/// an induction is a multiple of `period` or of the step's length.
struct IndexPattern {
  static constexpr int kFewestLanes = 4;
  std::int32_t phi;  // The induction, among the scalar loop's phis.
  int period;
  int fewest_lanes = kFewestLanes;
  std::vector<int> offsets = {};
};

/// A replicate region reads its masks as one integer.
inline constexpr int kLanesInWord = 64;

class Plan {
 public:
  /// How far the passes have come, which says what the verifier may expect.
  enum class Form : std::uint8_t {
    Built,     // In the order of the source.
    Ordered,   // The order meets every dependence, and what could not is replicated.
    Selected,  // No placeholder is left.
    Sized,     // Every recipe has a width.
    Complete,  // There is a skeleton.
  };

  /// Makes the top region and the vector loop, with empty blocks.
  Plan();

  const Recipe& operator[](RecipeId id) const { return recipes[id]; }
  Recipe& operator[](RecipeId id) { return recipes[id]; }
  const Block& operator[](PlanBlockId id) const { return blocks[id]; }
  const Region& operator[](RegionId id) const { return regions[id]; }

  PlanBlockId preheader() const { return regions[RegionId::top].entry; }
  RegionId region_of(RecipeId id) const { return blocks[recipes[id].block].parent; }
  /// Whether a recipe runs once in every step.
  bool is_top_level(RecipeId id) const { return region_of(id) == RegionId::loop; }
  bool is_invariant(RecipeId id) const { return recipes[id].block == preheader(); }
  bool is_cold(RecipeId id) const { return regions[region_of(id)].is_cold; }
  /// The block of the same region that follows this one, past the region between them. None after the exit.
  PlanBlockId next_block(PlanBlockId id) const {
    const RegionId between = blocks[id].successor;
    return between == RegionId::none ? PlanBlockId::none : regions[between].successor;
  }
  /// The child of the vector loop that holds a recipe, or none.
  RegionId outermost_region_of(RecipeId id) const;
  /// The outermost inner loop that holds a recipe, or none.
  RegionId inner_loop_of(RecipeId id) const;
  /// The first recipe of a guard or a replicate region, which says when the rest runs.
  RecipeId control_of(RegionId region) const { return blocks[regions[region].entry].first; }
  std::optional<std::int64_t> constant(RecipeId id) const;

  /// The recipes of a block, or of a region and all within it, in order. They are copies, so edits do not disturb them.
  ir::SmallVector<RecipeId, 64> recipes_in(PlanBlockId block) const;
  ir::SmallVector<RecipeId, 64> recipes_in(RegionId region) const;
  /// The `Merge` recipes that follow a region.
  Recipes merges_after(RegionId region) const;

  /// Whether a recipe may rule out masked steps. A scalar tail is too slow with inner loops, and some checks cut steps
  /// short.
  bool may_run_whole_steps() const { return !has_inner_loops && std::ranges::none_of(checks, bounds_step); }
  /// Whether no access depends on any but itself.
  bool accesses_are_independent() const {
    return std::ranges::all_of(dependences, [](const Dependence& each) { return each.first == each.second; });
  }
  /// Lets no step have more lanes than this.
  void limit_lanes(std::int64_t most);

  /// Adding a recipe invalidates references to the others.
  RecipeId append(PlanBlockId block, Recipe recipe);
  RecipeId insert_before(RecipeId place, Recipe recipe);
  RecipeId insert_after(RecipeId place, Recipe recipe);
  /// Links a recipe that is in no block.
  void place(RecipeId id, PlanBlockId block, RecipeId previous);
  void remove(RecipeId id);
  /// In the preheader.
  RecipeId add_constant(ir::Type type, std::int64_t bits);

  /// Moves the recipes after `last` to a new block, with `region` between the two, and gives the new block. If `last`
  /// is none, all move. This is the only way to split a block, and it keeps its parent's exit right.
  PlanBlockId split_block(PlanBlockId block, RecipeId last, RegionId region);
  /// A region of one empty block, which `split_block` must then link in.
  RegionId add_region(RegionKind kind);
  /// Puts a run of one block's recipes into a new region, where they stood.
  RegionId enclose(RecipeId first, RecipeId last, RegionKind kind);

  /// What can move as a whole: a recipe, or a region with its merges.
  struct Node {
    RecipeId recipe = RecipeId::none;
    RegionId region = RegionId::none;
  };
  /// Moves `node` to just after `place`, which lies later in the same region.
  void sink_after(Node node, Node place);

  ir::Table<RecipeId, Recipe> recipes;
  ir::Table<PlanBlockId, Block> blocks;
  ir::Table<RegionId, Region> regions;
  Form form = Form::Built;

  std::vector<ir::ValueId> live_ins;   // The scalar function's invariants, by the `imm` of `LiveIn` recipes.
  Recipes live_outs;                   // For each phi of the scalar loop.
  RecipeId position = RecipeId::none;  // The induction that counts iterations.
  std::vector<Access> accesses;
  std::vector<Dependence> dependences;
  RuntimeChecks checks;
  std::vector<Contest> contests;       // By the `imm` of `Selection` recipes.
  std::vector<IndexPattern> patterns;  // By the `imm` of `ShuffledLoad` recipes.
  ir::SmallVector<DelayLine> delay_lines;

  int register_bits = 0;
  int max_lanes = 256;  // In one step.
  bool has_exits = false;
  bool has_inner_loops = false;
  bool mirrors_lanes = false;  // In a whole step, what comes from reversed loads stays in the order of memory.
  bool may_mask_tail = true;   // Otherwise some access has no masked form, and scalar code runs the last iterations.
  Skeleton skeleton;

 private:
  void unlink(RegionId region);
};

/// How the lanes of one step are dealt to registers. A value is a row of *pieces*, each one register.
struct Geometry {
  Geometry(const Plan& plan, int vf, int uf) : register_bits(plan.register_bits), vf(vf), lanes(vf * uf) {}

  /// The lanes in a piece, at this width.
  int lanes_at(int bits) const { return std::min(vf, register_bits / bits); }
  int lanes_of(const Recipe& recipe) const { return lanes_at(recipe.width); }
  ir::Type type_of(const Recipe& recipe) const { return recipe.element.with_lanes(lanes_of(recipe)); }
  int pieces_of(const Recipe& recipe) const { return lanes * recipe.fields / lanes_of(recipe); }

  int register_bits;
  int vf;
  int lanes;  // In the step.
};

}  // namespace lanewise::vplan
