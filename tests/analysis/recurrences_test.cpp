#include "analysis/recurrences.h"

#include <gmock/gmock.h>

#include <bit>
#include <cmath>

#include "analysis/support.h"
#include "ir/evaluate.h"

namespace lanewise::analysis {
namespace {

using ir::Op;
using testing::UnorderedElementsAre;

/// A loop that carries %s, whose next value `body` makes as %t from it, the element %x and the condition %c.
class Carried : public Analysed {
 public:
  Carried(const std::string& type, const std::string& body)
      : Analysed(counted_loop(
            "%at = subscript i64 0, %i, 1, %n\n%x = load " + type + " @x %base, %at\n" + "%c = slt i64 %i, %k\n" + body,
            "%s = phi " + type + " [entry: 0], [latch: %t]")),
        recurrences_(analyses, kOuter) {}

  ir::Values reach() const { return recurrences_.reach((*this)["%s"]); }
  std::optional<Reduction> reduction() const { return recurrences_.reduction((*this)["%s"]); }
  std::optional<Scan> scan() const {
    ir::Values cycle{(*this)["%s"]};
    for (const char* name : {"%a", "%b", "%t"}) {
      if (names.values.contains(name)) cycle.push_back((*this)[name]);
    }
    return as_scan(function, cycle);
  }

