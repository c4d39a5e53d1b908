#include "vplan/transforms/separate_extrema.h"

#include "ir/evaluate.h"
#include "vplan/transforms/updates.h"

namespace lanewise::vplan {
namespace {

using ir::Op;
using ir::ValueId;

constexpr std::size_t kMostPhis = 16;

class ExtremumSeparator {
 public:
  explicit ExtremumSeparator(Candidate& candidate)
      : body_(candidate.body), function_(candidate.body.function), loop_(candidate.analyses->loops[Body::kLoop]) {
    for (ValueId phi : candidate.body.phis) {
      if (!(*candidate.shapes)[phi].is_varying()) continue;
      Update update = read_update(function_, phi);
      extract_challenge(function_, update, phi, update.value);
      if (update.challenge) extrema_.push_back(*update.challenge);
      phis_.push_back(phi);
    }
  }

  bool run() {
    bool has_changed = false;
    for (const Challenge& first : extrema_) {
      for (const Challenge& second : extrema_) {
        if (!are_opposite(first, second)) continue;
        bool is_separated = false;
        for (ValueId phi : phis_) is_separated |= drop_else(phi, first, second);
        if (is_separated) leave_unless_in_order(first, second);
        has_changed |= is_separated;
      }
    }
    return has_changed;
  }

 private:
  ValueId initial(const Challenge& extremum) const { return function_[extremum.leader].args[0]; }

  /// The comparison that holds if the maximum starts below the minimum.
  ir::Inst crossing(const Challenge& first, const Challenge& second) const {
    const Op beats = first.contest.beats;
    ir::Inst test{.op = is_strict(beats) ? beats : with_other_tie(beats), .type = ir::kBool, .arg_count = 2};
    test.args[first.contest.keeps_smaller ? 1 : 0] = initial(first);
    test.args[first.contest.keeps_smaller ? 0 : 1] = initial(second);
    return test;
  }

  std::optional<bool> outcome_of(const ir::Inst& test) const {
    if (test.args[0] == test.args[1]) return false;
    const ir::Inst& a = function_[test.args[0]];
    const ir::Inst& b = function_[test.args[1]];
    if (a.op != Op::Const || b.op != Op::Const) return std::nullopt;
    return ir::evaluate(test.op, ir::kBool, a.type, std::array{a.imm, b.imm}) != 0;
  }

  bool are_opposite(const Challenge& first, const Challenge& second) const {
    const Contest turned{.beats = first.contest.beats, .keeps_smaller = !first.contest.keeps_smaller};
    return first.challenger == second.challenger && !first.lets_nan_win && !second.lets_nan_win &&
           extremum_of(turned) == extremum_of(second.contest) && outcome_of(crossing(first, second)) != true;
  }

  /// If `phi` changes only where the challenger beats `second`, drops its condition that it does not beat `first`.
  bool drop_else(ValueId phi, const Challenge& first, const Challenge& second) {
    Update update = read_update(function_, phi);
    const auto conditions = update.conditions;
    const ValueId offer = update.challenge ? update.instructions.back() : update.value;
    extract_challenge(function_, update, second.leader, second.challenger);
    if (offer == ValueId::none || !update.challenge) return false;
    const Challenge& own = *update.challenge;
    if (own.leader != second.leader || own.challenger != second.challenger || own.lets_nan_win) return false;
    if (extremum_of(own.contest) != extremum_of(second.contest)) return false;

    const auto follows = [&](Literal literal) {
      const auto test = read_challenge(function_, literal, first.leader, first.challenger);
      if (!test || extremum_of(test->contest) != extremum_of(own.contest)) return false;
      // If the first extremum is NaN, only a negated test passes.
      const bool passes_nan = test->lets_nan_win || !function_[first.leader].type.is_float();
      return passes_nan && (is_strict(own.contest.beats) || !is_strict(test->contest.beats));
    };
    if (std::ranges::none_of(conditions, follows)) return false;

    ValueId next = offer;
    for (const Literal literal : conditions) {
      if (follows(literal)) continue;
      ir::Inst select{.op = Op::Select, .type = function_[phi].type, .line = function_[offer].line};
      function_.set_args(select, std::array{literal.condition, literal.holds ? next : phi, literal.holds ? phi : next});
      next = function_.append(loop_.latch, select);
    }
    function_[phi].args[1] = next;
    return true;
  }

  void leave_unless_in_order(const Challenge& first, const Challenge& second) {
    const ir::Inst test = crossing(first, second);
    if (outcome_of(test)) return;
    ir::Inst leave{.op = Op::Leave, .type = ir::kVoid, .line = function_[first.leader].line};
    function_.set_args(leave, std::array{function_.append(ir::BlockId::entry, test)});
    function_.insert_after(loop_.header, phis_of(function_, loop_.header).back(), leave);
    body_.gives_up = true;
  }

  Body& body_;
  ir::Function& function_;
  const analysis::Loop& loop_;
  ir::Values phis_;
  ir::SmallVector<Challenge> extrema_;
};

}  // namespace

Obstacle separate_extrema(Candidate& candidate) {
  const std::size_t phis = candidate.body.phis.size();
  if (phis < 3 || phis > kMostPhis || !ExtremumSeparator(candidate).run()) return {};
  ir::remove_dead_code(candidate.body.function);
  candidate.analyse_body();
  return {};
}

}  // namespace lanewise::vplan
