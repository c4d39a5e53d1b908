// Operations that treat each lane alone: once for a uniform or strided value, and once for each piece of a varying one.

#include "vplan/recipes/arithmetic.h"

#include <bit>

namespace lanewise::vplan {

using ir::Op;
using ir::Type;
using ir::ValueId;
using ir::Values;

ir::Inst instruction_of(const Recipe& recipe, int lanes) {
  return {.op = recipe.op,
          .type = recipe.element.with_lanes(lanes),
          .flags = static_cast<std::uint8_t>(recipe.flags & ~ir::kNoWrap),
          .arg_count = static_cast<std::uint16_t>(recipe.operands.size()),
          .imm = recipe.imm};
}

ValueId emit_operation(Step& step, const Recipe& recipe, int lanes, std::span<const ValueId> operands) {
  ir::Inst inst = instruction_of(recipe, lanes);
  std::ranges::copy(operands, inst.args.begin());
  if (!ir::is_division(inst.op)) return step.out.emit(inst);
  return step.out.emit(inst, step.plan[recipe.operands[0]].range, step.plan[recipe.operands[1]].range);
}

namespace {

Division::Divisor divisor_of(const Plan& plan, const Recipe& division) {
  const RecipeId divisor = division.operands[1];
  if (plan.constant(divisor)) return Division::Divisor::Constant;
  const bool is_hot = !plan[plan[division.block].parent].is_cold;
  return is_hot && plan.is_invariant(divisor) ? Division::Divisor::Invariant : Division::Divisor::Varying;
}

}  // namespace

Sequence sequence_of(Bill& bill, const Recipe& recipe, int lanes, std::optional<analysis::Interval> dividends) {
  const Plan& plan = bill.plan;
  const Type type = recipe.element.with_lanes(lanes);
  if (ir::is_division(recipe.op)) {
    return bill.prices.of({recipe.op, type, divisor_of(plan, recipe),
                           dividends.value_or(plan[recipe.operands[0]].range), plan[recipe.operands[1]].range});
  }
  Sequence sequence;
  const auto add = [&](Op op) {
    Operation operation = operation_of(op, type, plan[recipe.operands[0]].element);
    const bool is_shift = recipe.op == Op::Shl || recipe.op == Op::LShr || recipe.op == Op::AShr;
    // A constant that is shifted is looked up, or takes one instruction.
    if (is_shift && plan[recipe.operands[1]].varies() && !plan.constant(recipe.operands[0])) operation.operand = type;
    const Cost cost = bill.prices.cost(operation);
    sequence.work.add(op, cost, 1);
    sequence.latency += cost.latency;
  };
  if (recipe.op != Op::Mul && recipe.op != Op::Subscript) {
    add(recipe.op);
    return sequence;
  }
  const auto factor =
      static_cast<std::uint64_t>(plan.constant(recipe.operands[recipe.op == Op::Mul ? 1 : 2]).value_or(0));
  if (factor != 1) add(std::has_single_bit(factor) ? Op::Shl : Op::Mul);
  if (recipe.op == Op::Subscript) add(Op::Add);
  return sequence;
}

ValueId value_in_iteration(Step& step, RecipeId id, const std::function<ValueId(RecipeId)>& induction) {
  const Plan& plan = step.plan;
  ir::Table<RecipeId, std::uint8_t> is_needed(plan.recipes.size());
  for (Recipes pending{id}; !pending.empty();) {
    const RecipeId next = pending.back();
    pending.pop_back();
    const bool is_leaf = plan.is_invariant(next) || plan[next].kind == RecipeKind::Induction;
    if (!is_leaf && std::exchange(is_needed[next], 1) == 0) pending.append(plan[next].operands);
  }
  ir::Table<RecipeId, ValueId> copies(plan.recipes.size(), ValueId::none);
  const auto value_of = [&](RecipeId operand) {
    if (is_needed[operand] != 0) return copies[operand];
    return plan.is_invariant(operand) ? step.scalar(operand) : induction(operand);
  };
  for (RecipeId next : plan.recipes_in(RegionId::loop)) {
    if (is_needed[next] == 0) continue;
    Values operands;
    for (RecipeId operand : plan[next].operands) operands.push_back(value_of(operand));
    copies[next] = emit_operation(step, plan[next], 1, operands);
  }
  return value_of(id);
}

Values unless_rare(Emitter& out, ValueId is_rare, const std::function<Values(bool is_usual)>& compute) {
  ir::Builder& builder = out.builder;
  if (builder.function().constant(is_rare) == 0) return compute(true);
  const ir::BlockId usual = builder.new_block();
  const ir::BlockId rare = builder.new_block(/*cold=*/true);
  builder.branch(is_rare, rare, usual);
  ir::Join done(builder);
  if (builder.start(usual)) done.arrive(compute(true));
  if (builder.start(rare)) done.arrive(compute(false));
  return done.start();
}

/// Constant: `imm` in every lane, or poison. It is emitted wherever it is read.
const Behavior behaviors::kConstant{"", costs_nothing, emits_nothing};

/// LiveIn: the invariant `Plan::live_ins[imm]`.
const Behavior behaviors::kLiveIn{"", costs_nothing, [](Step& step, RecipeId id) {
                                    step.set_scalar(id, step.live_in(step.plan.live_ins[step.plan[id].imm]));
                                  }};

// Scalar: `op` on uniform values, or on the first lanes of strided ones.
namespace {

void price_scalar(Bill& bill, const Recipe& recipe) {
  // Most fold into addresses, or serve only one of the versions.
  constexpr float kShareLeft = 0.3F;
  if (ir::weight(recipe.op) > 1) {
    bill.work.add(sequence_of(bill, recipe, 1).work, 1);
  } else if (recipe.op != Op::Subscript) {
    bill.scalar(kShareLeft);
  }
}

/// For a stride that is known only at run time.
ValueId derive_stride(Step& step, const Recipe& recipe) {
  Emitter& out = step.out;
  const Recipes& operands = recipe.operands;
  const auto product = [&](RecipeId a, RecipeId b) {
    if (step.plan[a].shape.is_uniform()) std::swap(a, b);
    return out.binary(Op::Mul, step.stride(a), step.scalar(b));
  };
  switch (recipe.op) {
    case Op::Mul: return product(operands[0], operands[1]);
    case Op::Shl: return out.binary(Op::Shl, step.stride(operands[0]), step.scalar(operands[1]));
    case Op::Narrow: return out.convert(Op::Narrow, recipe.element, step.stride(operands[0]));
    case Op::Subscript: return out.binary(Op::Add, step.stride(operands[0]), product(operands[1], operands[2]));
    default: return out.binary(recipe.op, step.stride(operands[0]), step.stride(operands[1]));
  }
}

void execute_scalar(Step& step, RecipeId id) {
  const Recipe& recipe = step.plan[id];
  Values operands;
  for (RecipeId operand : recipe.operands) operands.push_back(step.scalar(operand));
  step.set_scalar(id, emit_operation(step, recipe, 1, operands));
  if (!recipe.shape.stride) step.set_stride(id, derive_stride(step, recipe));
}

}  // namespace
const Behavior behaviors::kScalar{"s*", price_scalar, execute_scalar};

// Address (base, index): where the first lane's element lies, at `imm` bytes to an element.
namespace {

void execute_address(Step& step, RecipeId id) {
  const Recipe& recipe = step.plan[id];
  const ValueId base = step.scalar(recipe.operands[0]);
  step.set_scalar(id, step.out.address(base, step.scalar(recipe.operands[1]), static_cast<int>(recipe.imm)));
}

}  // namespace
const Behavior behaviors::kAddress{"us", [](Bill& bill, const Recipe&) { bill.scalar(1); }, execute_address};

// Widen: `op` on each piece.
namespace {

void price_widen(Bill& bill, const Recipe& recipe) {
  bill.latency = bill.emit(recipe.op, sequence_of(bill, recipe, bill.lanes_of(recipe)), bill.pieces_of(recipe));
}

ValueId widen(Step& step, RecipeId id, int lanes, int index) {
  const Recipe& recipe = step.plan[id];
  Values operands;
  for (RecipeId operand : recipe.operands) {
    const bool stays_scalar = operands.empty() && recipe.op == Op::Select && step.plan[operand].shape.is_uniform();
    operands.push_back(stays_scalar ? step.scalar(operand) : step.piece(operand, lanes, index));
  }
  return emit_operation(step, recipe, lanes, operands);
}

}  // namespace
const Behavior behaviors::kWiden{"vv*", price_widen, nullptr, widen};

// MultiplyAdd (a, b, c): a * b + c with one rounding, as `fast` allows. The instruction negates at no cost.
namespace {

void price_multiply_add(Bill& bill, const Recipe& recipe) {
  bill.latency = bill.emit({Op::Fma, bill.type_of(recipe)}, bill.pieces_of(recipe));
}

ValueId multiply_add(Step& step, RecipeId id, int lanes, int index) {
  const Recipe& recipe = step.plan[id];
  const auto operand = [&](int k, bool is_negated) {
    const ValueId piece = step.piece(recipe.operands[k], lanes, index);
    return is_negated ? step.out.builder.unary(Op::FNeg, piece) : piece;
  };
  return step.out.op(Op::Fma, recipe.element.with_lanes(lanes),
                     {operand(0, false), operand(1, (recipe.imm & kNegatesProduct) != 0),
                      operand(2, (recipe.imm & kNegatesAddend) != 0)});
}

}  // namespace
const Behavior behaviors::kMultiplyAdd{"vvv", price_multiply_add, nullptr, multiply_add};

// SmallConvert (floats): to 64-bit integers, by way of 32 bits while all lanes fit those.
namespace {

void price_small_convert(Bill& bill, const Recipe& recipe) {
  const Recipe& source = bill.plan[recipe.operands[0]];
  const Type floats = bill.type_of(source);
  bill.emit({Op::FAbs, floats}, bill.pieces_of(source));
  bill.emit({Op::FLt, floats.with_element(ir::kBool), floats}, bill.pieces_of(source));
  bill.emit({Op::Not, floats.with_element(ir::kBool)}, bill.pieces_of(source));
  price_any(bill, floats.lanes, bill.pieces_of(source));
  bill.branch();

  const Type result = bill.type_of(recipe);
  const Type small = result.with_element(ir::kI32);
  bill.latency = bill.emit({Op::FToSInRange, small, result.with_element(floats)}, bill.pieces_of(recipe));
  bill.latency += bill.emit({Op::SExt, result, small}, bill.pieces_of(recipe));
}

void execute_small_convert(Step& step, RecipeId id) {
  Emitter& out = step.out;
  const RecipeId source = step.plan[id].operands[0];
  Values is_large;
  for (ValueId piece : step.pieces(source)) {
    const ValueId bound = out.builder.float_constant(out.type_of(piece), 0x1p31);
    is_large.push_back(out.unary(Op::Not, out.binary(Op::FLt, out.unary(Op::FAbs, piece), bound)));
  }
  const auto convert = [&](bool is_small) {
    Values pieces;
    for (ValueId piece : step.pieces(source, step.lanes_of(id))) {
      const ValueId whole =
          is_small ? out.convert(Op::FToSInRange, ir::kI32, piece) : out.convert(Op::FToS, ir::kI64, piece);
      pieces.push_back(out.resize(ir::kI64, whole, true));
    }
    return pieces;
  };
  step.set_pieces(id, unless_rare(out, any(out, is_large), convert));
}

}  // namespace
const Behavior behaviors::kSmallConvert{"v", price_small_convert, execute_small_convert};

}  // namespace lanewise::vplan
