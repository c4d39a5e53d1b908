#pragma once

#include <string_view>

#include "analysis/ranges.h"
#include "analysis/shapes.h"

namespace lanewise::vplan {

enum class RecipeId : std::uint32_t { none = ~0U };
inline constexpr RecipeId kNoRecipe = RecipeId::none;
enum class PlanBlockId : std::uint32_t { none = ~0U };
using Recipes = ir::SmallVector<RecipeId, 4>;

enum class RecipeKind : std::uint8_t {
#define LW_RECIPE(name, text, traits) name,
#include "vplan/plan/recipes.def"
#undef LW_RECIPE
};

inline constexpr unsigned kPure = 1;               // May run ahead of exits and checks, and for idle lanes.
inline constexpr unsigned kIsPhi = 2;              // Its last operand is its next value, which comes later.
inline constexpr unsigned kReads = 4;              // Reads its `array`.
inline constexpr unsigned kEffect = 8;             // Never dropped.
inline constexpr unsigned kWrites = 16 | kEffect;  // Cannot be undone, so a step that has run it cannot restart.
inline constexpr unsigned kWholeSteps = 32;        // No short step may come before the last.

struct KindInfo {
  std::string_view text;
  unsigned traits;
};

inline constexpr KindInfo kKinds[] = {
#define LW_RECIPE(name, text, traits) {text, traits},
#include "vplan/plan/recipes.def"
#undef LW_RECIPE
};

constexpr std::string_view name_of(RecipeKind kind) { return kKinds[static_cast<int>(kind)].text; }
constexpr bool has(RecipeKind kind, unsigned trait) { return (kKinds[static_cast<int>(kind)].traits & trait) == trait; }

/// When a recipe's vectors are computed.
enum class Timing : std::uint8_t {
  InPlace,
  OnFirstRead,  // Each just before its first user, which keeps few of a long row live at once.
  InColdCode,   // Only a failing check reads them, and computes them then. They cost the hot path nothing.
};

inline constexpr analysis::Shape kUniform{analysis::Shape::Kind::Uniform, false, 0};
inline constexpr analysis::Shape kVarying{analysis::Shape::Kind::Varying};

/// How to do one operation for all lanes, and the value that it defines. It says nothing of their number.
struct Recipe {
  RecipeKind kind;
  ir::Op op = ir::Op::Poison;
  ir::Type element = {};  // Of one lane: the result's, or for a store the stored value's.
  Recipes operands = {};
  RecipeId mask = RecipeId::none;  // None if it runs in every active lane.
  analysis::Shape shape = kVarying;
  analysis::Interval range = {};

  std::int64_t imm = 0;   // Means what the kind says.
  std::int32_t phi = -1;  // For state that is carried between steps: which of the scalar loop's phis it stands for.
  std::uint32_t line = 0;
  ir::ArrayId array = ir::ArrayId::none;
  std::uint8_t flags = 0;            // As in `ir::Inst`.
  std::uint8_t quick_tests = 0;      // For `Require`: how many of its last operands are such tests.
  ir::Op other_op = ir::Op::Poison;  // For `Alternate`.

  /// The bits that a lane takes in a register, which sets how many lanes share one. It is that of the widest operand,
  /// and for a mask that of what it compares.
  std::uint8_t width = 0;
  /// The elements for each lane. More than one means whole records, as they lie in memory.
  std::uint8_t fields = 1;
  std::uint8_t scale = 0;  // For a gather or a scatter: the bytes from one index to the next.
  Timing timing = Timing::InPlace;
  bool is_speculable = false;       // An access that is in bounds whatever the masks and the exits.
  bool is_repeatable = false;       // A contiguous load of an array that the loop does not write.
  bool is_read_as_vectors = false;  // By hot code, outside its replicate region if it has one.

  PlanBlockId block = PlanBlockId::none;  // None once it is removed.
  RecipeId previous = RecipeId::none;
  RecipeId next = RecipeId::none;

  bool varies() const { return shape.is_varying(); }
  bool is_masked() const { return mask != RecipeId::none; }
  bool is_fast() const { return (flags & ir::kFast) != 0; }

  /// The operands of an access to an array.
  RecipeId base() const { return operands[0]; }
  RecipeId index() const { return operands[1]; }
  RecipeId stored() const { return operands[2]; }
};

}  // namespace lanewise::vplan
