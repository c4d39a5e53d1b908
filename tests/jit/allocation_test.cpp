// Random programs with nested loops, branches, calls and more live values than registers.

#include <bit>

#include "program.h"
#include "reference.h"

namespace lanewise::jit::testing {
namespace {

/// Keeps a list of variables, each with one type, and puts their assignments into SSA form.
class Generator {
 public:
  Generator(Program& program, const Target& target) : program_(program), lanes_(target.vector_bytes / 4) {
    const int crowding = 1 + program.below(45);
    for (const Type type : {ir::kI64, ir::kI32, ir::kF64, ir::kI32.with_lanes(lanes_), ir::kF32.with_lanes(lanes_),
                            ir::kI8.with_lanes(lanes_), ir::kBool.with_lanes(lanes_)}) {
      for (int k = program.below(crowding) / 2; k >= 0; --k) variables_.push_back(program.input(type));
    }
    helper_ = program.argument(ir::kI64, std::bit_cast<std::int64_t>(&mix));
    has_calls_ = program.below(3) == 0;
  }

  void run() {
    statements(0);
    for (const ValueId variable : variables_) {
      if (program_.below(4) != 0) program_.output(variable);
    }
  }

 private:
  using Variables = std::vector<ValueId>;

  std::size_t any_variable() { return program_.below(static_cast<int>(variables_.size())); }

  ValueId operand(Type type) {
    if (program_.below(5) == 0) return program_.constant(type, program_.interesting(type));
    for (;;) {
      if (const ValueId value = variables_[any_variable()]; program_.type_of(value) == type) return value;
    }
  }

  ValueId apply(std::initializer_list<Op> ops, Type result, Type type) {
    return program_.op(ops.begin()[program_.below(static_cast<int>(ops.size()))], result,
                       {operand(type), operand(type)});
  }

  ValueId condition() { return apply({Op::SLt, Op::ULe}, ir::kBool, ir::kI32); }

  ValueId expression(Type type) {
    const int kind = program_.below(8);
    if (kind == 0) return operand(type);
    if (kind == 1) {
      const ValueId choice = type.is_vector() ? operand(type.with_element(ir::kBool)) : condition();
      return program_.op(Op::Select, type, {choice, expression(type), operand(type)});
    }
    if (type.is_mask()) {
      if (kind > 4) return apply({Op::And, Op::Or, Op::Xor}, type, type);
      return apply({Op::SLt, Op::Ne, Op::ULt}, type, type.with_element(kind == 2 ? ir::kI8 : ir::kI32));
    }
    if (type == ir::kF64 && has_calls_ && kind < 5) {
      const ValueId narrow = program_.op(Op::SToF, ir::kF32, {operand(ir::kI32)});
      return program_.op(Op::Call, type,
                         {helper_, operand(ir::kI64), operand(type), operand(ir::kI64), narrow, operand(ir::kI64)});
    }
    if (type.is_float()) {
      if (kind > 5) return program_.op(Op::Fma, type, {operand(type), operand(type), operand(type)});
      return apply({Op::FAdd, Op::FSub, Op::FMin}, type, type);
    }
    if (kind == 2 && !type.is_vector()) return apply({Op::SDiv, Op::URem, Op::UMulHi}, type, type);
    if (kind == 2 && type.bits() == 32) return program_.op(Op::Broadcast, type, {operand(ir::kI32)});
    return apply({Op::Add, Op::Sub, Op::Xor, Op::Mul, Op::Rotl, Op::SMax}, type, type);
  }

  void statements(int depth) {
    for (int count = 1 + program_.below(12); count > 0; --count) {
      const int kind = depth < 3 ? program_.below(14) : 4 + program_.below(10);
      const std::size_t variable = any_variable();
      if (kind < 2) {
        loop(depth + 1);
      } else if (kind < 4) {
        choice(depth + 1);
      } else if (kind == 4) {
        check();
      } else if (kind == 5) {
        exchange(variable);
      } else {
        variables_[variable] = expression(program_.type_of(variables_[variable]));
      }
    }
  }

  void exchange(std::size_t first) {
    for (ValueId& other : variables_) {
      if (program_.type_of(other) == program_.type_of(variables_[first]) && program_.below(3) == 0)
        std::swap(other, variables_[first]);
    }
  }

