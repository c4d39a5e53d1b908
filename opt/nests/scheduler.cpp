#include "opt/nests/scheduler.h"

#include "opt/nests/locality.h"

namespace lanewise::opt::nests {

using analysis::NestDependence;

namespace {

/// The order of the source stands unless another is clearly better.
bool is_clearly_more(float waste, float other) {
  constexpr float kFactor = 1.3F;
  constexpr float kMargin = 0.01F;
  return waste > kFactor * other + kMargin;
}

}  // namespace

Schedule Scheduler::run() {
  State state;
  for (const NestDependence& dependence : dependences_.all()) state.live.push_back(&dependence);
  return schedule(StatementSet::below(static_cast<int>(nest_.statements.size())), state);
}

Schedule Scheduler::schedule(StatementSet statements, const State& state) {
  Schedule nodes;
  for (const StatementSet group : distribute(statements, state)) {
    // A cycle needs a loop to go round in, so this is one statement.
    if (unopened(group, state).empty()) {
      nodes.push_back({.statements = group});
      continue;
    }
    State own = state;
    std::erase_if(own.live, [&](const NestDependence* dependence) {
      return !group.contains(dependence->source) || !group.contains(dependence->sink);
    });
    nodes.push_back(arrange(group, own));
  }
  return nodes;
}

std::vector<StatementSet> Scheduler::distribute(StatementSet statements, const State& state) const {
  if (statements.size() == 1) return {statements};
  std::array<StatementSet, 64> before{};
  for (const NestDependence* dependence : state.live) before[dependence->sink].insert(dependence->source);
  // A variable holds one iteration's value at a time, unless it has become an array.
  for (const analysis::Variable& variable : nest_.variables) {
    if ((state.place.open | state.place.stripped).contains(variable.scope)) continue;
    const StatementSet tied = variable.statements() & statements;
    for (const int statement : tied) before[statement] |= tied;
  }
  for (const int middle : statements) {
    for (const int statement : statements) {
      if (before[statement].contains(middle)) before[statement] |= before[middle];
    }
  }

  std::vector<StatementSet> groups;
  for (StatementSet left = statements; !left.empty(); left = left - groups.back()) {
    for (const int statement : left) {
      const StatementSet waiting = before[statement] & left;
      if (waiting.any([&](int other) { return !before[other].contains(statement); })) continue;
      groups.push_back(waiting | StatementSet::of(statement));
      break;
    }
  }
  return groups;
}

std::optional<Range> Scheduler::legal_range(int loop, const State& state) const {
  const int level = nest_.loops[loop].level();
  const auto runs_backwards = [&](const NestDependence* dependence) { return dependence->directions[level].earlier; };
  return std::ranges::any_of(state.live, runs_backwards) ? std::nullopt : range_at(nest_, loop, state.place);
}

bool Scheduler::is_parallel(int loop, const State& state) const {
  const int level = nest_.loops[loop].level();
  return std::ranges::all_of(state.live, [&](const NestDependence* each) { return each->directions[level].is_same(); });
}

bool Scheduler::is_independent(int loop, StatementSet group, const State& state) const {
  const int level = nest_.loops[loop].level();
  const auto crosses = [&](const NestDependence* dependence) {
    return dependence->kind == NestDependence::Kind::Memory && !dependence->directions[level].is_same();
  };
  // Such a variable may become an array that all the iterations share.
  const auto may_be_shared = [&](const analysis::Variable& variable) {
    const bool has_own_element = variable.scope.contains(loop) && state.place.stripped.contains(loop);
    return variable.writers.meets(group) && variable.scope.meets(state.place.stripped) && !has_own_element;
  };
  return std::ranges::none_of(state.live, crosses) && std::ranges::none_of(nest_.variables, may_be_shared);
}

Node Scheduler::open_loop(Range range, StatementSet group, const State& state) {
  const int loop = range.loop;
  State inside = state;
  inside.place.open.insert(loop);
  inside.place.facts.insert(inside.place.facts.end(), range.bounds.begin(), range.bounds.end());
  inside.place.facts.insert(inside.place.facts.end(), range.conditions.begin(), range.conditions.end());
  const int level = nest_.loops[loop].level();
  std::erase_if(inside.live, [&](const NestDependence* dependence) { return !dependence->directions[level].same; });
  return {.kind = Node::Kind::Loop,
          .statements = group,
          .body = schedule(group, inside),
          .loops = LoopSet::of(loop),
          .range = std::move(range),
          .is_independent = is_independent(loop, group, state)};
}

Node Scheduler::open_outermost(StatementSet group, const State& state) {
  // No dependence runs backwards in it, and the loops that its bounds need are open.
  return open_loop(range_at(nest_, unopened(group, state).first(), state.place).value(), group, state);
}

Node Scheduler::open_strips(Range range, StripSize size, StatementSet group, const State& state) {
  const int loop = range.loop;
  State inside = state;
  inside.place.stripped.insert(loop);
  inside.place.facts.insert(inside.place.facts.end(), range.bounds.begin(), range.bounds.end());
  inside.place.facts.insert(inside.place.facts.end(), range.conditions.begin(), range.conditions.end());
  return {.kind = Node::Kind::Strips,
          .statements = group,
          .body = schedule(group, inside),
          .loops = LoopSet::of(loop),
          .range = std::move(range),
          .is_independent = is_independent(loop, group, inside),
          .strip = size};
}

Node Scheduler::arrange(StatementSet group, const State& state) {
  const LoopSet loops = unopened(group, state);
  if (loops.size() == 1) return open_outermost(group, state);
  int deepest = 0;
  for (const int statement : group) deepest = std::max(deepest, nest_.statements[statement].loops.size());
  const auto waste = [&](int loop) {
    float lines = 0;
    for (const int statement : group) {
      if (nest_.statements[statement].loops.size() == deepest) lines += waste_in(nest_, statement, loop);
    }
    return lines;
  };

  const float of_outermost = waste(loops.first());
  float most = 0;
  std::optional<Range> best;
  for (const int loop : loops - LoopSet::of(loops.first())) {
    const float own = waste(loop);
    if (!is_clearly_more(own, of_outermost) || own <= most) continue;
    if (std::optional<Range> range = legal_range(loop, state)) {
      best = std::move(range);
      most = own;
    }
  }
  return best ? open_loop(std::move(*best), group, state) : open_outermost(group, state);
}

bool has_poor_order(const Nest& nest) {
  for (int statement = 0; statement < std::ssize(nest.statements); ++statement) {
    const LoopSet loops = nest.statements[statement].loops;
    if (loops.size() < 2) continue;
    float least_outside = waste_in(nest, statement, loops.first());
    for (const int loop : loops - LoopSet::of(loops.first())) {
      const float own = waste_in(nest, statement, loop);
      if (is_clearly_more(own, least_outside)) return true;
      least_outside = std::min(least_outside, own);
    }
  }
  return false;
}

}  // namespace lanewise::opt::nests