 private:
  Recurrences recurrences_;
};

struct Case {
  const char* type;
  const char* body;
  std::optional<Op> op;
  bool needs_fast = false;
};

TEST(Reductions, FoldByOneAssociativeOperation) {
  const Case cases[] = {
      {"i32", "%t = add i32 %x, %s", Op::Add},
      {"i32", "%t = sub i32 %s, %x", Op::Add},
      {"i32", "%t = umin i32 %s, %x", Op::UMin},
      {"i32", "%a = add i32 %s, %x\n%t = sub i32 %a, 3", Op::Add},
      {"i32", "%a = xor i32 %s, %x\n%t = select i32 %c, %a, %s", Op::Xor},
      {"i32",
       "branch %c, then, join\nthen:\n%a = mul i32 %s, %x\njump join\njoin:\n%t = phi i32 [body: %s], [then: %a]",
       Op::Mul},
      {"i32", "%a = add i32 %s, %x\njump join\ndead:\njump join\njoin:\n%t = phi i32 [body: %a], [dead: poison]",
       Op::Add},
      {"f32", "%t = fadd f32 %s, %x", Op::FAdd, true},
      {"f32", "%t = fadd f32 %s, %x fast", Op::FAdd},
      {"f32", "%a = fsub f32 %s, %x\n%t = fadd f32 %a, %x fast", Op::FAdd, true},
      {"f32", "%t = fma f32 %x, %x, %s", Op::FAdd, true},
      {"f32", "%t = fmax f32 %s, %x", Op::FMax},

      {"i32", "%t = sub i32 %x, %s"},
      {"i32", "%t = add i32 %s, %s"},
      {"i32", "%t = shl i32 %s, 1"},
      {"i32", "%t = add i32 %x, 1"},
      {"i32", "%a = add i32 %s, %x\n%t = mul i32 %a, 3"},
      {"i32", "%a = add i32 %s, %x\n%t = select i32 %c, %a, 0"},
      {"i32", "%a = slt i32 %s, 9\n%b = add i32 %s, %x\n%t = select i32 %a, %b, %s"},
      {"i32", "%t = add i32 %s, %x\nstore @y %base, %at, %t"},
      {"f32", "%t = fma f32 %s, %x, %x fast"},
      {"f32", "%t = fmax f32 %x, %s"},
  };
  for (const Case& each : cases) {
    SCOPED_TRACE(each.body);
    const std::optional<Reduction> found = Carried(each.type, each.body).reduction();
    ASSERT_EQ(found.has_value(), each.op.has_value());
    if (!found) continue;
    EXPECT_EQ(found->op, each.op);
    EXPECT_EQ(found->needs_fast, each.needs_fast);
  }
}

TEST(Reductions, TellFoldsFromChoices) {
  const Carried loop("i32", "%a = add i32 %s, %x\n%b = select i32 %c, %a, %s\n%t = add i32 %b, 1");
  EXPECT_EQ(loop.reach()[0], loop["%s"]);
  EXPECT_THAT(loop.reach(), UnorderedElementsAre(loop["%s"], loop["%a"], loop["%b"], loop["%t"]));
  EXPECT_THAT(loop.reduction().value().folds, UnorderedElementsAre(loop["%a"], loop["%t"]));
}

TEST(Reductions, MayNotDecideABranchOrBeNamedByAFailure) {
  const char* sum = "%t = add i64 %s, %x\n";
  for (const char* rest :
       {"%big = slt i64 9, %t\nbranch %big, done, on\non:", "branch %c, on, bad\nbad:\nfail %t #0\non:"}) {
    const Carried loop("i64", std::string(sum) + rest);
    EXPECT_TRUE(loop.reach().empty()) << rest;
    EXPECT_FALSE(loop.reduction()) << rest;
  }
  EXPECT_TRUE(Carried("i64", std::string(sum) + "branch %c, on, bad\nbad:\nfail %x #0\non:").reduction());
}

TEST(Scans, FoldOrReset) {
  const Case cases[] = {
      {"i32", "%t = add i32 %s, %x", Op::Add},
      {"i32", "%t = select i32 %c, %x, %s", Op::Select},
      {"i32", "%a = smax i32 %s, %x\n%t = select i32 %c, 0, %a", Op::SMax},
      {"f32", "%t = fadd f32 %s, %x", Op::FAdd, true},
      {"f32", "%t = fmul f32 %s, %x fast", Op::FMul},

      {"i32", "%a = mul i32 %s, 31\n%t = add i32 %a, %x"},
      {"i32", "%a = slt i32 %s, %x\n%t = select i32 %a, %x, %s"},
      {"f32", "%t = fmul f32 %s, %s fast"},
      {"f32", "%a = fadd f32 %s, %x fast\n%t = fmax f32 %a, 0.0"},
      {"f32", "%a = fmul f32 %s, 0.5 fast\n%b = fadd f32 %a, %x fast\n%t = select f32 %c, 0.0, %b"},
  };
  for (const Case& each : cases) {
    SCOPED_TRACE(each.body);
    const std::optional<Scan> found = Carried(each.type, each.body).scan();
    ASSERT_EQ(found.has_value(), each.op.has_value());
    if (!found) continue;
    EXPECT_EQ(found->op, each.op);
    EXPECT_EQ(found->needs_fast, each.needs_fast);
  }
}

/// Checks what is claimed of `op` against what it computes.
void check_laws(Op op, ir::Type type, std::span<const std::int64_t> values) {
  SCOPED_TRACE(ir::info(op).text);
  const auto fold = [&](std::int64_t a, std::int64_t b) { return ir::evaluate(op, type, type, std::array{a, b}); };
  for (const std::int64_t value : values) EXPECT_EQ(fold(identity_of(op, type), value), value);
  const auto is_unchanged_by_itself = [&](std::int64_t value) { return fold(value, value) == value; };
  EXPECT_EQ(is_idempotent(op), std::ranges::all_of(values, is_unchanged_by_itself));
}

TEST(Reductions, HaveTheIdentitiesThatTheyClaim) {
  for (const ir::Type type : {ir::kI8, ir::kI32, ir::kI64}) {
    const std::array<std::int64_t, 5> values{0, 5, -1, ir::signed_min(type), ir::signed_max(type)};
    for (const Op op : {Op::Add, Op::Mul, Op::And, Op::Or, Op::Xor, Op::SMin, Op::SMax, Op::UMin, Op::UMax}) {
      check_laws(op, type, values);
    }
  }
  std::vector<std::int64_t> singles;
  std::vector<std::int64_t> doubles;
  for (const double value : {0.0, -0.0, 2.5, -HUGE_VAL, HUGE_VAL}) {
    singles.push_back(std::bit_cast<std::uint32_t>(static_cast<float>(value)));
    doubles.push_back(std::bit_cast<std::int64_t>(value));
  }
  for (const Op op : {Op::FAdd, Op::FMul, Op::FMin, Op::FMax}) {
    check_laws(op, ir::kF32, singles);
    check_laws(op, ir::kF64, doubles);
  }
}

}  // namespace
}  // namespace lanewise::analysis
