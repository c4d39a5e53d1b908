#include "frontend/call_sizes.h"

#include "ir/evaluate.h"

namespace lanewise::frontend {

using ir::Op;

std::int32_t CallSizes::add(const ir::Function& function, ir::ValueId value, Copied& copied, int depth) {
  constexpr int kDeepest = 48;
  if (const auto found = copied.find(value); found != copied.end()) return found->second;
  const ir::Inst& inst = function[value];
  const bool is_leaf = inst.op == Op::Const || inst.op == Op::Argument;
  // Floats would need the host's thread to be in the default mode.
  bool is_known = (is_leaf || ir::has(inst.op, ir::kLanewise)) && !inst.type.is_float() && depth < kDeepest;
  Step step{.op = inst.op, .type = inst.type, .imm = inst.imm};
  for (; is_known && step.arg_count < inst.arg_count; ++step.arg_count) {
    step.last_operand = function[inst.args[step.arg_count]].type;
    step.args[step.arg_count] = add(function, inst.args[step.arg_count], copied, depth + 1);
    is_known = step.args[step.arg_count] != kUnknown;
  }
  if (is_known) steps_.push_back(step);
  return copied[value] = is_known ? static_cast<std::int32_t>(steps_.size()) - 1 : kUnknown;
}

void CallSizes::evaluate(const std::uint64_t* frame, Results& results) const {
  for (const Step& step : std::span(steps_).subspan(results.size())) {
    if (step.op == Op::Argument) {
      const auto bits = static_cast<std::int64_t>(frame[step.imm]);
      results.push_back(step.type.is_bool() ? static_cast<std::uint8_t>(bits) != 0 : ir::canonical(step.type, bits));
    } else if (step.op == Op::Const) {
      results.push_back(step.imm);
    } else {
      std::array<std::int64_t, 3> args{};
      for (int k = 0; k < step.arg_count; ++k) args[k] = results[step.args[k]];
      results.push_back(ir::evaluate(step.op, step.type, step.last_operand, std::span(args).first(step.arg_count)));
    }
  }
}

bool SizeGuards::all_hold(const std::uint64_t* frame) const {
  if (frame == nullptr) return std::ranges::all_of(guards, &Guard::is_usual);
  CallSizes::Results results;
  sizes.evaluate(frame, results);
  return std::ranges::all_of(guards,
                             [&](const Guard& guard) { return guard.question.answer(results) == guard.answer; });
}

dsl::FailureShapes MismatchedShapes::at(std::size_t site, const std::uint64_t* frame,
                                        const dsl::FailureValues& reported) const {
  dsl::FailureShapes shapes;
  const auto found = by_site.find(site);
  if (found == by_site.end()) return shapes;
  CallSizes::Results results;
  sizes.evaluate(frame, results);
  for (std::size_t side = 0; side < shapes.size(); ++side) {
    for (const std::int32_t place : found->second[side]) {
      if (place <= kFirstReported) {
        shapes[side].push_back(reported[kFirstReported - place]);
      } else {
        shapes[side].push_back(place == CallSizes::kUnknown ? -1 : results[place]);
      }
    }
  }
  return shapes;
}

}  // namespace lanewise::frontend