  void check() {
    const ir::BlockId failing = program_.new_block(true);
    const ir::BlockId rest = program_.new_block();
    program_.branch(program_.op(Op::Eq, ir::kBool, {operand(ir::kI64), program_.i64(2)}), failing, rest);
    program_.start(failing);
    program_.op(Op::Fail, ir::kVoid, {operand(ir::kI64), operand(ir::kI64)}, program_.below(9));
    program_.function()[failing].terminator = ir::Terminator::Fail;
    program_.start(rest);
  }

  void merge(ir::BlockId block, const std::vector<Variables>& arrivals) {
    program_.start(block);
    for (std::size_t k = 0; k < variables_.size(); ++k) {
      Variables inputs;
      for (const Variables& arrival : arrivals) inputs.push_back(arrival[k]);
      const bool all_agree = std::ranges::count(inputs, inputs[0]) == std::ssize(inputs);
      variables_[k] = all_agree ? inputs[0] : program_.op(Op::Phi, program_.type_of(inputs[0]), inputs, -1);
    }
  }

  void choice(int depth) {
    const bool has_else = program_.below(2) == 0;
    const ir::BlockId join = program_.new_block();
    const ir::BlockId first = program_.new_block(program_.below(3) == 0);
    const ir::BlockId second = has_else ? program_.new_block() : join;
    program_.branch(program_.below(10) == 0 ? program_.constant(ir::kBool, program_.below(2)) : condition(), first,
                    second);
    const Variables before = variables_;
    std::vector<Variables> arrivals(has_else ? 0 : 1, before);
    for (const ir::BlockId arm : {first, second}) {
      if (arm == join) continue;
      variables_ = before;
      program_.start(arm);
      statements(depth);
      program_.jump(join);
      arrivals.push_back(variables_);
    }
    merge(join, arrivals);
  }

  void loop(int depth) {
    const ir::BlockId header = program_.new_block();
    const ir::BlockId exit = program_.new_block();
    program_.jump(header);
    program_.start(header);
    const ValueId counter = program_.op(Op::Phi, ir::kI64, {program_.i64(0), program_.i64(0)}, -1);
    const int share = 1 + program_.below(4);
    for (ValueId& variable : variables_) {
      if (program_.below(share) == 0)
        variable = program_.op(Op::Phi, program_.type_of(variable), {variable, variable}, -1);
    }
    const Variables at_header = variables_;
    std::vector<Variables> arrivals;
    const auto leave_if = [&](ValueId done) {
      const ir::BlockId rest = program_.new_block();
      program_.branch(done, exit, rest);
      arrivals.push_back(variables_);
      program_.start(rest);
    };
    const auto is_last = [&] { return program_.op(Op::SLe, ir::kBool, {program_.i64(program_.below(4)), counter}); };

    const bool tests_first = program_.below(2) == 0;
    if (tests_first) leave_if(is_last());
    statements(depth);
    if (program_.below(3) == 0) {
      leave_if(condition());
      statements(depth + 1);
    }
    program_.function().mutable_args(counter)[1] = program_.op(Op::Add, ir::kI64, {counter, program_.i64(1)});
    if (!tests_first) leave_if(is_last());
    for (std::size_t k = 0; k < variables_.size(); ++k) {
      const ir::Inst& phi = program_.function()[at_header[k]];
      if (phi.op == Op::Phi && phi.block == header) program_.function().mutable_args(at_header[k])[1] = variables_[k];
    }
    program_.jump(header);
    merge(exit, arrivals);
  }

  Program& program_;
  int lanes_;
  Variables variables_;
  ValueId helper_;
  bool has_calls_;
};

class Allocation : public OnEachTarget {};

TEST_P(Allocation, KeepsEveryValueOfRandomPrograms) {
  const Target machine = target();
  for (int round = 0; round < 60; ++round) {
    Program program(machine, random_);
    Generator(program, machine).run();
    ASSERT_TRUE(program.agrees()) << "round " << round;
  }
}

LW_ON_EACH_TARGET(Allocation);

}  // namespace
}  // namespace lanewise::jit::testing
