#include "vplan/filters/merge_appends.h"

#include <bit>

#include "analysis/aliasing.h"
#include "vplan/filters/cursor.h"

namespace lanewise::vplan {
namespace {

using ir::Op;

/// Slots times lanes. It bounds the code of a step.
constexpr int kMostElements = 256;

/// `if c { y[count] = v; count += 1 }`, for any number of arrays.
bool is_plain_filter(const Plan& plan, const Cursor& cursor) {
  const Recipe& next = plan[plan[cursor.phi].operands[0]];
  if (!is_operation(next, Op::Add) || !next.operands.contains(cursor.phi)) return false;
  const Recipe& step = plan[next.operands[next.operands[0] == cursor.phi ? 1 : 0]];
  return is_operation(step, Op::ZExt) && std::ranges::all_of(cursor.appends, [&](const Append& append) {
           const Recipe& store = plan[append.stores[0]];
           const bool is_at_counter =
               append.first.rest == kNoRecipe || plan[store.index()].operands[0] == append.first.rest;
           return append.stores.size() == 1 && store.mask == step.operands[0] && is_at_counter;
         });
}

class AppendMerger {
 public:
  AppendMerger(Candidate& candidate, const std::vector<Cursor>& cursors)
      : candidate_(candidate), plan_(candidate.plan), cursors_(cursors) {
    for (const Cursor& cursor : cursors) {
      for (const Append& append : cursor.appends) streams_.push_back({&cursor, &append});
    }
  }

  void run() {
    if (!std::ranges::all_of(plan_.dependences, [&](const Dependence& each) { return can_meet(each); })) return;
    const auto is_plain = [&](const Cursor& cursor) { return is_plain_filter(plan_, cursor); };
    if (gaps_.empty() && std::ranges::all_of(cursors_, is_plain)) return;

    leave_ = plan_.append(plan_[RegionId::loop].exit, {.kind = RecipeKind::Leave, .op = Op::Leave, .imm = kTestsRoom});
    plan_[leave_].line = plan_[streams_[0].append->stores[0]].line;
    for (const Cursor& cursor : cursors_) carry_as_scalar(cursor);
    for (const Gap& gap : gaps_) keep_open(gap);
    relax_dependences();
    for (const Stream& stream : streams_) merge_stores(stream);
    if (is_unsafe_ == kNoRecipe) {
      plan_.remove(leave_);
      return;
    }
    plan_[leave_].operands = {is_unsafe_};
    plan_.has_exits = true;
  }

 private:
  struct Stream {
    const Cursor* cursor;
    const Append* append;
    RecipeId before = kNoRecipe;  // The cursor as the step begins, as an `I64`.
    RecipeId after = kNoRecipe;
    RecipeId moved = kNoRecipe;  // Since the loop began.
  };

  /// A rising stream must stay behind a load that runs ahead of it, or a falling stream that comes towards it.
  struct Gap {
    const Stream* behind;
    RecipeId load = kNoRecipe;
    const Stream* opposite = nullptr;
    bool operator==(const Gap&) const = default;
  };

  const Stream* stream_of(int access) const {
    const auto holds = [&](const Stream& stream) {
      return stream.append->stores.contains(plan_.accesses[access].recipe);
    };
    const auto found = std::ranges::find_if(streams_, holds);
    return found == streams_.end() ? nullptr : &*found;
  }

  bool can_meet(const Dependence& dependence) {
    const Stream* first = stream_of(dependence.first);
    const Stream* second = stream_of(dependence.second);
    if (first == second) return true;
    const RecipeId earlier = plan_.accesses[dependence.first].recipe;
    const RecipeId later = plan_.accesses[dependence.second].recipe;
    const ir::KernelInfo& info = *candidate_.source.function.info;
    if (second == nullptr ||
        analysis::sharing(info, plan_[earlier].array, plan_[later].array) != analysis::Sharing::Exact)
      return false;

    Gap gap{second, earlier};
    if (first != nullptr) {
      if (first->cursor->direction == second->cursor->direction) return false;
      gap = first->cursor->direction > 0 ? Gap{first, kNoRecipe, second} : Gap{second, kNoRecipe, first};
    } else if (!outruns(earlier, *second)) {
      return false;
    }
    if (!gaps_.contains(gap)) gaps_.push_back(gap);
    return true;
  }

