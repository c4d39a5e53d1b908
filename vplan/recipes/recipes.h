#pragma once

#include <memory>

#include "analysis/dependences.h"
#include "vplan/body/body.h"
#include "vplan/target.h"

namespace lanewise::vplan {

using ir::BlockId;
using ir::ValueId;

/// A replicate region reads its masks as one integer.
inline constexpr int kLanesInWord = 64;

/// How an instruction of a body is done for all lanes.
enum class Recipe : std::uint8_t {
  OnDemand,  // Only cold code wants it, if any does, and computes it there.
  Scalar,    // Once: a uniform value, or the first lane of a strided one.
  Widen,     // By the same operation on vectors.
  Carried,   // As a `Carried` says.
  Serial,    // Lane by lane, in a replicate region.
  Contiguous,
  Reversed,
  Interleaved,  // With the rest of its `AccessGroup`, through shuffles.
  Transposed,   // Likewise, but the records lie far apart.
  SameElement,  // All lanes name one element.
  Indexed,      // A gather or scatter.
  Lookup,       // From a table in registers.
  Compacted,    // At a conditional counter: a compressing store or an expanding load.
};

/// One addend of a sum, which has accumulators of its own.
struct Addend {
  enum class Kind : std::uint8_t {
    Plain,
    Count,        // `first` is a condition, and each lane where it holds adds `weight`.
    Differences,  // |first - second| of bytes; `second` may be none, for 0.
    Pairs,        // first * second of 16-bit numbers; `second` may be none, for 1.
    Quads,        // first * second of an unsigned and a signed byte.
  };

  Kind kind;
  ValueId first;
  ValueId second = ValueId::none;
  std::int64_t weight = 1;
};

struct Literal {
  ValueId condition;
  bool holds;

  bool operator==(const Literal&) const = default;
};

/// Phis that all take a new value in the same iterations. Each lane remembers when it last did.
struct Selection {
  ir::SmallVector<Literal> conditions;
  /// With a `leader`, its candidate must also beat it: `beats` compares the two, the smaller first.
  ValueId leader = ValueId::none;
  ValueId candidate = ValueId::none;
  ir::Op beats = ir::Op::FLt;
  bool keeps_smaller = true;
};

/// A value that goes from one iteration to the next.
struct Carried {
  enum class Kind : std::uint8_t {
    Fixed,
    Induction,
    Reduction,   // Each lane folds its own iterations by `op`.
    Sum,         // An integer reduction with `addends` that suit special instructions.
    Selected,    // Becomes `value` where its `selection` holds.
    Recurrence,  // A value of the previous iteration.
    Counter,     // Grows by one where the condition `value` holds.
    Scan,        // Folded by `op`, and read along the way. `Select` is the last value, `Fma` a linear recurrence.
    Serial,
  };

  /// Whether the lanes' result may be one that scalar code must find again, by running the whole loop. A product may,
  /// since one lane can underflow to 0 while another holds an infinity.
  bool may_be_doubtful() const { return zeros_may_differ || (kind == Kind::Reduction && op == ir::Op::FMul); }

  ValueId phi;
  ValueId next;
  Kind kind = Kind::Serial;
  ir::Op op = ir::Op::Add;
  ValueId value = ValueId::none;
  int selection = -1;
  bool follows_position = false;      // `value` is affine, so where it was taken tells what it is.
  bool zeros_may_differ = false;      // If lanes end with both +0 and -0, scalar code must find which came first.
  bool ignores_sign_of_zero = false;  // The same under `fast`, where the result is +0 whichever lane held which.
  std::vector<Addend> addends;
};

/// Accesses of one stride to neighbouring elements.
struct AccessGroup {
  struct Member {
    ValueId access;
    int offset;
  };

  bool contains(ValueId access) const { return std::ranges::count(members, access, &Member::access) != 0; }

  int stride;                       // 0 if it is too large to load what lies between, or not constant.
  int span;                         // Offsets lie in 0..span.
  ir::SmallVector<Member> members;  // In the order of the schedule.
  int pack = -1;                    // Of stores: the `RecordPack` of their values, if they have one.
};

/// One value for each field of a record, computed as they lie in memory, so that they need not be taken apart.
struct RecordPack {
  enum class Kind : std::uint8_t {
    Operation,  // The same in each field.
    Loaded,     // Fields of one group.
    Shared,     // One value for all fields.
    Pattern,    // Uniform values.
  };
  Kind kind;
  ir::Values fields;
  ir::SmallVector<int> operands;  // Packs, which come earlier.
  int user = -1;                  // One of those that read it.
};

/// One entry of the schedule.
struct Step {
  enum class Kind : std::uint8_t {
    Single,
    Flow,    // The blocks between `first` and `last`, guards and inner loops, and the phis of `last`.
    Cycle,   // A scan or a counter: its phi, then the rest of its cycle.
    Serial,  // A replicate region.
  };

