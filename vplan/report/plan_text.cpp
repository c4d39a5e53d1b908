#include "vplan/report/plan_text.h"

#include <cmath>

#include "ir/printer.h"
#include "vplan/cost/model.h"
#include "vplan/report/words.h"

namespace lanewise::vplan {
namespace {

using Role = Version::Role;

/// Whether a kind's `op` says something that its name does not.
bool shows_operation(RecipeKind kind) {
  switch (kind) {
    case RecipeKind::Scalar:
    case RecipeKind::Widen:
    case RecipeKind::Alternate:
    case RecipeKind::Reduction:
    case RecipeKind::Accumulate:
    case RecipeKind::AccumulateScalar:
    case RecipeKind::Scan:
    case RecipeKind::StridedScan:
    case RecipeKind::Replicate:
    case RecipeKind::ReplicatedEffect: return true;
    default: return false;
  }
}

struct CheckText {
  std::string text(ir::ValueId value) const { return describe_value(function, value); }
  std::string operator()(const check::Holds& check) const {
    return std::string(check.is_exit ? "exit" : "bounds") + " on line " +
           std::to_string(function[check.condition].line);
  }
  std::string operator()(const check::Fits& check) const {
    return text(check.value) + " fits " + std::to_string(check.bits) + " bits";
  }
  std::string operator()(const check::WordInBounds& check) const { return "bounds of " + text(check.subscript); }
  std::string operator()(const check::SmallExtent& check) const { return "small extent " + text(check.extent); }
  std::string operator()(const check::SmallProduct& check) const { return "small array " + text(check.first); }
  std::string operator()(const check::Aligned& check) const { return "multiple of " + std::to_string(check.period); }
  std::string operator()(const check::Apart& /*check*/) const { return "subscripts apart"; }
  std::string operator()(const check::Distance& /*check*/) const { return "distance"; }
  std::string operator()(const check::RowWidth& check) const { return "row width " + text(check.width); }
  std::string operator()(const check::Phase& /*check*/) const { return "phase of the sum"; }
  std::string operator()(const check::FewTrips& check) const {
    return "at most " + std::to_string(check.most) + " inner trips";
  }