  bool outruns(RecipeId load, const Stream& stream) const {
    constexpr std::int64_t kLargestStride = 1 << 14;
    if (plan_[load].kind != RecipeKind::Read || !plan_.is_top_level(load) || plan_[load].is_masked()) return false;
    const Recipe& index = plan_[plan_[load].index()];
    const std::int64_t stride = index.varies() ? 0 : index.shape.stride.value_or(0);
    return stream.cursor->direction > 0 && stride >= std::ssize(stream.append->slots) && stride <= kLargestStride;
  }

  // The scalars of a step, and the test that leaves it.

  Deriver derive() { return {plan_, leave_}; }
  RecipeId i64(std::int64_t value) { return plan_.add_constant(ir::kI64, value); }
  RecipeId add_uniform(RecipeKind kind, ir::Type type, RecipeId operand) {
    return derive().add({.kind = kind, .element = type, .operands = {operand}, .shape = kUniform});
  }
  void leave_if(Op comparison, RecipeId a, RecipeId b) {
    const RecipeId holds = derive().binary(comparison, a, b);
    is_unsafe_ = is_unsafe_ == kNoRecipe ? holds : derive().binary(Op::Or, is_unsafe_, holds);
  }

  RecipeId value_at(const CursorOffset& place, RecipeId cursor, std::int64_t further = 0) {
    RecipeId sum = derive().binary(Op::Mul, cursor, i64(place.scale));
    if (place.rest != kNoRecipe) sum = derive().binary(Op::Add, sum, place.rest);
    return derive().binary(Op::Add, sum, i64(place.offset + further));
  }

  RecipeId count_lanes(const Paths& paths, Paths::Set counted) {
    Deriver here = derive();
    if (counted == paths.all()) return add_uniform(RecipeKind::LastValue, ir::kI64, here.plus_lane(i64(1)));
    return add_uniform(RecipeKind::CountLanes, ir::kI64, paths.condition_for(plan_, here, counted, paths.all()));
  }

  void carry_as_scalar(const Cursor& cursor) {
    const Recipe phi = plan_[cursor.phi];
    Deriver here = derive();
    RecipeId move = i64(0);
    for (Paths::Set paths : cursor.moves) {
      move = here.binary(cursor.direction > 0 ? Op::Add : Op::Sub, move, count_lanes(cursor.paths, paths));
    }
    const RecipeId now = add_uniform(RecipeKind::AccumulateScalar, phi.element, here.resized(move, phi.element, true));
    plan_[now].op = Op::Add;
    plan_[now].phi = phi.phi;
    plan_[plan_.live_outs[phi.phi]].operands = {now};

    const RecipeId before = here.resized(now, ir::kI64, true);
    const RecipeId after = here.binary(Op::Add, before, move);
    const RecipeId moved = distance_moved(candidate_, here, phi.phi, now);
    for (Stream& stream : streams_) {
      if (stream.cursor == &cursor) stream = {&cursor, stream.append, before, after, moved};
    }
    for (const CursorBound& bound : cursor.bounds) test_bound(bound, cursor.direction, before, after);
    for (RecipeId check : cursor.checks) plan_.remove(check);
  }

  /// The end that the step starts from is compared without its sign, after which the other cannot have wrapped.
  void test_bound(const CursorBound& bound, int direction, RecipeId before, RecipeId after) {
    const RecipeId limit = bound.extent != kNoRecipe ? bound.extent : i64(bound.limit);
    leave_if(Op::ULt, limit, value_at(bound.behind, before, direction > 0 ? 0 : 1));
    const RecipeId furthest = value_at(bound.ahead, after);
    direction > 0 ? leave_if(Op::SLe, limit, furthest) : leave_if(Op::SLt, furthest, i64(0));
  }

  void keep_open(const Gap& gap) {
    const Append& append = *gap.behind->append;
    const std::int64_t slots = std::ssize(append.slots);
    if (gap.load != kNoRecipe) {
      // No lane may write what the next one reads. If the first does not, none does, since the load moves as fast.
      const RecipeId index = plan_[gap.load].index();
      const RecipeId read = add_uniform(RecipeKind::FirstValue, ir::kI64, index);
      leave_if(Op::SLt, read, value_at(append.first, gap.behind->before, slots - *plan_[index].shape.stride));
      return;
    }
    const Append& falling = *gap.opposite->append;
    const RecipeId lowest = value_at(falling.first, gap.opposite->after, falling.stores_first ? 0 : 1);
    leave_if(Op::SLt, lowest, value_at(append.first, gap.behind->after, append.stores_first ? slots : 0));
  }

