#include "vplan/report/plan_details.h"

#include "vplan/filters/merge_appends.h"
#include "vplan/recipes/by_lanes.h"
#include "vplan/report/plan_text.h"
#include "vplan/report/words.h"

namespace lanewise::vplan {
namespace {

using ir::Op;
using ir::ValueId;

std::string name_of_addend(Op op) {
  switch (op) {
    case Op::Popcount: return "count";
    case Op::SumAbsDiff: return "absolute differences";
    case Op::MulAddPairs: return "multiply-add pairs";
    case Op::DotBytes: return "byte dot product";
    default: return "plain";
  }
}

class DetailWriter {
 public:
  explicit DetailWriter(const Candidate& candidate)
      : source_(candidate.source),
        function_(source_.function),
        plan_(candidate.plan),
        version_(widest_version(plan_.skeleton)) {}

  void add_carried_values() {
    const ir::Values phis = source_.phis();
    for (std::size_t k = 0; k < phis.size(); ++k) {
      const Recipes& carriers = plan_[plan_.live_outs[k]].operands;
      const bool is_induction = !carriers.empty() && plan_[carriers[0]].kind == RecipeKind::Induction;
      if (!is_induction && function_[phis[k]].imm >= 0) add(quoted(phis[k]) + ": " + how_carried(carriers));
    }
  }

  void add_uniform_values() {
    std::string list;
    for (RecipeId id : plan_.recipes_in(plan_.preheader())) {
      if (plan_[id].kind != RecipeKind::LiveIn) continue;
      const ValueId value = plan_.live_ins[plan_[id].imm];
      const auto is_its_base = [&](const Access& access) { return function_[access.source].args[0] == value; };
      const std::string text = quoted(value);
      const bool has_name = text.find("...") == std::string::npos && function_[value].op != Op::Subscript;
      if (has_name && std::ranges::none_of(plan_.accesses, is_its_base)) list += (list.empty() ? "" : ", ") + text;
    }
    if (!list.empty()) add("uniform: " + list);
  }

  void add_accesses() {
    for (const auto [source, id] : plan_.accesses) {
      const std::string how = id == RecipeId::none || plan_.is_cold(id) ? "" : how_accessed(id);
      if (!how.empty()) add(quoted(source) + " on line " + std::to_string(function_[source].line) + ": " + how);
    }
    for (RecipeId id : plan_.recipes_in(RegionId::loop)) {
      const std::string line = std::to_string(plan_[id].line);
      if (plan_[id].op == Op::Require && !plan_.is_cold(id)) add("a check remains on line " + line);
      if (plan_[id].kind != RecipeKind::TestExits) continue;
      add((plan_[id].imm == kTestsRoom ? "the room for a step's stores is tested on line "
                                       : "an early exit is tested on line ") +
          line);
    }
  }

  void add_runtime_checks() {
    for (const RuntimeCheck& check : plan_.checks) {
      const std::string what = std::visit([&](const auto& typed) { return what_is_tested(typed); }, check);
      if (!what.empty()) add("tested once at run time: " + what);
    }
  }

  std::vector<std::string> details;

 private:
  std::string quoted(ValueId value) const { return "`" + describe_value(function_, value) + "`"; }
  void add(const std::string& detail) {
    if (std::ranges::count(details, detail) == 0) details.push_back(detail);
  }

  /// The phis of some scans are splices of their results.
  std::string how_spliced(const Recipe& splice) const {
    const Recipe* source = &plan_[splice.operands[0]];
    while (source->kind == RecipeKind::Widen) source = &plan_[source->operands[0]];
    if (source->kind == RecipeKind::Scan && source->phi == splice.phi) return "modular sum";
    if (source->kind == RecipeKind::BoundedScan) return "bounded sum";
    if (source->kind != RecipeKind::Component) return std::string(name_of(splice.kind));
    return "linear recurrence";
  }