  Kind kind;
  ir::Values values;
  std::uint32_t first = 0;  // Positions in `Function::order`.
  std::uint32_t last = 0;
};

/// Every decision on how to vectorize one loop, but for the numbers of lanes and of copies.
struct Recipes {
  Recipes() = default;
  Recipes(const Recipes&) = delete;
  Recipes& operator=(const Recipes&) = delete;

  const ir::Inst& operator[](ValueId value) const { return body.function[value]; }
  analysis::Shape shape(ValueId value) const { return (*shapes)[value]; }
  bool varies(ValueId value) const { return shape(value).is_varying(); }
  bool is_top_level(ValueId value) const { return analyses->always_runs(body.function[value].block, kLoop); }
  bool is_nested(ValueId value) const { return analyses->loops.innermost(body.function[value].block) != kLoop; }
  bool has_limit(Limit::Kind kind) const { return std::ranges::count(body.limits, kind, &Limit::kind) != 0; }
  const Carried* carried_by(ValueId phi) const;
  /// None if there is none, or if it is true.
  ValueId mask_of(ValueId effect) const;
  ir::Type element_of(ValueId access) const;
  bool is_private(ValueId access) const { return (*this)[(*this)[access].args[0]].op == ir::Op::Scratch; }
  /// The counter of which `value` is an offset, or null.
  const Carried* counter_behind(ValueId value) const;
  const AccessGroup& group_of(ValueId access) const;
  /// The access with which this one is done: a group's first load or last store, or else itself.
  ValueId done_with(ValueId access) const;
  /// Whether the bits of a carried value depend on how iterations are dealt to lanes, as only `fast` allows.
  bool is_regrouped(const Carried& value) const;
  /// Whether anything wants one field of the records that a group loads or stores.
  bool is_taken_apart(const AccessGroup& group) const;
  /// As `width` is for a value.
  int width_of(const RecordPack& pack) const;

  static constexpr analysis::LoopId kLoop{};

  Body body;
  std::optional<analysis::Analyses> analyses;
  std::optional<analysis::Shapes> shapes;
  std::vector<analysis::Dependence> dependences;  // Between accesses of the body.

  std::vector<Carried> carried;  // For each of `Body::phis`.
  std::vector<Selection> selections;
  std::vector<AccessGroup> groups;
  std::vector<RecordPack> packs;
  std::vector<Step> schedule;
  ir::Table<ValueId, Recipe> recipe;
  /// The lane width that sets how many lanes of a value share a register. A mask has that of what it compares.
  ir::Table<ValueId, std::uint8_t> width;
  /// Whether vector code reads a value. For a serial one, that is anything outside its replicate region.
  ir::Table<ValueId, std::uint8_t> is_read_in_vectors;

  /// A load of what a store wrote some iterations earlier, where nothing else limits the step.
  struct Feedback {
    ValueId load;
    ValueId store;
  };
  std::optional<Feedback> feedback;

  int max_lanes = 256;  // In one step, over all copies.
  bool has_leaves = false;
  bool has_effects = false;
  bool has_inner_loops = false;
  bool has_masked_tail = true;  // Otherwise scalar code runs the last iterations.
  Obstacle serial_cause;        // Of the first replicate region that a cycle forces.
};

/// Chooses the recipes for a loop, or says what prevents it.
Obstacle make_recipes(const SourceLoop& source, const Target& target, Recipes& recipes);

/// Checks that steps of `lanes_in_step` iterations, which do their accesses in the order of the schedule and the
/// groups, meet every dependence. Throws `ir::VerifyError`.
void verify_access_order(const Recipes& recipes, int lanes_in_step);

/// Whether a check is on an index that runs steadily across the lanes, so that its two ends can be tested as scalars.
bool is_range_check(const Recipes& recipes, ValueId require);

/// Whether a value is a float division of lanes by one number that the loop does not change.
bool has_steady_divisor(const Recipes& recipes, ValueId value);

/// Whether a value is a `fast` division by a square root, for which the target can estimate the reciprocal.
bool divides_by_root(const Recipes& recipes, const Target& target, ValueId value);

/// Whether a value turns floats into 64-bit integers, on a target where 32-bit ones come far cheaper.
bool is_slow_conversion(const Recipes& recipes, const Target& target, ValueId value, int lanes);

/// The partial sums of `sum` stay in registers if a step of `total` lanes goes round them a whole number of times.
bool keeps_partials_in_registers(const Recipes& recipes, int total);

/// An index as a uniform part and the links whose subscripts differ between lanes.
struct IndexParts {
  ir::Values uniform_links;      // Subscripts, of which only subscript * stride counts.
  ValueId rest = ValueId::none;  // What the links start from. It differs between lanes if it left an inner loop.
  ir::Values varying_links;
  ValueId narrow = ValueId::none;  // The one varying subscript before it was extended, if 32 bits will do for it.
  bool narrow_is_signed = false;
};
IndexParts split_index(const Recipes& recipes, ValueId index);

}  // namespace lanewise::vplan
