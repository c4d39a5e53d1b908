#include "ir/evaluate.h"

#include <gtest/gtest.h>

#include <set>

#include "ir/parser.h"
#include "ir/printer.h"

namespace lanewise::ir {
namespace {

struct Case {
  const char* instruction;
  const char* result;
};

// Worked out from the descriptions in ops.def, without running any code.
constexpr Case kCases[] = {
    {"add i8 127, 1", "-128"},
    {"sub i16 -32768, 1", "32767"},
    {"mul i32 65536, 65537", "65536"},
    {"sdiv i32 -7, 2", "-3"},
    {"sdiv i32 7, 0", "0"},
    {"sdiv i64 0x8000000000000000, -1", "-9223372036854775808"},
    {"udiv i8 -1, 2", "127"},
    {"udiv i8 5, 0", "0"},
    {"srem i32 -7, 2", "-1"},
    {"srem i32 -7, 0", "-7"},
    {"srem i64 0x8000000000000000, -1", "0"},
    {"urem i8 -1, 10", "5"},
    {"urem i8 -3, 0", "-3"},
    {"and i8 12, 10", "8"},
    {"or i8 12, 10", "14"},
    {"xor i8 12, 10", "6"},
    {"xor bool true, true", "false"},
    {"not i16 0", "-1"},
    {"not bool false", "true"},
    {"shl i8 3, 15", "-128"},
    {"lshr i8 -128, 9", "64"},
    {"ashr i8 -128, -1", "-1"},
    {"rotl i8 0x81, 1", "3"},
    {"rotl i64 5, 64", "5"},
    {"smin i8 -1, 1", "-1"},
    {"smax i8 -1, 1", "1"},
    {"umin i8 -1, 1", "1"},
    {"umax i8 -1, 1", "-1"},
    {"abs i8 -128", "-128"},
    {"abs i32 -5", "5"},
    {"popcount i16 -1", "16"},
    {"clz i16 0", "16"},
    {"clz i32 255", "24"},
    {"ctz i8 0", "8"},
    {"ctz i64 40", "3"},
    {"sadd_sat i8 100, 100", "127"},
    {"uadd_sat i64 -2, 5", "-1"},
    {"ssub_sat i8 -100, 100", "-128"},
    {"usub_sat i8 3, -1", "0"},
    {"smul_hi i16 -2, 16384", "-1"},
    {"umul_hi i64 -1, -1", "-2"},
    {"uavg i8 -1, -2", "-1"},
    {"mul_round15 i16 3, 16384", "2"},
    {"mul_round15 i16 -32768, -32768", "-32768"},
    {"smul_low32 i64 0x1ffffffff, 3", "-3"},
    {"umul_low32 i64 -1, 2", "8589934590"},
    {"fadd f32 16777216, 1", "16777216.0"},
    {"fsub f64 1, 1", "0.0"},
    {"fmul f32 -0.0, 3", "-0.0"},
    {"fdiv f64 -1, 0", "-inf"},
    {"fmin f32 nan, 1", "nan"},
    {"fmin f32 1, nan", "1.0"},
    {"fmin f32 0, -0.0", "0.0"},
    {"fmax f64 -0.0, 0", "-0.0"},
    {"fmax f64 1, 2", "2.0"},
    {"copysign f32 2, -0.0", "-2.0"},
    {"fma f32 4097, 4097, -16785408", "1.0"},
    {"fneg f32 0", "-0.0"},
    {"fabs f64 -inf", "inf"},
    {"sqrt f32 2.25", "1.5"},
    {"floor f32 -0.5", "-1.0"},
    {"ceil f32 -0.5", "-0.0"},
    {"trunc f64 -1.9", "-1.0"},
    {"round f64 2.5", "2.0"},
    {"round f32 3.5", "4.0"},
    {"eq i8 3, 3", "true"},
    {"ne i8 3, 3", "false"},
    {"slt i8 -1, 0", "true"},
    {"sle i8 1, 0", "false"},
    {"ult i8 -1, 0", "false"},
    {"ule i8 -1, -1", "true"},
    {"feq f32 0, -0.0", "true"},
    {"feq f32 nan, nan", "false"},
    {"fne f64 nan, nan", "true"},
    {"flt f32 1, 1", "false"},
    {"fle f32 1, 1", "true"},
    {"fle f32 nan, 1", "false"},
    {"select i32 false, 1, 2", "2"},
    {"narrow i8 384", "-128"},
    {"narrow_sat i8 -384", "-128"},
    {"narrow_usat i8 384", "-1"},
    {"narrow_usat i8 -5:i16", "0"},
    {"sext i32 true", "-1"},
    {"sext i32 -2:i8", "-2"},
    {"zext i32 true", "1"},
    {"zext i32 -2:i8", "254"},
    {"stof f32 0x4000004000000001", "4.6116866e+18"},  // Rounding through f64 would give 2^62.
    {"utof f32 -1:i8", "255.0"},
    {"ftos i8 -300.5:f32", "-128"},
    {"ftos i64 inf:f64", "9223372036854775807"},
    {"ftos i32 nan:f32", "0"},
    {"ftou i8 -3:f32", "0"},
    {"ftou i64 1e30:f64", "-1"},
    {"ftos_in_range i32 -2.9:f64", "-2"},
    {"fto_small i8 -128.9:f64", "-128"},
    {"fto_small i8 255.9:f32", "-1"},
    {"fto_small i16 0x7fc00000:f32", "0"},
    {"fconvert f32 1e300:f64", "inf"},
    {"fconvert f64 0.5:f32", "0.5"},
    {"from_half f32 0x3E00:i16", "1.5"},
    {"from_half f32 -32767:i16", "-5.9604645e-08"},
    {"to_half i16 2049:f32", "26624"},  // A tie, to 2048.
    {"to_half i16 65519:f32", "31743"},
    {"to_half i16 65520:f32", "31744"},
    {"bitcast i32 -2:f32", "-1073741824"},
    {"bitcast f32 -1073741824:i32", "-2.0"},
    {"subscript i64 5, 3, 10, 4", "35"},
};

TEST(Evaluate, GivesEveryLanewiseOperationItsMeaning) {
  std::set<Op> covered;
  for (const Case& test : kCases) {
    Function function = parse(std::string("b0:\n%0 = ") + test.instruction);
    const Inst inst = function[ValueId{0}];
    std::vector<std::int64_t> args;
    for (ValueId arg : function.args(inst)) args.push_back(function[arg].imm);
    const std::int64_t result = evaluate(inst.op, inst.type, function[function.args(inst).back()].type, args);
    EXPECT_EQ(result, canonical(inst.type, result)) << test.instruction;
    const ValueId constant = function.insts.add({.op = Op::Const, .type = inst.type, .imm = result});
    EXPECT_EQ(name_of(function, constant), test.result) << test.instruction;
    covered.insert(inst.op);
  }
  for (std::size_t k = 0; k < std::size(kOps); ++k) {
    EXPECT_EQ(covered.contains(static_cast<Op>(k)), has(static_cast<Op>(k), kLanewise)) << kOps[k].text;
  }
}

}  // namespace
}  // namespace lanewise::ir
