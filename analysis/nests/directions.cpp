#include "analysis/nests/directions.h"

#include "analysis/aliasing.h"
#include "analysis/nests/access_test.h"

namespace lanewise::analysis {

using ir::ValueId;
using Kind = NestDependence::Kind;

namespace {

DirectionVector reversed(DirectionVector directions) {
  for (Direction& direction : directions) {
    std::swap(direction.later, direction.earlier);
    if (direction.distance) direction.distance = -*direction.distance;
  }
  return directions;
}

DirectionVector same_in_outer(int levels) {
  DirectionVector directions;
  std::fill_n(directions.begin(), levels, Direction::at(0));
  return directions;
}

}  // namespace

NestDependences::NestDependences(Nest& nest) : nest_(nest), reductions_(nest.variables.size()) {
  for (int loop = 0; loop < std::ssize(nest.loops); ++loop) {
    std::optional<Recurrences> recurrences;
    for (std::size_t k = 0; k < nest.variables.size(); ++k) {
      const Variable& variable = nest.variables[k];
      if (variable.carriers.empty() || variable.carriers.first() != loop) continue;
      if (!recurrences) recurrences.emplace(nest.analyses, nest.loops[loop].id);
      reductions_[k] = recurrences->reduction(variable.value);
    }
  }
  for (int variable = 0; variable < std::ssize(nest.variables); ++variable) add_variable_dependences(variable);
  for (int second = 0; second < std::ssize(nest.statements) && is_complete_; ++second) {
    for (int first = 0; first <= second; ++first) {
      add_memory_dependences(first, second);
      add_order(first, second);
    }
  }
}

/// `first` does not come after `second` in the text. Each part of the vector goes to the one that runs first.
void NestDependences::add_both_ways(Kind kind, int first, int second, const DirectionVector& directions) {
  const int levels = (nest_.statements[first].loops & nest_.statements[second].loops).size();
  DirectionVector rest = directions;
  for (int level = 0; level < levels; ++level) {
    const Direction own = rest[level];
    if (own.later) {
      rest[level] = {true, false, false, own.distance};
      dependences_.push_back({kind, first, second, rest});
    }
    if (own.earlier) {
      rest[level] = {false, false, true, own.distance};
      dependences_.push_back({kind, second, first, reversed(rest)});
    }
    if (!own.same) return;
    rest[level] = Direction::at(0);
  }
  if (first != second) dependences_.push_back({kind, first, second, rest});
}

std::vector<DirectionVector> NestDependences::compare(NestAccess first, NestAccess second,
                                                      std::span<const LoopPair> levels) {
  return test_accesses(nest_, first, second, levels, solutions_left_);
}

void NestDependences::add_memory_dependences(int first, int second) {
  ir::SmallVector<LoopPair, kDeepestNest> levels;
  for (const int loop : nest_.statements[first].loops& nest_.statements[second].loops) levels.push_back({loop, loop});
  const ir::Values& earlier = nest_.statements[first].accesses;
  const ir::Values& later = nest_.statements[second].accesses;
  constexpr std::size_t kMostLookedAt = 100'000;
  is_complete_ &= earlier.size() * later.size() <= kMostLookedAt;
  for (std::size_t j = 0; j < later.size() && is_complete_; ++j) {
    for (ValueId access : std::span(earlier).first(first == second ? j + 1 : earlier.size())) {
      if (!may_conflict(nest_.function, access, later[j])) continue;
      is_complete_ &= --pairs_left_ >= 0;
      for (const DirectionVector& each :
           compare({nest_.statements[first].loops, access}, {nest_.statements[second].loops, later[j]}, levels)) {
        add_both_ways(Kind::Memory, first, second, each);
      }
    }
  }
}

/// Whether one statement folds terms into it, in any order.
bool NestDependences::is_order_free(int index) const {
  const Variable& variable = nest_.variables[index];
  const std::optional<Reduction>& folding = reductions_[index];
  if (!folding || (variable.statements() & nest_.loops[variable.carriers.first()].statements).size() != 1) return false;
  const auto is_fast = [&](ValueId fold) { return (nest_.function[fold].flags & ir::kFast) != 0; };
  return folding->is_order_free() || (!folding->folds.empty() && std::ranges::all_of(folding->folds, is_fast));
}

void NestDependences::add_variable_dependences(int index) {
  const Variable& variable = nest_.variables[index];
  const DirectionVector directions = same_in_outer(variable.scope.size());
  for (const int second : variable.statements()) {
    for (const int first : variable.statements() & StatementSet::below(second + 1)) {
      const bool writes = variable.writers.contains(first) || variable.writers.contains(second);
      if (writes && (first != second || !is_order_free(index)))
        add_both_ways(Kind::Variable, first, second, directions);
    }
  }
}

void NestDependences::add_order(int first, int second) {
  const Statement& earlier = nest_.statements[first];
  const Statement& later = nest_.statements[second];
  const auto calls = [](const Statement& statement) { return statement.allocates || statement.releases; };
  const bool guards = earlier.may_fail && (later.loops.contains(earlier.loops) || later.may_never_end);
  if ((earlier.may_fail && later.calls_out) || (earlier.calls_out && later.may_fail)) {
    add_both_ways(Kind::Order, first, second, {});
  }
  if (first != second && (guards || later.releases || (calls(earlier) && calls(later)))) {
    dependences_.push_back({Kind::Order, first, second, same_in_outer((earlier.loops & later.loops).size())});
  }
}

bool may_conflict(const ir::Function& function, ValueId a, ValueId b) {
  const bool writes = ir::has(function[a].op, ir::kWrites) || ir::has(function[b].op, ir::kWrites);
  return writes && sharing(*function.info, function[a].array, function[b].array) != Sharing::None;
}

std::string print(const DirectionVector& directions, int levels) {
  std::string text = "(";
  for (const Direction& each : std::span(directions).first(levels)) {
    if (text.size() > 1) text += ", ";
    if (each.distance) {
      text += std::to_string(*each.distance);
    } else if (each.later && each.same && each.earlier) {
      text += "*";
    } else {
      text.append(each.later ? "<" : "").append(each.earlier ? ">" : "").append(each.same ? "=" : "");
    }
  }
  return text + ")";
}

}  // namespace lanewise::analysis
