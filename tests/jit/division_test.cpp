// The planner's lowering of division, run as machine code.

#include "vplan/lower/division.h"

#include <bit>
#include <cstring>

#include "ir/evaluate.h"
#include "jit/compile.h"
#include "program.h"

namespace lanewise::jit::testing {
namespace {

using analysis::Interval;

enum class Divisor { Constant, Invariant, PerLane };

class Division : public OnEachTarget {
 protected:
  Interval some_range(Type type) {
    if (random_() % 3 == 0) return Interval::of(type);
    constexpr int kWidths[] = {4, 7, 8, 15, 16, 24, 25, 31, 32, 33, 53, 54, 63};
    const std::int64_t high =
        std::min(ir::signed_max(type), INT64_MAX >> (63 - kWidths[random_() % std::size(kWidths)]));
    const std::int64_t lows[] = {0, 1, -high, -high - 1};
    return {lows[random_() % 4], high};
  }

  std::int64_t some_value(Interval range, Type type) {
    const auto small = static_cast<std::int64_t>(random_() % 12);
    const auto sized = static_cast<std::int64_t>(random_() >> random_() % 64);
    const auto moved = [](std::uint64_t from, std::int64_t by) { return static_cast<std::int64_t>(from + by); };
    const std::int64_t choices[] = {moved(range.low, small / 4),
                                    moved(range.high, -small / 4),
                                    small - 3,
                                    sized & range.high,
                                    ~(sized & range.high),
                                    static_cast<std::int64_t>((std::uint64_t{1} << random_() % 63) + small / 4 - 1)};
    return std::clamp(ir::canonical(type, choices[random_() % std::size(choices)]), range.low, range.high);
  }

  /// Its frame points to the dividends, the divisors and the results.
  Code compile_division(Op op, Type type, vplan::DivisionFacts facts, Divisor kind) const {
    ir::Function function;
    ir::Builder builder(function);
    const auto array = [&](int k) { return builder.argument(ir::kI64, ir::frame::kFirstFree + k); };
    const auto load = [&](Type loaded, int k) { return builder.op(Op::Load, loaded, {array(k), builder.i64(0)}); };
    ValueId divisor = load(type, 1);
    if (kind != Divisor::PerLane) {
      facts.invariant_divisor =
          kind == Divisor::Constant ? builder.constant(type.element(), facts.divisor.low) : load(type.element(), 1);
      divisor = type.is_vector() ? builder.op(Op::Broadcast, type, {facts.invariant_divisor}) : facts.invariant_divisor;
    }
    const ValueId result =
        vplan::lower_division(builder, op, load(type, 0), divisor, facts, vplan::choose_lowering_rules(target()));
    builder.op(Op::Store, ir::kVoid, {array(2), builder.i64(0), result});
    builder.finish();
    return compile(function, target(), {.verify = true});
  }

  void check(Op op, Type type, Divisor kind) {
    vplan::DivisionFacts facts{some_range(type), some_range(type)};
    if (kind == Divisor::Constant) facts.divisor.high = facts.divisor.low = some_value(facts.divisor, type);
    const Code code = compile_division(op, type, facts, kind);
    const int size = type.lane_bytes();
    for (int round = 0; round < 1 + 128 / type.lanes; ++round) {
      std::array<std::array<std::uint8_t, 64>, 3> arrays{};
      std::vector<std::array<std::int64_t, 2>> operands(type.lanes);
      for (int lane = 0; lane < type.lanes; ++lane) {
        auto& [x, d] = operands[lane];
        d = kind == Divisor::PerLane || lane == 0 ? some_value(facts.divisor, type) : operands[0][1];
        x = some_value(facts.dividend, type);
        // A reciprocal that is slightly wrong shows next to a multiple of the divisor.
        const std::uint64_t multiple =
            x - std::uint64_t(
                    ir::evaluate(op == Op::SDiv || op == Op::SRem ? Op::SRem : Op::URem, type, type, operands[lane]));
        if (random_() % 2 == 0)
          x = std::clamp(ir::canonical(type, std::int64_t(multiple + random_() % 3 - 1)), facts.dividend.low,
                         facts.dividend.high);
        std::memcpy(&arrays[0][lane * size], &x, size);
        std::memcpy(&arrays[1][lane * size], &d, size);
      }
      std::array<std::uint64_t, ir::frame::kFirstFree + 3> frame{};
      for (int k = 0; k < 3; ++k) frame[ir::frame::kFirstFree + k] = std::bit_cast<std::uint64_t>(arrays[k].data());
      code.entry()(frame.data());
      for (int lane = 0; lane < type.lanes; ++lane) {
        std::int64_t result = 0;
        std::memcpy(&result, &arrays[2][lane * size], size);
        ASSERT_EQ(ir::canonical(type, result), ir::evaluate(op, type, type, operands[lane]))
            << ir::info(op).text << " i" << type.bits() << "x" << int{type.lanes} << " of " << operands[lane][0]
            << " in " << facts.dividend.low << ".." << facts.dividend.high << " by " << operands[lane][1] << " in "
            << facts.divisor.low << ".." << facts.divisor.high;
      }
    }
  }

  void check_all(Divisor kind) {
    for (const Type element : kIntegers) {
      const std::vector<Type> types = shapes(element, 1);
      for (int round = 0; round < 8 * element.bits(); ++round) {
        check(std::array{Op::SDiv, Op::UDiv, Op::SRem, Op::URem}[round % 4], types[random_() % types.size()], kind);
      }
    }
  }
};

TEST_P(Division, ByConstants) { check_all(Divisor::Constant); }
TEST_P(Division, ByInvariants) { check_all(Divisor::Invariant); }
TEST_P(Division, ByEachLanesOwnDivisor) { check_all(Divisor::PerLane); }

LW_ON_EACH_TARGET(Division);

}  // namespace
}  // namespace lanewise::jit::testing
