#pragma once

#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

#include "ir/function.h"
#include "jit/target.h"

namespace lanewise::jit::testing {

using ir::Op;
using ir::Type;
using ir::ValueId;

inline constexpr Type kIntegers[] = {ir::kI8, ir::kI16, ir::kI32, ir::kI64};
inline constexpr Type kNumbers[] = {ir::kI8, ir::kI16, ir::kI32, ir::kI64, ir::kF32, ir::kF64};

/// Runs on "avx2", "avx2_vnni", "avx512" and "avx512_plain", which has no optional features.
class OnEachTarget : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override;
  Target target() const;
  /// From `fewest` lanes to a whole register of `element`.
  std::vector<Type> shapes(Type element, int fewest = 2) const;

  std::mt19937_64 random_{1};
};

#define LW_ON_EACH_TARGET(suite)                                                                             \
  INSTANTIATE_TEST_SUITE_P(Targets, suite, ::testing::Values("avx2", "avx2_vnni", "avx512", "avx512_plain"), \
                           [](const auto& row) { return row.param; })

/// Writes a function exactly as told, with no folding, together with the memory that it works on.
class Program {
 public:
  Program(const Target& target, std::mt19937_64& random);

  ir::Function& function() { return function_; }
  Type type_of(ValueId value) const { return function_[value].type; }
  int below(int limit) { return static_cast<int>(random_() % limit); }
  /// Often a value at which some instruction changes its behaviour.
  std::int64_t interesting(Type type);

  ValueId op(Op op, Type type, const std::vector<ValueId>& args, std::int64_t imm = 0);
  ValueId constant(Type type, std::int64_t bits) { return op(Op::Const, type, {}, ir::canonical(type, bits)); }
  ValueId i64(std::int64_t value) { return constant(ir::kI64, value); }
  ValueId argument(Type type, std::int64_t bits);
  /// The address of fresh memory that holds these lanes.
  ValueId array(Type element, const std::vector<std::int64_t>& lanes);
  ValueId input(Type type, const std::vector<std::int64_t>& lanes);
  /// Interesting lanes. A mask comes from comparing lanes of any width that fits.
  ValueId input(Type type);
  void output(ValueId value);

  ir::BlockId new_block(bool cold = false);
  void start(ir::BlockId block);
  ir::BlockId current() const { return current_; }
  void jump(ir::BlockId to);
  void branch(ValueId condition, ir::BlockId if_true, ir::BlockId if_false);

  /// Ends the function, and compares its compiled code with the reference.
  ::testing::AssertionResult agrees();

 private:
  Target target_;
  std::mt19937_64& random_;
  ir::Function function_;
  ir::BlockId current_ = ir::BlockId::entry;
  std::vector<std::uint8_t> memory_;
  std::vector<std::uint64_t> frame_;
  ValueId base_;
};

}  // namespace lanewise::jit::testing
