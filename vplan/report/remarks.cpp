#include "vplan/report/remarks.h"

#include "vplan/report/plan_details.h"
#include "vplan/report/words.h"

namespace lanewise::vplan {
namespace {

using analysis::LoopId;
using ir::Op;
using ir::ValueId;

class RemarkWriter {
 public:
  RemarkWriter(const analysis::Analyses& analyses, const Choices& choices, LoopId loop, const Target& target)
      : analyses_(analyses),
        function_(analyses.function),
        choices_(choices),
        choice_(choices[loop]),
        loop_(loop),
        target_(target) {}

  Remark write(ir::SourceLoop source) {
    remark_ = {.loop = source, .trip_count = describe_trip_count(analyses_, loop_)};
    if (choice_.is_vectorized) {
      describe_vectorized();
    } else if (!choice_.packs.empty()) {
      remark_.vectorized = true;
      remark_.lanes = distinct_lanes(choice_.packs.packs[0]);
      remark_.reason = "its iterations run in order, with " + std::to_string(remark_.lanes) +
                       " like statements packed into each vector";
    } else if (!describe_as_part_of_nest()) {
      describe(choice_.obstacle);
    }
    return remark_;
  }

 private:
  std::string name(ValueId value) const { return "`" + describe_value(function_, value) + "`"; }
  std::string at_line(ValueId value) const { return name(value) + " on line " + std::to_string(function_[value].line); }
  /// A phi that stands for an array element has no name, but the accesses that feed it have.
  ValueId named_by(ValueId phi) const {
    if (function_[phi].imm >= 0) return phi;
    for (ir::BlockId block : analyses_.loops[loop_].blocks) {
      for (ValueId value : function_.insts_of(block)) {
        if (function_[value].op == Op::Store && function_[value].args[2] == function_[phi].args[1]) return value;
      }
    }
    return function_[phi].args[0];
  }
  void blame(ValueId value) {
    const std::uint32_t line = value == ValueId::none ? 0 : function_[value].line;
    if (line != 0 && std::ranges::count(remark_.culprit_lines, line) == 0) remark_.culprit_lines.push_back(line);
  }
  std::uint32_t line_of(LoopId loop) const {
    const std::int32_t source = function_[analyses_.loops[loop].header].source_loop;
    return source < 0 ? remark_.loop.line : function_.info->loops[source].line;
  }

  bool describe_as_part_of_nest() {
    for (LoopId outer = analyses_.loops[loop_].parent; outer != LoopId::none; outer = analyses_.loops[outer].parent) {
      if (!choices_[outer].is_vectorized) continue;
      remark_.vectorized = true;
      remark_.lanes = choices_[outer].plan().skeleton.vf;
      remark_.unroll = choices_[outer].plan().skeleton.uf;
      remark_.reason =
          "runs in vectors, with one lane for each iteration of the loop on line " + std::to_string(line_of(outer));
      return true;
    }
    for (LoopId inner : analyses_.loops.all().ids()) {
      if (!choices_[inner].is_vectorized || !analyses_.loops.contains(loop_, analyses_.loops[inner].header)) continue;
      remark_.reason = "the loop on line " + std::to_string(line_of(inner)) + " inside it is vectorized instead";
      return true;
    }
    return false;
  }

  void describe(const Obstacle& obstacle) {
    const auto update = [&] {
      const ValueId next = function_[obstacle.first].args[1];
      blame(next);
      return name(named_by(obstacle.first)) + " on line " + std::to_string(function_[next].line);
    };
    switch (obstacle.kind) {
      case Obstacle::Kind::None:
        remark_.reason =
            target_.vectorizes ? "the options, or how rarely it runs, leave it scalar" : "the target has no vectors";
        return;
      case Obstacle::Kind::Recurrence:
        remark_.reason = "each iteration needs the " + update() + " of the one before";
        remark_.advice = "run several independent series at once, in an outer loop whose data lie side by side";
        return;
      case Obstacle::Kind::FloatOrder:
        remark_.reason = "computing " + update() + " in lanes would change the order of its rounding";
        remark_.advice = "write `fast kernel` to allow that, or use `sum`, which is vectorized and reproducible";
        return;
      case Obstacle::Kind::Dependence:
        remark_.reason = at_line(obstacle.first) + " and " + at_line(obstacle.second) +
                         " may be the same element in different iterations";
        remark_.advice = "write to another array than the one that is read, if the algorithm allows it";
        break;
      case Obstacle::Kind::ExitDependsOnStore:
        remark_.reason = "whether it leaves depends on what it has just stored, or on a call";
        remark_.advice = "test for the exit before storing";
        break;
      case Obstacle::Kind::ExitFromInnerLoop:
        remark_.reason =
            "an inner loop may leave it or fail, on line " + std::to_string(function_[obstacle.first].line);
        remark_.advice = "`break` from the inner loop, and test for the exit after it";
        break;
      case Obstacle::Kind::CallBesideCheck:
        remark_.reason = "an inner loop calls an extern function, and may also fail";
        break;
      case Obstacle::Kind::EndlessInnerLoop:
        remark_.reason = "lanes past its exit would run an inner loop that might not end";
        remark_.advice = "give the inner loop a fixed bound";
        break;
      case Obstacle::Kind::Allocation:
        remark_.reason = "each iteration needs a scratch array that is large, or whose size is known only at run time";
        remark_.advice = "give the array a small constant size, or declare it before the loop";
        break;
      case Obstacle::Kind::InnerSum: remark_.reason = "it holds a float `sum`, whose order is fixed"; break;
      case Obstacle::Kind::TooLarge: remark_.reason = "it is too large or too deep to analyse quickly"; break;
      case Obstacle::Kind::Degenerate:
        remark_.reason = "one of its branches or inner loops turned out never to run, or never to end";
        break;
      case Obstacle::Kind::Unprofitable:
        remark_.reason = "vector code would be no quicker";
        if (choice_.candidate) remark_.details = describe_accesses(*choice_.candidate);
        break;
    }
    blame(obstacle.first);
    blame(obstacle.second);
  }