  /// Each load need only come before the merged store.
  void relax_dependences() {
    std::erase_if(plan_.dependences, [&](const Dependence& each) { return stream_of(each.first) != nullptr; });
    for (Dependence& dependence : plan_.dependences) {
      if (stream_of(dependence.second) == nullptr) continue;
      dependence.facts.kind = analysis::Dependence::Kind::Distance;
      dependence.facts.distance = 0;
    }
  }

  // The stores.

  RecipeId value_of(const Paths& paths, const Append::Slot& slot) {
    Deriver here = derive();
    RecipeId value = kNoRecipe;
    Paths::Set covered = 0;
    for (const auto& [store, own] : slot.sources) {
      if (own == 0) continue;
      covered |= own;
      const RecipeId stored = plan_[store].stored();
      value = value == kNoRecipe ? stored : here.select(paths.condition_for(plan_, here, own, covered), stored, value);
    }
    return value;
  }

  RecipeId mask_of(const Paths& paths, const Append& append, const Append::Slot& slot) {
    Deriver here = derive();
    const RecipeId kept = paths.condition_for(plan_, here, slot.kept, paths.all());
    if (!append.stores_first || slot.kept == paths.all()) return kept;
    return here.binary(Op::Or, kept, here.add({.kind = RecipeKind::LastLane, .element = ir::kBool}));
  }

  void merge_stores(const Stream& stream) {
    const Append& append = *stream.append;
    const Cursor& cursor = *stream.cursor;
    Recipe merged = plan_[append.stores[0]];
    merged.kind = RecipeKind::CompressStore;
    merged.imm = cursor.direction;
    merged.is_speculable = false;
    const RecipeId written = derive().binary(Op::Mul, stream.moved, i64(append.first.scale * cursor.direction));
    merged.operands = {merged.base(), value_at(append.first, stream.before), written};
    merged.operands.push_back(value_of(cursor.paths, append.slots[0]));
    merged.mask = mask_of(cursor.paths, append, append.slots[0]);
    for (const Append::Slot& slot : std::span(append.slots).subspan(1)) {
      merged.operands.push_back(value_of(cursor.paths, slot));
      merged.operands.push_back(slot.kept == append.slots[0].kept ? merged.mask : mask_of(cursor.paths, append, slot));
    }
    const RecipeId id = plan_.append(plan_[RegionId::loop].exit, merged);
    for (Access& access : plan_.accesses) {
      if (append.stores.contains(access.recipe)) access.recipe = id;
    }
    for (RecipeId store : append.stores) plan_.remove(store);
    plan_.limit_lanes(kMostElements / static_cast<int>(std::bit_ceil(append.slots.size())));
  }

  Candidate& candidate_;
  Plan& plan_;
  const std::vector<Cursor>& cursors_;
  std::vector<Stream> streams_;
  ir::SmallVector<Gap> gaps_;
  RecipeId leave_ = kNoRecipe;
  RecipeId is_unsafe_ = kNoRecipe;
};

}  // namespace

Obstacle merge_appends(Candidate& candidate) {
  const Plan& plan = candidate.plan;
  const auto is_scattered = [&](const Access& access) {
    return access.recipe != kNoRecipe && plan[access.recipe].op == Op::Store &&
           plan[plan[access.recipe].index()].varies();
  };
  if (std::ranges::none_of(plan.accesses, is_scattered)) return {};
  std::vector<Cursor> cursors;
  for (RecipeId live_out : plan.live_outs) {
    const RecipeId phi = plan[live_out].operands.empty() ? kNoRecipe : plan[live_out].operands[0];
    if (phi == kNoRecipe || plan[phi].kind != RecipeKind::Phi || !plan[phi].element.is_integer()) continue;
    if (plan[phi].element.bits() < 32) continue;
    if (std::optional<Cursor> cursor = as_cursor(plan, phi)) cursors.push_back(std::move(*cursor));
  }
  if (!cursors.empty()) AppendMerger(candidate, cursors).run();
  return {};
}

RecipeId distance_moved(Candidate& candidate, Deriver& derive, int phi, RecipeId now) {
  Plan& plan = candidate.plan;
  const ir::Function& function = candidate.body.function;
  const ir::Inst& first = function[function[candidate.body.phis[phi]].args[0]];
  const RecipeKind kind = first.op == Op::Argument ? RecipeKind::LiveIn : RecipeKind::Constant;
  const RecipeId start = plan.append(
      plan.preheader(), {.kind = kind, .op = first.op, .element = first.type, .shape = kUniform, .imm = first.imm});
  return derive.resized(derive.binary(Op::Sub, now, start), ir::kI64, true);
}

}  // namespace lanewise::vplan
