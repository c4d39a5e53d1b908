#include <gmock/gmock.h>

#include "ir/parser.h"
#include "ir/printer.h"
#include "ir/verifier.h"

namespace lanewise::ir {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr const char* kEveryFeature = R"(kernel k
array @x f32
array @y f32 in @x overlaps
data 1 ff
b0:
  %0 = argument i64 #5 extent
  jump b2
b2: loop 0
  %1 = phi i64 [b0: 0], [b1: %2] $i
  %3 = ult i64 %1, %0  ; line 7
  branch %3, b1, b3
b1:
  %4 = load f32x4 @x &1, %1, true:boolx4
  %5 = fadd f32x4 %4, <1.0 -0.0 inf 0x7fc00001> fast
  %6 = shuffle f32x4 %5, poison <3 _ z 0>
  store @y %0, %1, %6 streaming
  store @y %0, 0, 0.1:f32
  %2 = add i64 %1, -1
  branch true, b2, b4
b4:
  return
b3: cold
  fail %1, 3 #2
)";

TEST(Text, PrintsWhatItRead) {
  const Function function = parse(kEveryFeature);
  verify(function, Form::Plan);
  // Constant vectors and patterns join the data.
  std::string printed = print(function);
  const std::size_t extra = printed.find("data 1 ff") + 9;
  printed.erase(extra, printed.find("\nb0:") - extra);
  EXPECT_EQ(printed, kEveryFeature);
  EXPECT_EQ(function[BlockId{1}].loop_depth, 1);
  EXPECT_EQ(function[BlockId{4}].loop_depth, 0);
}

TEST(Text, OrdersPhiInputsByPredecessor) {
  Names names;
  const Function function = parse("top:\njump head\nhead:\n%i = phi i32 [head: 2], [top: 1]\njump head", &names);
  EXPECT_EQ(function.constant(function.args(names.values.at("%i"))[0]), 1);
}

TEST(Text, NamesTheLineAndTheMistake) {
  const std::pair<const char*, const char*> cases[] = {
      {"b0:\n%a = plus i32 1, 2", "line 2: unknown operation 'plus'"},
      {"b0:\n%a = add int 1, 2", "unknown type 'int'"},
      {"b0:\n%a = add i32 %b, 2", "'%b' is not defined"},
      {"b0:\n%a = add i32 1.5, 2", "bad number '1.5'"},
      {"b0:\njump", "ends too soon"},
      {"b0:\nb0:", "defined twice"},
      {"return", "needs a label"},
      {"b0:\nreturn\nreturn", "already ended"},
      {"b0:\n%a = phi i32 [b0: 1]", "each predecessor once"},
      {"b0:\n%a = abs i32x4 <1 2>", "do not fit i32x4"},
  };
  for (const auto& test : cases)
    EXPECT_THAT([&] { parse(test.first); }, ThrowsMessage<ParseError>(HasSubstr(test.second)));
}

}  // namespace
}  // namespace lanewise::ir