  void describe_vectorized() {
    const Candidate& candidate = *choice_.candidate;
    if (candidate.serial_cause) describe(candidate.serial_cause);
    const std::string serial =
        remark_.reason.empty() ? "" : "; part of it runs lane by lane, because " + remark_.reason;
    remark_.vectorized = true;
    remark_.lanes = candidate.plan.skeleton.vf;
    remark_.unroll = candidate.plan.skeleton.uf;
    remark_.reason = "vectorized with " + std::to_string(remark_.lanes) + " lanes" + serial;
    remark_.details = describe_plan(candidate);
  }

  const analysis::Analyses& analyses_;
  const ir::Function& function_;
  const Choices& choices_;
  const Choice& choice_;
  LoopId loop_;
  const Target& target_;
  Remark remark_;
};

}  // namespace

std::vector<Remark> make_remarks(const analysis::Analyses& analyses, const Choices& choices,
                                 const opt::History& history, const Target& target) {
  const ir::Function& function = analyses.function;
  std::vector<Remark> remarks;
  for (const ir::SourceLoop& loop : function.info->loops) {
    const int count = history.unrolled[remarks.size()];
    remarks.push_back(
        {.loop = loop,
         .reason = "no loop of its own remains: it is fused with another, never repeats or does nothing"});
    if (count >= 0) remarks.back() = {.loop = loop, .reason = "unrolled in full", .trip_count = std::to_string(count)};
  }
  // Of the loops that come from one, the remark is on the first that is vectorized, or else on the last; but never on
  // one that is cold or far shorter than another.
  constexpr float kFarShorter = 8;
  std::vector<float> trips(remarks.size());
  for (LoopId loop : analyses.loops.all().ids()) {
    const ir::Block& header = function[analyses.loops[loop].header];
    const std::int32_t source = header.source_loop;
    if (source < 0) continue;
    const float own = header.cold ? 0 : expected_trips(analyses, loop);
    const bool is_better = remarks[source].vectorized
                               ? choices[loop].is_vectorized && own > kFarShorter * trips[source]
                               : choices[loop].is_vectorized || own * kFarShorter >= trips[source];
    if (!is_better) continue;
    trips[source] = own;
    remarks[source] = RemarkWriter(analyses, choices, loop, target).write(function.info->loops[source]);
  }
  for (const auto& [source, rewrite] : history.rewritten) remarks[source].details.push_back(opt::describe(rewrite));
  for (const auto& [source, text] : history.notes) remarks[source].details.push_back(text);
  for (const auto& [source, host] : history.fused) {
    if (trips[source] != 0) continue;  // Some part of it has a loop of its own.
    const Remark& other = remarks[host];
    remarks[source] = {remarks[source].loop,
                       other.vectorized,
                       other.lanes,
                       other.unroll,
                       "fused with the loop on line " + std::to_string(other.loop.line),
                       {},
                       other.trip_count};
  }
  for (std::size_t k = 0; k < remarks.size(); ++k) {
    const opt::Reshaping& reshaping = history.reshaped[k];
    if (reshaping.kind != opt::Reshaping::Kind::None) remarks[k].details.push_back(opt::describe(reshaping));
    if (reshaping.kind != opt::Reshaping::Kind::Collapse || reshaping.absorbed < 0) continue;
    Remark& inner = remarks[reshaping.absorbed];
    const std::vector<std::string> details = inner.details;
    inner = {inner.loop, remarks[k].vectorized, remarks[k].lanes, remarks[k].unroll,
             "runs as part of the loop on line " + std::to_string(remarks[k].loop.line)};
    inner.details = details;
  }
  return remarks;
}

}  // namespace lanewise::vplan
