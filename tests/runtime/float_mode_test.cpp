// A call gives the same results in any floating-point mode of its host, and leaves that mode as it was.

#include <xmmintrin.h>

#include <cmath>

#include "runtime/support.h"

namespace lanewise::testing {
namespace {

using Floats = std::vector<float>;
using Map = void(std::span<const float>, std::span<float>);

constexpr unsigned kDefault = 0x1F80;
/// Flushing to zero, each directed rounding, and trapping on everything.
constexpr unsigned kOtherModes[] = {0x9FC0, 0x3F80, 0x5F80, 0x7F80, 0x0000};

class FloatMode : public OnTarget {
 protected:
  /// The mode comes back afterwards, with no exception flag raised.
  static void in_mode(unsigned mode, const std::function<void()>& action) {
    _mm_setcsr(mode);
    action();
    const unsigned after = _mm_getcsr();
    _mm_setcsr(kDefault);
    EXPECT_EQ(after, mode);
  }

  void expect_in_every_mode(const std::string& body, const Floats& x, const Floats& expected) {
    for (const char* is_shared : {"false", "true"}) {
      options.threads(2).set("force-split", is_shared);
      const auto map = kernel("kernel k(x: f32[n], y: out f32[n]) { " + body + " }").typed<Map>();
      for (const unsigned mode : kOtherModes) {
        Floats y(x.size());
        in_mode(mode, [&] { map(x, y); });
        EXPECT_EQ(y, expected) << body << " in mode " << mode;
      }
    }
  }
};

TEST_P(FloatMode, SubnormalStepsAreKept) {
  expect_in_every_mode("y = x * 1e-30 * 1e30", Floats(100, 1e-10F), Floats(100, 1e-10F * 1e-30F * 1e30F));
}

TEST_P(FloatMode, RoundingIsToNearest) {
  expect_in_every_mode("y = x + 1e-20 - 1e-20", Floats(100, 1), Floats(100, 1));
}

TEST_P(FloatMode, NothingTraps) {
  Floats x(100);
  Floats reciprocals(100);
  x[7] = 4;
  reciprocals[7] = 0.25F;
  expect_in_every_mode("for i in 0..n { if x[i] != 0 { y[i] = 1 / x[i] } }", x, reciprocals);
  expect_in_every_mode("y = 1 / x", Floats(100), Floats(100, INFINITY));
}

TEST_P(FloatMode, AFailedCallRestoresIt) {
  const auto pick = kernel("kernel k(x: i64[n]) -> i64 { return x[9] }").typed<std::int64_t(In)>();
  in_mode(0x9FC0, [&] { expect_error(LW_ERROR_RUN, "9", [&] { pick(Integers(2)); }); });
}

TEST_P(FloatMode, ShapesDoNotDependOnIt) {
  const Kernel sized = kernel("kernel k(a: f32, y: out u8[i64(a + 1e-20 > 1)]) {}");
  const float one = 1;
  const std::array<lw_value, 2> args{value_of(one), lw_value{.type = LW_U8, .rank = 1}};
  in_mode(0x5F80, [&] { EXPECT_THAT(sized.output_shape(args, 1), ElementsAre(0)); });
}

LW_ON_EVERY_TARGET(FloatMode);

}  // namespace
}  // namespace lanewise::testing
