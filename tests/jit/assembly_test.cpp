// That the code is good, and not only right. These run on any CPU.

#include <gmock/gmock.h>

#include "ir/parser.h"
#include "jit/compile.h"

namespace lanewise::jit {
namespace {

using ::testing::Contains;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

using Lines = std::vector<std::string>;

Target target_for(Isa isa) { return Target(isa, {.level = 4, .family = Family::Zen4}); }

/// `body` may use the arrays %x and %y, the index %i, and what `before` defines.
ir::Function loop_around(const std::string& body, const std::string& before = "", const std::string& after = "") {
  return ir::parse("entry:\n %x = argument i64 #5\n %y = argument i64 #6\n %n = argument i64 #7\n" + before +
                   "\n jump loop\nloop:\n %i = phi i64 [entry: 0], [latch: %next]\n" + body +
                   "\n %next = add i64 %i, 16\n %more = ne i64 %next, %n\n branch %more, latch, done\n"
                   "latch:\n jump loop\ndone:\n" +
                   after + "\n return\n");
}

/// The instructions of the first aligned loop, up to the step of its counter.
Lines loop_of(const ir::Function& function, Isa isa) {
  Lines lines;
  bool is_inside = false;
  for (const AssemblyLine& line : assembly(function, target_for(isa), {.verify = true})) {
    if (is_inside && line.text.ends_with(", 16") && line.text.starts_with("  add")) break;
    if (is_inside && line.text.starts_with("  ")) lines.push_back(line.text.substr(2));
    is_inside |= line.text.starts_with("  align");
  }
  return lines;
}

Lines mnemonics(Lines lines) {
  for (std::string& line : lines) line = line.substr(0, line.find(' '));
  return lines;
}

Lines shuffle_of(const std::string& type, const std::string& result, const std::string& pattern, Isa isa) {
  const std::string loads = "%a = load " + type + " @x %x, %i\n %b = load " + type + " @y %y, %i\n store_fence\n";
  const Lines all = mnemonics(
      loop_of(loop_around(loads + "%s = shuffle " + result + " %a, %b <" + pattern + ">\n store @y %y, %i, %s"), isa));
  return {std::ranges::find(all, "sfence") + 1, all.end() - 1};
}

TEST(Assembly, FoldsLoadsAddressesAndSigns) {
  const Lines loop = loop_of(loop_around(R"(
    %j = add i64 %i, 3
    %a = load f32x16 @x %x, %j
    %b = load f32x16 @y %y, %i
    %minus = fneg f32x16 %a
    %c = fma f32x16 %minus, 2.5, %b
    store @y %y, %i, %c)"),
                             Isa::Avx512);
  EXPECT_THAT(mnemonics(loop), ElementsAre("vmovups", "vfnmadd231ps", "vmovups"));
  EXPECT_THAT(loop[1], HasSubstr("*4+12]"));
}

TEST(Assembly, CountsAMaskInOneInstruction) {
  const ir::Function function = loop_around(R"(
    %count = phi i32x8 [entry: 0], [latch: %more_count]
    %a = load i32x8 @x %x, %i
    %is_seven = eq i32x8 %a, 7
    %one = zext i32x8 %is_seven
    %more_count = add i32x8 %count, %one)",
                                            "", "store @y %y, 0, %more_count");
  EXPECT_THAT(mnemonics(loop_of(function, Isa::Avx2)), ElementsAre("vpcmpeqd", "vpsubd"));
  EXPECT_THAT(loop_of(function, Isa::Avx512), ElementsAre(HasSubstr("vpcmpd"), ContainsRegex("vpaddd .*[{]k")));
}

TEST(Assembly, ComparesWithEachBoundOnce) {
  const ir::Function function = loop_around(R"(
    %a = load i32x8 @x %x, %i
    %b = load i32x8 @y %y, %i
    %a_low = slt i32x8 %a, 3
    %a_high = slt i32x8 9, %a
    %a_out = or boolx8 %a_low, %a_high
    %b_low = slt i32x8 %b, 3
    %b_high = slt i32x8 9, %b
    %b_out = or boolx8 %b_low, %b_high
    %out = or boolx8 %a_out, %b_out
    %lanes = sext i32x8 %out
    store @y %y, %i, %lanes)");
  EXPECT_THAT(mnemonics(loop_of(function, Isa::Avx2)),
              ElementsAre("vmovdqu", "vmovdqu", "vpminsd", "vpcmpgtd", "vpmaxsd", "vpcmpgtd", "vpor", "vmovdqu"));
}

TEST(Assembly, EmbedsBroadcasts) {
  const Lines loop = loop_of(loop_around(R"(
    %sum = phi f64x8 [entry: 0.0], [latch: %more_sum]
    %a = load f64 @x %x, %i
    %all = broadcast f64x8 %a
    %more_sum = fadd f64x8 %all, %sum)",
                                         "", "store @y %y, 0, %more_sum"),
                             Isa::Avx512);
  EXPECT_THAT(loop, ElementsAre(ContainsRegex("vaddpd .*1to8")));
}

TEST(Assembly, MasksOperationsAndComparisons) {
  const Lines loop = loop_of(loop_around(R"(
    %a = load i32x16 @x %x, %i
    %low = slt i32x16 64, %a
    %high = slt i32x16 %a, 91
    %both = and boolx16 %low, %high
    %moved = add i32x16 %a, 32
    %c = select i32x16 %both, %moved, %a
    store @y %y, %i, %c)"),
                             Isa::Avx512);
  EXPECT_THAT(mnemonics(loop), ElementsAre("vmovdqu32", "vpcmpd", "vpcmpd", "vpaddd", "vmovdqu32"));
}