  const ir::Function& function;
};

}  // namespace

const Version& widest_version(const Skeleton& skeleton) {
  const Version* main = skeleton.find(Role::Main);
  return main != nullptr ? *main : skeleton.versions.back();
}

std::string shape_of(int vf, int uf) { return "VF " + std::to_string(vf) + ", UF " + std::to_string(uf); }

std::string cycles_text(float cycles) {
  // In whole tenths, so that the locale's decimal mark plays no part.
  const auto tenths = std::llround(10 * std::min(cycles, 1e15F));
  if (tenths >= 1000) return std::to_string((tenths + 5) / 10);
  return std::to_string(tenths / 10) + "." + std::to_string(tenths % 10);
}

PlanText::PlanText(const Candidate& candidate)
    : candidate_(candidate), plan_(candidate.plan), numbers_(plan_.recipes.size()) {
  if (plan_.form == Plan::Form::Complete) shown_ = &widest_version(plan_.skeleton);
  int number = 0;
  for (RecipeId id : plan_.recipes_in(RegionId::top)) {
    if (plan_[id].kind != RecipeKind::Constant) numbers_[id] = number++;
  }
}

std::string PlanText::name_of(RecipeId id) const {
  const Recipe& recipe = plan_[id];
  if (recipe.kind != RecipeKind::Constant) return "%" + std::to_string(numbers_[id]);
  ir::Function alone;
  return ir::name_of(alone, alone.insts.add({.op = recipe.op, .type = recipe.element, .imm = recipe.imm}));
}

std::string PlanText::title_of(RegionId id) const {
  constexpr std::string_view kKinds[] = {"top", "vector loop", "inner loop", "guard", "replicate"};
  const Region& region = plan_[id];
  std::string title = std::string(kKinds[static_cast<int>(region.kind)]) + " region";
  if (region.is_divergent) title += ", divergent";
  if (region.is_cold) title += ", cold";
  if (region.kind == RegionKind::VectorLoop || region.kind == RegionKind::InnerLoop) {
    title += ", " + std::to_string(static_cast<std::int64_t>(region.expected_trips)) + " trips assumed";
  }
  return title;
}

std::string PlanText::details_of(RecipeId id) const {
  const Recipe& recipe = plan_[id];
  std::string text;
  if (recipe.is_masked()) text += " under " + name_of(recipe.mask);
  if (recipe.kind == RecipeKind::LiveIn) {
    const std::string spelling = describe_value(candidate_.source.function, plan_.live_ins[recipe.imm]);
    if (spelling.find("...") == std::string::npos) text += " " + spelling;
  }
  if (recipe.kind == RecipeKind::Field || recipe.kind == RecipeKind::Column) text += " #" + std::to_string(recipe.imm);
  if (recipe.fields > 1) text += ", " + std::to_string(recipe.fields) + " fields";
  if (!recipe.varies() && !recipe.shape.is_uniform()) {
    text += recipe.shape.stride ? ", stride " + std::to_string(*recipe.shape.stride) : ", run-time stride";
  }
  return recipe.timing == Timing::InColdCode && recipe.kind == RecipeKind::Widen ? text + ", only in cold code" : text;
}

std::string PlanText::line_of(RecipeId id) const {
  const Recipe& recipe = plan_[id];
  const RecipeKind kind = shown_ != nullptr ? shown_->kind_of(id, recipe) : recipe.kind;
  std::string text = name_of(id) + " = " + std::string(vplan::name_of(kind));
  if (shows_operation(kind)) text.append(" ").append(ir::info(recipe.op).text);
  if (!recipe.element.is_void()) text += " " + ir::name_of(recipe.element);
  if (recipe.array != ir::ArrayId::none) text += " @" + candidate_.source.function.info->arrays[recipe.array].name;
  for (std::size_t k = 0; k < recipe.operands.size(); ++k) text += (k == 0 ? " " : ", ") + name_of(recipe.operands[k]);
  text += details_of(id);

  const bool is_in_loop = plan_.region_of(id) != RegionId::top;
  const float cycles = shown_ != nullptr && is_in_loop ? price_recipe(candidate_, *shown_, id) : 0;
  if (cycles > 0) text += "  [" + cycles_text(cycles) + "]";
  return recipe.line != 0 && is_in_loop ? text + "  ; line " + std::to_string(recipe.line) + "\n" : text + "\n";
}

std::string PlanText::lines_of(PlanBlockId block) const {
  std::string text;
  for (RecipeId id : plan_.recipes_in(block)) {
    if (plan_[id].kind != RecipeKind::Constant) text += line_of(id);
  }
  return text;
}

std::string PlanText::checks() const {
  std::string text;
  for (const RuntimeCheck& check : plan_.checks) {
    text += "run-time check: " + std::visit(CheckText{candidate_.source.function}, check) + "\n";
  }
  return text;
}

std::string PlanText::line_of(const Version& version) const {
  constexpr std::string_view kRoles[] = {"delay-line loop", "streaming loop", "main loop", "epilogue", "single step"};
  std::string text = std::string(kRoles[static_cast<int>(version.role)]) + ": " + shape_of(version.vf, version.uf);
  if (version.stops_anywhere()) text += version.is_masked ? ", masked" : ", overlapping";
  text += ", " + cycles_text(version.cycles) + " cycles a step\n";
  for (RecipeId id : plan_.recipes_in(RegionId::loop)) {
    const RecipeKind kind = version.kind_of(id, plan_[id]);
    if (kind != shown_->kind_of(id, plan_[id]))
      text += "  " + name_of(id) + " is " + std::string(vplan::name_of(kind)) + "\n";
  }
  return text;
}

std::string PlanText::skeleton() const {
  if (shown_ == nullptr) return "";
  constexpr std::string_view kRemainders[] = {"none", "only if a check fails", "what is left",
                                              "one iteration, then vectors again"};
  const Skeleton& skeleton = plan_.skeleton;
  std::string text = "set-up: " + cycles_text(skeleton.setup_cycles) + " cycles\n";
  if (skeleton.scalar_iterations_first > 0) {
    text += "scalar iterations first: " + std::to_string(skeleton.scalar_iterations_first) + "\n";
  }
  if (skeleton.head) text += "head: aligns " + name_of(skeleton.head->access) + "\n";
  if (plan_.mirrors_lanes) text += "whole steps mirror their lanes\n";
  for (const Version& version : skeleton.versions) text += line_of(version);
  return text + "scalar remainder: " + std::string(kRemainders[static_cast<int>(skeleton.remainder)]) + "\n";
}

std::string PlanText::alternatives(bool is_chosen) const {
  std::string text;
  for (const Candidate::Alternative& alternative : candidate_.alternatives) {
    text += "candidate " + shape_of(alternative.vf, alternative.uf);
    if (!alternative.variety.empty()) text.append(", ").append(alternative.variety);
    const bool won = is_chosen && &alternative == &candidate_.alternatives[candidate_.best_alternative];
    text += ": " + cycles_text(alternative.cycles) + " cycles, " + (won ? "won" : "lost") + "\n";
  }
  return text;
}

}  // namespace lanewise::vplan
