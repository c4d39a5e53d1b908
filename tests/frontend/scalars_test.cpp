// Each operation and kind of loop, against values worked out by hand.

#include <utility>

#include "runtime/support.h"

namespace lanewise::testing {
namespace {

class Scalars : public OnTarget {
 protected:
  /// The body runs twice: with `zero` a parameter, so that the machine computes, and a constant, so that all folds.
  void expect(const std::string& body, std::int64_t expected) {
    const Kernel general = kernel("kernel k(zero: i64) -> i64 {\n" + body + "\n}");
    EXPECT_EQ(general.typed<std::int64_t(std::int64_t)>()(0), expected) << body;
    const Kernel folded = general.specialize({{"zero", std::int64_t{0}}});
    EXPECT_EQ(folded.typed<std::int64_t(std::int64_t)>()(0), expected) << body << ", folded";
  }

  void expect_values(std::initializer_list<std::pair<const char*, std::int64_t>> cases) {
    for (const auto& [expression, expected] : cases) expect("return i64(" + std::string(expression) + ")", expected);
  }
};

TEST_P(Scalars, IntegerArithmetic) {
  expect_values({{"i8(zero + 127) + 1", -128},
                 {"(zero - 7) / 2", -3},
                 {"(zero - 7) % 2", -1},
                 {"i32.min / i32(zero - 1)", INT32_MIN},
                 {"div_floor(zero - 7, 2)", -4},
                 {"div_floor(zero - 7, 3)", -3},
                 {"div_floor(7, zero - 2)", -4},
                 {"div_floor(6, zero - 2)", -3},
                 {"mod_floor(zero - 7, 4)", 1},
                 {"mod_floor(7, zero - 3)", -2},
                 {"u8(zero + 3) ** 6", 217},
                 {"zero ** 0", 1},
                 {"abs(i8(zero - 128))", -128},
                 {"abs_diff(i8(zero - 128), 127)", 255},
                 {"avg(i8(zero - 128), -127)", -127},
                 {"avg(u8(zero + 255), 254)", 255},
                 {"add_sat(i16(zero + 32000), 1000)", 32767},
                 {"sub_sat(u8(zero + 3), 4)", 0},
                 {"mul_hi(i16(zero - 2), 16385)", -1}});
}

TEST_P(Scalars, Bits) {
  expect_values({{"u8(1) << zero + 9", 2},
                 {"i8(zero - 128) >> 7", -1},
                 {"u8(zero + 128) >> 7", 1},
                 {"rotl(u8(zero + 0x81), -1)", 0xC0},
                 {"clz(u16(zero))", 16},
                 {"ctz(i32(zero))", 32},
                 {"popcount(i8(zero - 1))", 8},
                 {"(zero == 0) == (zero < 1)", 1},
                 {"u64(zero - 1) > 5", 1}});
}

TEST_P(Scalars, Conversions) {
  expect_values({{"u8(f32(zero) + 300)", 255},
                 {"u32(f64(zero) - 1)", 0},
                 {"i32(f32(zero) / 0)", 0},
                 {"bool(f32(zero) / 0)", 1},
                 {"bool(-f64(zero))", 0},
                 {"f32(zero == 0) * 3", 3},
                 {"f64(u64(zero - 1)) == 0x1p64", 1},
                 {"u8.saturate(zero - 5)", 0},
                 {"i8.saturate(u8(zero + 200))", 127},
                 {"u32.saturate(i8(zero - 1))", 0},
                 {"i64.saturate(u64(zero - 1))", INT64_MAX}});
}

TEST_P(Scalars, Floats) {
  expect_values({{"round(f32(zero) + 2.5)", 2},
                 {"(f64(zero) - 7.5) % 2 * 10", -15},
                 {"min(f32(zero) + 1, nan)", 1},
                 {"isnan(min(nan, f32(zero)))", 1},
                 {"isinf(-1 / f64(zero))", 1},
                 {"isfinite(f32(zero) / 0)", 0},
                 {"fma(f32(zero) + 4097, 4097, -16785408)", 1},
                 {"(f32(zero) + 4097) ** 2 - 16785408", 0}});
}

TEST_P(Scalars, LogicEvaluatesOnlyWhatItNeeds) {
  expect_values({{"zero != 0 && 1 / zero > 0", 0},
                 {"zero == 0 || 1 / zero > 0", 1},
                 {"!(zero == 0 || 1 / zero > 0) || zero < 1 && 4 / (zero + 2) == 2", 1},
                 {"zero == 0 ? 5 : 1 / zero", 5}});
}

TEST_P(Scalars, RangesNeverWrap) {
  const auto trips = [](const std::string& range) { return "var c = 0; for i in " + range + " { c += 1 }; return c"; };
  expect(trips("zero + i64.max - 5..zero + i64.max step 4"), 2);
  expect(trips("zero + i64.min + 5..zero + i64.min step -4"), 2);
  expect(trips("i64.min..i64.max step zero + i64.max"), 3);
  expect(trips("i64.max..i64.min step zero + i64.min"), 2);
  expect(trips("5..zero step 2"), 0);
  expect("var s = 0; for i in 10..zero step zero - 3 { s = s * 100 + i }; return s", 10070401);
}

TEST_P(Scalars, VariablesFollowEveryPath) {
  expect(R"(var a = 0; var b = 1
    for i in zero..100 {
      if i % 2 == 0 { a += 1; continue } else if i > 6 { b = -b; break }
      while true { b *= 2; if b > i { break } }
      a, b = b, a
    }
    return a * 1000 + b)",
         7000 - 5);
}

LW_ON_EVERY_TARGET(Scalars);

}  // namespace
}  // namespace lanewise::testing