TEST(Assembly, MergesLogicIntoOneInstruction) {
  const Lines loop = loop_of(loop_around(R"(
    %a = load f32x16 @x %x, %i
    %b = load f32x16 @y %y, %i
    %c = copysign f32x16 %a, %b
    store @y %y, %i, %c)"),
                             Isa::Avx512);
  EXPECT_THAT(mnemonics(loop), ElementsAre("vmovups", "vpternlogd", "vmovups"));
}

TEST(Assembly, CarriesValuesWithoutMoves) {
  const Lines loop = loop_of(loop_around(R"(
    %p = phi f32x8 [entry: 1.0], [latch: %p_next]
    %q = phi f32x8 [entry: 2.0], [latch: %q_next]
    %square = fmul f32x8 %q, %q
    %p_next = fsub f32x8 %p, %square
    %q_next = fmul f32x8 %p, %q)",
                                         "", "store @y %y, 0, %p_next\n store @x %x, 0, %q_next"),
                             Isa::Avx2);
  EXPECT_THAT(mnemonics(loop), ElementsAre("vmulps", "vmulps", "vsubps"));
}

TEST(Assembly, HoistsTheStepsOfASequence) {
  const Lines loop = loop_of(loop_around(R"(
    %a = load i32x8 @x %x, %i
    %c = shl i32x8 %a, %counts
    store @y %y, %i, %c)",
                                         "%counts = load i32x8 @y %y, 0"),
                             Isa::Avx2);
  EXPECT_THAT(mnemonics(loop), ElementsAre("vmovdqu", "vpsllvd", "vmovdqu"));
}

TEST(Assembly, SpillsWhatALoopDoesNotUseOutsideIt) {
  std::string before;
  std::string after;
  for (int k = 0; k < 40; ++k) {
    const std::string name = "%kept" + std::to_string(k);
    before += name + " = load f32x8 @x %x, " + std::to_string(8 * k) + "\n";
    after += "store @y %y, " + std::to_string(8 * k) + ", " + name + "\n";
  }
  const Lines loop = loop_of(loop_around(R"(
    %a = load f32x8 @x %x, %i
    %b = fmul f32x8 %a, 3.0
    %c = fadd f32x8 %b, %kept0
    store @y %y, %i, %c)",
                                         before, after),
                             Isa::Avx2);
  EXPECT_THAT(mnemonics(loop), ElementsAre("vmulps", "vaddps", "vmovups"));
  EXPECT_THAT(loop, Not(Contains(HasSubstr("rsp"))));
}

TEST(Assembly, ShufflesWithOneInstructionWhereThereIsOne) {
  EXPECT_THAT(shuffle_of("f32x8", "f32x4", "4 5 6 7", Isa::Avx2), ElementsAre("vextracti128"));
  EXPECT_THAT(shuffle_of("f32x4", "f32x8", "0 1 2 3 4 5 6 7", Isa::Avx2), ElementsAre("vinserti128"));
  EXPECT_THAT(shuffle_of("f32x8", "f32x8", "1 0 3 2 5 4 7 6", Isa::Avx2), ElementsAre("vpshufd"));
  EXPECT_THAT(shuffle_of("f32x8", "f32x8", "0 9 2 11 12 5 6 7", Isa::Avx2), ElementsAre("vpblendd"));
  EXPECT_THAT(shuffle_of("f32x8", "f32x8", "0 2 4 6 8 10 12 14", Isa::Avx2), ElementsAre("vshufps", "vpermq"));
  EXPECT_THAT(shuffle_of("f32x8", "f32x8", "7 8 9 10 11 12 13 14", Isa::Avx2), ElementsAre("vperm2i128", "vpalignr"));
  EXPECT_THAT(shuffle_of("f64x8", "f64x8", "7 8 9 10 11 12 13 14", Isa::Avx512), ElementsAre("valignd"));
  EXPECT_THAT(shuffle_of("f64x8", "f64x8", "z z z 0 1 2 3 4", Isa::Avx512), ElementsAre("valignd"));
  EXPECT_THAT(shuffle_of("f64x8", "f64x8", "0 2 4 6 8 10 12 14", Isa::Avx512), ElementsAre("vpermt2q"));
}

TEST(Assembly, RotatesALoopAndNeedsNoFrame) {
  const ir::Function function = ir::parse(R"(
    entry:
      %x = argument i64 #5
      %n = argument i64 #6
      jump head
    head:
      %i = phi i64 [entry: 0], [body: %next]
      %more = slt i64 %i, %n
      branch %more, body, done
    body:
      store @x %x, %i, %i
      %next = add i64 %i, 1
      jump head
    done:
      return)");
  for (const AssemblyLine& line : assembly(function, target_for(Isa::Scalar))) {
    EXPECT_THAT(line.text, Not(ContainsRegex("jmp|push|rsp|vzeroupper")));
  }
}

TEST(Assembly, IsTheSameWhenVerified) {
  const ir::Function function = loop_around("%a = load i8x32 @x %x, %i\n %b = clz i8x32 %a\n store @y %y, %i, %b");
  const Code plain = compile(function, target_for(Isa::Avx2));
  const Code verified = compile(function, target_for(Isa::Avx2), {.verify = true});
  EXPECT_TRUE(std::ranges::equal(plain.bytes(), verified.bytes()));
}

TEST(Assembly, RefusesAFrameThatIsTooLarge) {
  EXPECT_THROW(compile(ir::parse("entry:\n %s = scratch i64 #70000000\n return"), target_for(Isa::Scalar)),
               std::length_error);
}

}  // namespace
}  // namespace lanewise::jit
