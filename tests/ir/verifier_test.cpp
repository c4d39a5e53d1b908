#include "ir/verifier.h"

#include <gmock/gmock.h>

#include "ir/parser.h"
#include "ir/printer.h"

namespace lanewise::ir {
namespace {

using testing::HasSubstr;

/// The rule that `function` breaks, or nothing.
std::string complaint(const Function& function, Form form) {
  try {
    verify(function, form);
    return "";
  } catch (const VerifyError& error) {
    return error.what();
  }
}

/// Reads text whose lines are separated by `|`.
Function parse_lines(std::string text) {
  std::replace(text.begin(), text.end(), '|', '\n');
  return parse(text);
}

TEST(Verifier, RejectsMalformedText) {
  struct Case {
    const char* rule;
    const char* text;
    Form form = Form::Ssa;
  };
  const Case cases[] = {
      {"start at the entry", "b1:|return|b0:|return"},
      {"entry has a predecessor", "a:|jump a"},
      {"does not end", "a:"},
      {"must differ", "a:|%c = stopped bool|branch %c, b, b|b:|return"},
      {"needs a scalar bool", "a:|branch 1:i32, b, c|b:|return|c:|return"},
      {"phis must come first", "a:|jump b|b:|%x = abs i32 1|%p = phi i32 [a: 1]|return"},
      {"linked into a block", "a:|%x = const i32 #1|return"},
      {"preheader and latch", "a:|jump h|h:|%c = stopped bool|branch %c, h, l|l:|jump h"},
      {"must end in a jump", "a:|%c = stopped bool|branch %c, h, z|h:|jump h|z:|return"},
      {"dominate its latch", "a:|%c = stopped bool|branch %c, p, l|p:|jump h|h:|jump l|l:|jump h"},
      {"does not dominate", "a:|%x = abs i32 %y|%y = abs i32 1|return"},
      {"does not dominate", "a:|%c = stopped bool|branch %c, b, c|b:|%x = abs i32 1|jump c|c:|result %x #5|return"},
      {"does not dominate", "a:|jump b|b:|%p = phi i32 [a: %x]|%x = abs i32 1|return"},
      {"does not dominate", "a:|branch %c, b, c|b:|%c = stopped bool|return|c:|return"},
      {"must be poison", "a:|jump c|dead:|jump c|c:|%p = phi i32 [a: 1], [dead: 2]|return"},
      {"must be poison", "a:|branch false, b, c|b:|jump c|c:|%p = phi i32 [a: 1], [b: 2]|return"},
      {"reachable block is poison", "a:|jump b|b:|%p = phi i32 [a: poison]|return"},
      {"uses poison", "a:|%x = abs i32 poison|return"},
      {"vectors belong to plans", "a:|%x = broadcast i32x4 1|return"},
      {"name its array", "a:|%x = load i32 8, 0|return"},
      {"must have lowered", "a:|%x = subscript i64 0, 1, 1, 4|return", Form::Plan},
      {"must have lowered", "a:|%x = load i32 @x 8, 0, true|return", Form::Plan},
      {"constant is malformed", "a:|%x = abs i64 &9|return"},
  };
  for (const Case& test : cases)
    EXPECT_THAT(complaint(parse_lines(test.text), test.form), HasSubstr(test.rule)) << test.text;
}

TEST(Verifier, AcceptsAnythingFromUnreachableCodeAsPoison) {
  const char* text = "a:|jump c|dead:|%x = add i32 %x, poison|jump c|c:|%p = phi i32 [a: 1], [dead: poison]|return";
  EXPECT_EQ(complaint(parse_lines(text), Form::Ssa), "");
}

TEST(Verifier, RejectsDamagedTables) {
  static constexpr BlockId kFirst{0}, kSecond{1}, kFailing{2};
  static constexpr ValueId kCondition{0}, kPhi{1}, kLoad{2};
  const Function sound = parse_lines(
      "b0:|%0 = stopped bool|branch %0, b1, b2|b1:|%1 = phi i64 [b0: 1]|%2 = load i32 @x %1, 0|return|b2:|fail #0");
  ASSERT_EQ(complaint(sound, Form::Ssa), "");

  const std::pair<const char*, void (*)(Function&)> cases[] = {
      {"block that does not exist", [](Function& f) { f.order.push_back(BlockId{9}); }},
      {"lists a block twice", [](Function& f) { f.order.push_back(kSecond); }},
      {"target is not in the order", [](Function& f) { f.order.pop_back(); }},
      {"leads to no instruction", [](Function& f) { f[kLoad].next = ValueId{99}; }},
      {"outside its table", [](Function& f) { f[kLoad].arg_count = 7; }},
      {"linked twice", [](Function& f) { f[kLoad].next = kLoad; }},
      {"another block as its own", [](Function& f) { f[kLoad].block = kFirst; }},
      {"not the end of its list", [](Function& f) { f[kSecond].last = kPhi; }},
      {"fail must end a failing block", [](Function& f) { f[kFailing].terminator = Terminator::Return; }},
      {"must end in a fail", [](Function& f) { f[kSecond].terminator = Terminator::Fail; }},
      {"source loop does not exist", [](Function& f) { f[kSecond].source_loop = 0; }},
      {"as a predecessor once", [](Function& f) { f[kFailing].predecessors.clear(); }},
      {"does not lead to the block", [](Function& f) { f[kFailing].predecessors.push_back(kSecond); }},
      {"operand does not exist", [](Function& f) { f[kLoad].args[0] = ValueId::none; }},
      {"operand is in no block", [](Function& f) { f[kFirst].first = f[kFirst].last = ValueId::none; }},
      {"array does not exist", [](Function& f) { f[kLoad].array = ArrayId{1}; }},
      {"one input for each", [](Function& f) { f[kPhi].arg_count = 0; }},
      {"needs a scalar bool", [](Function& f) { f[kCondition].type = kI32; }},
  };
  for (const auto& [rule, damage] : cases) {
    Function function = sound;
    damage(function);
    EXPECT_THAT(complaint(function, Form::Ssa), HasSubstr(rule));
  }
}

TEST(Verifier, KeepsTheOperationsOfPredicatedBodiesOutOfPlans) {
  const std::pair<std::string, std::string> cases[] = {
      {"%x = active bool true", "%x = active bool 1:i8"},
      {"%x = any_lane bool true", "%x = any_lane i8 true"},
      {"leave true", "leave true, true"},
      {"require true, false, 1, 2, 3 #0", "require true, false, 1, 2, 3, 4 #0"},
      {"require true, false #7", "require true, 1 #7"},
  };
  for (const auto& [sound, broken] : cases) {
    const Function function = parse_lines("a:|" + sound + "|return");
    EXPECT_EQ(complaint(function, Form::Ssa), "") << sound;
    EXPECT_THAT(print(function), HasSubstr(sound.substr(sound.find(' '))));
    EXPECT_THAT(complaint(function, Form::Plan), HasSubstr("must have lowered")) << sound;
    EXPECT_THAT(complaint(parse_lines("a:|" + broken + "|return"), Form::Ssa), HasSubstr("wrong types")) << broken;
  }
}

TEST(Verifier, ChecksTheTypesOfEveryKindOfOperation) {
  // A sound instruction, and then a small change that breaks it.
  const std::pair<std::string, std::string> cases[] = {
      {"%x = broadcast i32x16 1", "%x = broadcast i32x32 1"},
      {"%x = broadcast i32x4 1", "%x = broadcast i32x3 1"},
      {"%x = abs i8 1", "%x = abs f32 1"},
      {"%x = add i32 1, 2", "%x = add i32 1, 2:i64"},
      {"%x = mul_round15 i16 1, 2", "%x = mul_round15 i32 1, 2"},
      {"%x = umul_low32 i64 1, 2", "%x = umul_low32 i32 1, 2"},
      {"%x = not bool true", "%x = not f32 1"},
      {"%x = and bool true, true", "%x = add bool true, true"},
      {"%x = sqrt f32 1", "%x = sqrt i32 1"},
      {"%x = fadd f32 1, 2", "%x = fadd f32 1"},
      {"%x = fma f64 1, 2, 3", "%x = fma f64 1, 2, 3:f32"},
      {"%x = slt i8 1, 2", "%x = slt f32 1, 2"},
      {"%x = flt f32 1, 2", "%x = flt f32 1, 2:f64"},
      {"%x = select i8x4 true, 1, 2", "%x = select i8x4 true:boolx8, 1, 2"},
      {"%x = narrow i8 1", "%x = narrow i64 1"},
      {"%x = zext i8 true", "%x = zext i8x2 true"},
      {"%x = stof f32 1", "%x = stof f32 true"},
      {"%x = ftou i8 1:f32", "%x = ftou i8 1"},
      {"%x = ftos_in_range i32 1:f32", "%x = ftos_in_range i16 1:f32"},
      {"%x = fconvert f64 1:f32", "%x = fconvert f32 1:f32"},
      {"%x = bitcast i8x8 1:i16x4", "%x = bitcast i8x8 1:i16x8"},
      {"%x = argument f32 #5", "%x = argument f32x4 #5"},
      {"%x = scratch i64 #64", "%x = scratch i32 #64"},
      {"%x = stopped bool", "%x = stopped i8"},
      {"result 1 #5", "result 1:i64x2 #5"},
      {"call 8, 1, 2, 3, 4, 5, 6", "call 8, 1, 2, 3, 4, 5, 6, 7"},
      {"%x = load i8x4 8, 0, true:boolx4", "%x = load i8x4 8, 0, true:boolx2"},
      {"store 8, 0, 1:i8x4", "store 8, 0, true:boolx4"},
      {"%x = gather i8x4 8, 0:i32x4", "%x = gather i8x4 8, 0:i16x4"},
      {"scatter 8, 0:i64x4, 1:f32x4", "scatter 8, 0, 1:f32x4"},
      {"store_fence", "store_fence 1"},
      {"%x = broadcast boolx4 true", "%x = broadcast i8x4 1:i16"},
      {"%x = extract i8 1:i8x4, 0", "%x = extract bool true:boolx4, 0"},
      {"%x = insert i8x4 0:i8x4, 1:i8 #3", "%x = insert i8x4 0:i8x4, 1:i8 #4"},
      {"%x = shuffle i8x2 0, 1 <3 z>", "%x = shuffle i8x2 0, 1 <4 z>"},
      {"%x = lookup f32x4 0:i32x4, 1:f32x8", "%x = lookup f32x4 0:i32x8, 1:f32x8"},
      {"%x = compress i8x4 0:i8x4, true:boolx4", "%x = compress i8x4 0:i8x4, true"},
      {"%x = any bool true:boolx4", "%x = any bool true"},
      {"%x = mask_bits i64 true:boolx4", "%x = mask_bits i32 true:boolx4"},
      {"%x = mask_from_bits boolx4 5", "%x = mask_from_bits i8x4 5"},
      {"%x = lanes_below boolx4 5 #32767", "%x = lanes_below boolx4 5 #32768"},
      {"%x = sum_abs_diff i64x2 1:i8x16, 2:i8x16", "%x = sum_abs_diff i64x4 1:i8x16, 2:i8x16"},
      {"%x = mul_add_pairs i32x2 1:i16x4, 2:i16x4", "%x = mul_add_pairs i32x2 1:i8x8, 2:i8x8"},
      {"%x = dot_bytes i32x2 0:i32x2, 1:i8x8, 2:i8x8", "%x = dot_bytes i32x2 1:i8x8, 2:i8x8"},
  };
  for (const auto& [sound, broken] : cases) {
    EXPECT_EQ(complaint(parse_lines("a:|" + sound + "|return"), Form::Plan), "") << sound;
    EXPECT_THAT(complaint(parse_lines("a:|" + broken + "|return"), Form::Plan), HasSubstr("wrong types")) << broken;
  }
}

}  // namespace
}  // namespace lanewise::ir
