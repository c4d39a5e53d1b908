// The checker accepts a correct allocation, and names each way of spoiling it.

#include "jit/allocate/checker.h"

#include <gmock/gmock.h>

#include "ir/verifier.h"
#include "jit/machine/constraints.h"

namespace lanewise::jit {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

/// Allocated by hand:
///
///     entry:  x = popcnt 7 (rcx);  y = popcnt x (rsi);  spill y
///     loop:   i = phi(x, next) (rcx);  next = i + y (rcx, [slot]);  branch
///     latch:  jump loop
///     exit:   return
class Checker : public ::testing::Test {
 protected:
  enum Position : std::uint32_t { kX, kY, kEnter, kNext, kBranch, kRepeat, kReturn };

  Checker() {
    function_.insts = {Inst(Opcode::Popcnt).with(kDef, x_, 8).a(seven_, 8),
                       Inst(Opcode::Popcnt).with(kDef, y_, 8).a(x_, 8),
                       Inst(Opcode::Jump),
                       Inst(Opcode::Add).with(kDef, next_, 8).tied(i_, 8).a(y_, 8),
                       Inst(Opcode::Branch),
                       Inst(Opcode::Jump),
                       Inst(Opcode::Return)};
    function_.insts[kX].registers = {kRcx, 0, kRax};
    function_.insts[kY].registers = {kRsi, 0, kRcx};
    function_.insts[kNext].registers = {kRcx, kRcx, kAtHome};
    function_.moves = {{kX, seven_, kRax, kAtHome}, {kEnter, y_, kAtHome, kRsi}};
    function_.blocks = {
        {.begin = kX, .end = kNext, .successors = {1}},
        {.begin = kNext, .end = kRepeat, .phi_count = 1, .predecessors = {0, 2}, .successors = {2, 3}, .loop = 0},
        {.begin = kRepeat, .end = kReturn, .predecessors = {1}, .successors = {1}, .edge = 1, .loop = 0},
        {.begin = kReturn, .end = kReturn + 1, .predecessors = {1}}};
    function_.registers = registers_of(Bank::General);
    function_.loops = {{.header = 1, .latch = 2}};
    function_.phis = {{i_, 0}};
    function_.phi_inputs = {x_, next_};
  }

  void expect_refusal(const char* reason) {
    EXPECT_THAT([&] { check_allocation(function_); }, ThrowsMessage<ir::VerifyError>(HasSubstr(reason)));
  }

  Function function_;
  const Value seven_ = function_.values.add({.home = Home::Constant, .bits = 7});
  const Value x_ = function_.values.add({.block = 0, .definition = kX, .bits = 4});
  const Value y_ = function_.values.add({.block = 0, .definition = kY, .bits = 8});
  const Value i_ = function_.values.add({.block = 1});
  const Value next_ = function_.values.add({.block = 1, .definition = kNext});
};

TEST_F(Checker, AcceptsACorrectAllocation) { EXPECT_NO_THROW(check_allocation(function_)); }

TEST_F(Checker, SeesAConstantThatIsNeverLoaded) {
  function_.moves.erase(function_.moves.begin());
  expect_refusal("instruction 0: operand 2 does not receive");
}

TEST_F(Checker, SeesAMissingSpill) {
  function_.moves.pop_back();
  expect_refusal("instruction 3: operand 2 does not receive");
}

TEST_F(Checker, SeesSlotsThatOverlap) {
  function_.moves.push_back({kEnter, x_, kAtHome, kRcx});
  expect_refusal("instruction 3: operand 2 does not receive");
}

TEST_F(Checker, SeesAPhiSpoiledOnlyOnTheBackEdge) {
  function_.moves.push_back({kRepeat, seven_, kRcx, kAtHome});
  expect_refusal("instruction 3: operand 1 does not receive");
}

TEST_F(Checker, LetsAPoisonInputBeAnywhere) {
  function_.moves.push_back({kRepeat, seven_, kRcx, kAtHome});
  function_.phi_inputs[1] = function_.values.add({.home = Home::Poison});
  EXPECT_NO_THROW(check_allocation(function_));
}

TEST_F(Checker, SeesAnExchange) {
  function_.moves.push_back({kEnter, x_, kRcx, kRsi, true});
  expect_refusal("instruction 3: operand 1 does not receive");
}

TEST_F(Checker, SeesAResultApartFromItsTiedOperand) {
  function_.insts[kNext].registers[kDef] = kRdx;
  expect_refusal("a tied operand is not the result");
}

TEST_F(Checker, SeesTheFrameRegisterInUse) {
  function_.insts[kY].registers[kDef] = frame_register(function_);
  expect_refusal("a wrong register");
}

TEST_F(Checker, SeesAnUnsavedRegister) {
  function_.insts[kY].registers[kDef] = kRbx;
  expect_refusal("written but not saved");
}

TEST_F(Checker, SeesMemoryWhereTheInstructionTakesNone) {
  function_.insts[kNext].opcode = Opcode::Shlx;
  expect_refusal("a wrong memory operand");
}

TEST_F(Checker, SeesAnOperandThatADivisionDestroys) {
  function_.insts[kX].opcode = Opcode::SignedQuotient;
  expect_refusal("a register that the instruction destroys");
}

TEST_F(Checker, SeesAValueThatACallDestroys) {
  function_.insts[kEnter].opcode = Opcode::Call;
  expect_refusal("instruction 3: operand 1 does not receive");
}

}  // namespace
}  // namespace lanewise::jit
