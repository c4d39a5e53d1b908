// The call's frame, the stack, and the edges of memory.

#include <sys/mman.h>

#include <bit>

#include "ir/parser.h"
#include "jit/compile.h"
#include "program.h"

namespace lanewise::jit::testing {
namespace {

class Frame : public OnEachTarget {
 protected:
  std::uint32_t run(const std::string& text) {
    return compile(ir::parse(text), target(), {.verify = true}).entry()(frame_.data());
  }

  std::array<std::uint64_t, 12> frame_{};
};

TEST_P(Frame, AResultSetsOnlyItsOwnBitsAndSpoilsNoArgument) {
  frame_[5] = 0x1111111111111107;
  frame_[6] = frame_[7] = 0x2222222222222222;
  EXPECT_EQ(run(R"(entry:
      %a = argument i8 #5
      %twice = add i8 %a, %a
      result %twice #5
      result %a #6
      %is_seven = eq i8 %a, 7
      result %is_seven #7
      return)"),
            0);
  EXPECT_EQ(frame_[5], 0x111111111111110E);
  EXPECT_EQ(frame_[6], 0x2222222222222207);
  EXPECT_EQ(frame_[7], 0x2222222222222201);
}

TEST_P(Frame, TheStopFlagIsReadOnEveryIteration) {
  std::uint32_t flag = 0;
  frame_[ir::frame::kStopFlag] = frame_[5] = std::bit_cast<std::uint64_t>(&flag);
  EXPECT_EQ(run(R"(
    entry:
      %flag = argument i64 #5
      jump head
    head:
      %i = phi i64 [entry: 0], [body: %next]
      %stop = stopped bool
      branch %stop, failing, body
    body:
      %next = add i64 %i, 1
      %is_time = eq i64 %next, 9
      %set = zext i32 %is_time
      store @flag %flag, 0, %set
      jump head
    failing:
      fail %i #3)"),
            4);
  EXPECT_EQ(frame_[ir::frame::kFailureValues], 9);
}

TEST_P(Frame, ScratchIsAlignedAndMaySpanPages) {
  frame_[5] = 9999;
  run(R"(entry:
      %i = argument i64 #5
      %small = scratch i64 #8
      %large = scratch i64 #80000
      store @large %large, %i, 5:i64
      store @small %small, 0, 6:i64
      %a = load i64 @large %large, 9999
      %b = load i64 @small %small, 0
      %product = mul i64 %a, %b
      result %product #6
      %either = or i64 %small, %large
      result %either #7
      return)");
  EXPECT_EQ(frame_[6], 30);
  EXPECT_EQ(frame_[7] % 64, 0);
}

TEST_P(Frame, TablesTravelWithTheCode) {
  Program program(target(), random_);
  constexpr std::uint8_t kTable[] = {2, 3, 5, 7, 11, 13, 17, 19};
  const ValueId table = program.op(Op::DataAddress, ir::kI64, {}, program.function().add_data(kTable, 8));
  program.output(program.op(Op::Load, ir::kI8, {table, program.argument(ir::kI64, 5)}));
  const ValueId vector = program.op(Op::ConstVector, ir::kI16.with_lanes(4), {}, 0);
  program.output(program.op(Op::Add, program.type_of(vector), {vector, program.input(program.type_of(vector))}));
  EXPECT_TRUE(program.agrees());
}

LW_ON_EACH_TARGET(Frame);

/// Emulators fault on lanes that are masked off, so this is not run under one.
class GuardPage : public Frame {};

TEST_P(GuardPage, IsNeverTouched) {
  constexpr std::size_t kPage = 4096;
  auto* pages =
      static_cast<std::uint8_t*>(mmap(nullptr, 2 * kPage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  ASSERT_EQ(mprotect(pages + kPage, kPage, PROT_NONE), 0);
  for (const Type element : kIntegers) {
    for (const Type type : shapes(element, 1)) {
      for (const int active : {int{type.lanes}, type.lanes / 2, -1}) {
        const bool masked = active >= 0;
        if (masked && (!type.is_vector() || !target().supports({Op::Load, type, {}, true}))) continue;
        const int count = masked ? active : type.lanes;
        std::uint8_t* start = pages + kPage - count * type.lane_bytes();
        std::fill_n(pages, kPage, 0);
        frame_[5] = std::bit_cast<std::uint64_t>(start);
        frame_[6] = count;
        const std::string lanes = type.is_vector() ? "x" + std::to_string(type.lanes) : "";
        const std::string name = "i" + std::to_string(type.bits()) + lanes;
        const std::string mask = masked ? ", %mask\n" : "\n";
        run("entry:\n %x = argument i64 #5\n %n = argument i64 #6\n" +
            (masked ? "%mask = lanes_below bool" + lanes + " %n #0\n" : "") + "%a = load " + name + " @x %x, 0" + mask +
            "%b = add " + name + " %a, 1\n store @x %x, 0, %b" + mask + "return");
        EXPECT_EQ(std::count(pages, pages + kPage, 1), count) << name;
      }
    }
  }
  munmap(pages, 2 * kPage);
}

LW_ON_EACH_TARGET(GuardPage);

}  // namespace
}  // namespace lanewise::jit::testing
