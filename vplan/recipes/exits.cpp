// The ways in which an iteration can end the loop: by an exit, or by failing a check.

#include "vplan/recipes/behavior.h"
#include "vplan/recipes/masks.h"

namespace lanewise::vplan {

using ir::Op;
using ir::ValueId;
using ir::Values;

// TestExits (lanes that leave, for each of some exits). Vector code never takes an exit: it runs the iterations before
// the first that leaves, and the scalar loop runs that one. A whole step in which a lane leaves is restarted, and a
// masked one goes on with the lanes before it. FindExit, in a loop that only searches, restarts from the lane that
// leaves.
namespace {

void price_test_exits(Bill& bill, const Recipe& recipe) {
  const auto varies = [&](RecipeId exit) { return bill.plan[exit].varies(); };
  const auto varying = static_cast<int>(std::ranges::count_if(recipe.operands, varies));
  if (varying < std::ssize(recipe.operands)) bill.branch();
  if (varying == 0) return;
  const int lanes = bill.lanes_of(recipe);
  bill.emit({Op::Or, bill.mask_type(lanes)}, (varying - 1) * bill.pieces_of(recipe));
  bill.latency = bill.is_masked ? price_words(bill, lanes) : price_any(bill, lanes, bill.pieces_of(recipe));
  bill.branch();
}

void restart_from_first(Step& step, const Values& leaving) {
  Emitter& out = step.out;
  ir::Join none_leaves(out.builder);
  none_leaves.branch_here_if(out.unary(Op::Not, any(out, leaving)), {});
  // This runs once in a loop, so it is no part of a step's price.
  const Emitter::Account nobody(out, RecipeId::none);
  step.restart_from(first_lane(out, leaving));
  none_leaves.start();
}

void execute_test_exits(Step& step, RecipeId id) {
  Emitter& out = step.out;
  ValueId all_leave = out.builder.boolean(false);
  Values leaving;
  for (RecipeId exit : step.plan[id].operands) {
    if (!step.plan[exit].varies()) {
      all_leave = out.binary(Op::Or, all_leave, step.scalar(exit));
      continue;
    }
    const Values pieces = step.pieces(exit, step.lanes_of(id));
    for (std::size_t k = 0; k < leaving.size(); ++k) leaving[k] = out.binary(Op::Or, leaving[k], pieces[k]);
    if (leaving.empty()) leaving = pieces;
  }
  step.restart_if(all_leave);
  if (leaving.empty()) return;
  if (step.kind_of(id) == RecipeKind::FindExit) {
    restart_from_first(step, leaving);
    return;
  }
  if (!step.is_masked()) {
    step.restart_if(any(out, leaving));
    return;
  }
  step.shorten(out.binary(Op::UMin, step.count(), first_lane(out, leaving)));
  step.restart_if(out.binary(Op::Eq, step.count(), 0));
}

}  // namespace
const Behavior behaviors::kTestExits{"cc*", price_test_exits, execute_test_exits};
const Behavior behaviors::kFindExit{"cc*", price_test_exits, execute_test_exits};

// Check (condition, values for the message, quick tests): fails at the site `imm` in the first lane of its mask where
// the condition is false. The last `quick_tests` operands are uniform conditions that together show that no lane does,
// so that only cold code looks at the lanes. CheckOrRestart leaves the failing to a later version.
namespace {

void price_check(Bill& bill, const Recipe& recipe) {
  for (int k = 0; k < std::max<int>(1, recipe.quick_tests); ++k) bill.branch();
  if (recipe.quick_tests > 0) return;
  const int lanes = bill.lanes_of(recipe);
  if (bill.active(recipe.mask, lanes)) bill.emit({Op::And, bill.mask_type(lanes)}, bill.pieces_of(recipe));
  price_any(bill, lanes, bill.pieces_of(recipe));
}

/// Goes to `passed` if all the conditions hold, and otherwise on in a cold block.
void pass_if_all(ir::Builder& builder, std::span<const ValueId> conditions, ir::Join& passed) {
  if (conditions.size() == 1) {
    passed.branch_here_if(conditions[0], {}, /*rest_is_cold=*/true);
    return;
  }
  const ir::BlockId holds = builder.new_block();
  const ir::BlockId doubtful = builder.new_block(/*cold=*/true);
  builder.branch(conditions[0], holds, doubtful);
  builder.start(holds);
  pass_if_all(builder, conditions.subspan(1), passed);
  builder.jump(doubtful);
  builder.start(doubtful);
}

Values failing_lanes(Step& step, const Recipe& check) {
  const int lanes = step.lanes_of(check);
  Values failing;
  for (int k = 0; k < step.pieces_of(check); ++k) {
    const ValueId active = step.active(check.mask, lanes, k);
    // The builder turns this into the opposite comparison.
    const ValueId fails = step.out.builder.unary(Op::Not, step.piece(check.operands[0], lanes, k));
    failing.push_back(active == ValueId::none ? fails : step.out.binary(Op::And, active, fails));
  }
  return failing;
}

void execute_check(Step& step, RecipeId id) {
  Emitter& out = step.out;
  const Recipe& recipe = step.plan[id];
  const std::span<const RecipeId> operands = recipe.operands;
  ir::Join passed(out.builder);
  Values quick_tests;
  for (RecipeId test : operands.last(recipe.quick_tests)) quick_tests.push_back(step.scalar(test));
  if (!quick_tests.empty()) pass_if_all(out.builder, quick_tests, passed);

  const Values failing = failing_lanes(step, recipe);
  if (recipe.is_masked() || step.plan[operands[0]].varies()) {
    pass_if_all(out.builder, std::array{out.unary(Op::Not, any(out, failing))}, passed);
  }
  if (step.kind_of(id) == RecipeKind::RequireOrRestart) {
    step.restart();
  } else {
    Values shown;
    for (RecipeId value : operands.subspan(1, operands.size() - 1 - recipe.quick_tests)) {
      shown.push_back(value_in_lane(step, value, first_lane(out, failing)));
    }
    out.builder.fail(recipe.imm, shown);
  }
  passed.start();
}

}  // namespace
const Behavior behaviors::kRequire{"cv*", price_check, execute_check};
const Behavior behaviors::kRequireOrRestart{"cv*", price_check, execute_check};

}  // namespace lanewise::vplan