  std::string how_carried(const Recipes& carriers) const {
    if (carriers.empty()) return "invariant";
    const Recipe& recipe = plan_[carriers[0]];
    const std::string op(ir::info(recipe.op).text);
    switch (recipe.kind) {
      case RecipeKind::FieldTotal:
      case RecipeKind::Reduction: return op + " reduction";
      case RecipeKind::Scan: return recipe.op == Op::Select ? "last-value scan" : op + " scan";
      case RecipeKind::Splice: return how_spliced(recipe);
      case RecipeKind::Selected:
      case RecipeKind::SelectedByPosition: {
        const RecipeId leader = plan_.contests[plan_[recipe.operands[0]].imm].leader;
        return leader == RecipeId::none ? "find-last" : leader == carriers[0] ? "extremum" : "companion of an extremum";
      }
      case RecipeKind::AccumulateScalar:
        return recipe.varies() ? op + " reduction (of the bits of masks)" : "the place where a filter stores";
      case RecipeKind::Accumulate: break;
      default: return std::string(name_of(recipe.kind));
    }
    std::string addends;
    for (RecipeId addend : carriers) addends += (addends.empty() ? "" : ", ") + name_of_addend(plan_[addend].op);
    return "add reduction (" + addends + ")";
  }

  /// Empty for a plain vector access.
  std::string how_accessed(RecipeId id) const {
    const std::string fields = std::to_string(plan_[id].fields);
    switch (const RecipeKind kind = version_.kind_of(id, plan_[id]); kind) {
      case RecipeKind::Load:
      case RecipeKind::PartialLoad:
      case RecipeKind::PartialStore:
      case RecipeKind::Store: return "";
      case RecipeKind::ReverseLoad:
      case RecipeKind::ReverseStore: return plan_.mirrors_lanes ? "downwards, with no shuffle" : "reversed";
      case RecipeKind::UniformLoad:
      case RecipeKind::UniformStore: return "uniform";
      case RecipeKind::DelayedLoad: return "kept in registers since it was stored";
      case RecipeKind::GatherByLoads:
        return starts_bundle(plan_, id) ? "gather by loads" : "gather, with the indices of the one before";
      case RecipeKind::InterleavedLoad:
        return (plan_[plan_[id].next].kind == RecipeKind::Field ? "interleaved by " : "whole records of ") + fields;
      case RecipeKind::TransposingLoad:
      case RecipeKind::InterleavedStore:
      case RecipeKind::TransposingStore: return "interleaved by " + fields;
      case RecipeKind::RecordStore: return "whole records of " + fields;
      case RecipeKind::RowLoad:
      case RecipeKind::RowStore: return "transposed";
      case RecipeKind::ScalarizedLoad:
      case RecipeKind::ScalarizedStore:
      case RecipeKind::UnrolledStore: return "lane by lane, since the target cannot mask it";
      case RecipeKind::Replicate:
      case RecipeKind::ReplicatedEffect: return "lane by lane";
      default: return std::string(name_of(kind));
    }
  }

  std::string what_is_tested(const check::Holds& check) const {
    return check.is_exit ? "" : "the check on line " + std::to_string(function_[check.condition].line);
  }
  std::string what_is_tested(const check::Fits& check) const {
    return quoted(check.value) + " fits " + std::to_string(check.bits) + " bits";
  }
  std::string what_is_tested(const check::WordInBounds& check) const {
    return "the bounds of " + quoted(check.subscript);
  }
  std::string what_is_tested(const check::SmallExtent& check) const {
    return quoted(check.extent) + " suits 32-bit positions";
  }
  std::string what_is_tested(const check::SmallProduct& check) const {
    return quoted(check.first) + " suits 32-bit indices";
  }
  std::string what_is_tested(const check::Aligned& check) const {
    return quoted(check.induction) + " has reached a multiple of " + std::to_string(check.period);
  }
  std::string what_is_tested(const check::RowWidth& check) const { return "the row length " + quoted(check.width); }
  static std::string what_is_tested(const check::Apart& /*check*/) { return std::string(kDistance); }
  static std::string what_is_tested(const check::Distance& /*check*/) { return std::string(kDistance); }
  static std::string what_is_tested(const check::Phase& /*check*/) { return ""; }
  static std::string what_is_tested(const check::FewTrips& check) {
    return "the inner loop has at most " + std::to_string(check.most) +
           " iterations; otherwise it gives the lanes itself";
  }

  static constexpr std::string_view kDistance =
      "the distance between the subscripts that a store and another access use";

  const SourceLoop& source_;
  const ir::Function& function_;
  const Plan& plan_;
  const Version& version_;
};

}  // namespace

std::vector<std::string> describe_plan(const Candidate& candidate) {
  DetailWriter writer(candidate);
  writer.add_carried_values();
  writer.add_uniform_values();
  writer.add_accesses();
  writer.add_runtime_checks();
  return std::move(writer.details);
}

std::vector<std::string> describe_accesses(const Candidate& candidate) {
  DetailWriter writer(candidate);
  writer.add_accesses();
  return std::move(writer.details);
}

}  // namespace lanewise::vplan
