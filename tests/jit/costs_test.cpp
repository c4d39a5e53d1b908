// That `Target::cost` prices what selection emits. These run on any CPU.

#include <gtest/gtest.h>

#include <cmath>

#include "ir/printer.h"
#include "ir/typing.h"
#include "jit/x86/combine.h"
#include "jit/x86/select/select.h"
#include "program.h"

namespace lanewise::jit::testing {
namespace {

struct Row {
  Opcode first;
  Opcode last;
  Timing Timings::*timing;
};

/// The first that holds an opcode counts.
constexpr Row kRows[] = {
    {Opcode::Imul, Opcode::Imul, &Timings::gp_multiply},
    {Opcode::Fresh, Opcode::Fresh, &Timings::alu},
    {Opcode::Set, Opcode::Test, &Timings::gp_alu},
    {Opcode::Kmovb, Opcode::Kshiftrq, &Timings::mask_logic},
    {Opcode::Kunpckbw, Opcode::Kunpckdq, &Timings::mask_logic},
    {Opcode::Kortestb, Opcode::Ktestq, &Timings::to_gp},
    {Opcode::Vpcmpb, Opcode::Vcmpsd, &Timings::compare_to_mask},
    {Opcode::Vpblendvb, Opcode::Vblendvpd, &Timings::blend},
    {Opcode::Vpmullw, Opcode::Vpmullw, &Timings::multiply},
    {Opcode::Vpmulld, Opcode::Vpmulld, &Timings::multiply_32},
    {Opcode::Vpmullq, Opcode::Vpmullq, &Timings::multiply_64},
    {Opcode::Vpmulhw, Opcode::Vpdpbusd, &Timings::multiply},
    {Opcode::Vpsllw, Opcode::Vpopcntq, &Timings::shift},
    {Opcode::Vplzcntd, Opcode::Vplzcntq, &Timings::convert},
    {Opcode::Vaddps, Opcode::Vsubsd, &Timings::float_add},
    {Opcode::Vmulps, Opcode::Vmulsd, &Timings::float_multiply},
    {Opcode::Vdivps, Opcode::Vdivps, &Timings::divide_32},
    {Opcode::Vdivpd, Opcode::Vdivpd, &Timings::divide_64},
    {Opcode::Vminps, Opcode::Vmaxsd, &Timings::float_min},
    {Opcode::Vsqrtps, Opcode::Vsqrtps, &Timings::sqrt_32},
    {Opcode::Vsqrtpd, Opcode::Vsqrtpd, &Timings::sqrt_64},
    {Opcode::Vrsqrtps, Opcode::Vroundsd, &Timings::convert},
    {Opcode::Vfmadd132ps, Opcode::Vfnmsub231sd, &Timings::float_multiply},
    {Opcode::Vpacksswb, Opcode::Vpackusdw, &Timings::shuffle},
    {Opcode::Vcvtsi2ss, Opcode::Vcvttpd2uqq, &Timings::convert},
    {Opcode::Vpshufb, Opcode::Vpunpckhqdq, &Timings::shuffle},
    {Opcode::Vpermb, Opcode::Vinserti64x4, &Timings::permute},
    {Opcode::Vpcompressb, Opcode::Vpexpandq, &Timings::compress},
};

/// The reciprocal throughput of one instruction, as a part of an operation on `type`.
float cycles_of(const Inst& inst, const Function& function, const Target& target, Type type, bool is_512) {
  const Timings& rows = target.timings();
  const auto of = [&](const Timing& row) {
    return is_512 && row.throughput_512 != 0 ? row.throughput_512 : row.throughput;
  };
  const auto is_general = [&](Slot slot) {
    return inst.has(slot) && function.values[inst.values[slot]].bank == Bank::General;
  };
  const auto is = [&](Opcode first, Opcode last) { return is_among(inst.opcode, first, last); };
  const float moving = of(std::max(inst.bytes[kDef], inst.bytes[kA]) > 16 ? rows.permute : rows.shuffle);
  const bool is_scalar = is(Opcode::Set, Opcode::Test);

  if (is(Opcode::Vpgatherdd, Opcode::Vpgatherqq)) return of(rows.gather_lane) * static_cast<float>(type.lanes);
  if (is(Opcode::Vpscatterdd, Opcode::Vpscatterqq)) return of(rows.scatter_lane) * static_cast<float>(type.lanes);
  if (inst.stores() && is(Opcode::Vpmaskmovd, Opcode::Vpmaskmovq)) return of(rows.mask_move_store);
  if (inst.stores()) return of(is_scalar ? rows.gp_store : rows.store);
  if (inst.has_memory()) {
    if (is(Opcode::Vpinsrb, Opcode::Vpinsrw)) return of(rows.gp_load) + of(rows.shuffle);
    if (is(Opcode::Vpmovzxbw, Opcode::Vpmovzxdq)) return of(rows.load) + moving;
    return of(is_scalar || is(Opcode::Vmovd, Opcode::Vpinsrq) ? rows.gp_load : rows.load);
  }
  if (!is_scalar && is_general(kDef)) return of(rows.to_gp);
  if (!is_scalar && (is_general(kA) || is_general(kB))) return of(rows.from_gp);
  if (is(Opcode::Vcmpps, Opcode::Vcmpsd) && !target.is_avx512()) return of(rows.float_min);
  if (is(Opcode::Vpbroadcastb, Opcode::Vpbroadcastq) || is(Opcode::Vpmovsxbw, Opcode::Vpmovusqd)) return moving;
  if (is(Opcode::Vcvtsi2ss, Opcode::Vcvttpd2uqq) && inst.bytes[kDef] != inst.bytes[kA])
    return of(rows.convert) + moving;
  for (const Row& row : kRows) {
    if (is(row.first, row.last)) return of(rows.*row.timing);
  }
  return of(rows.alu);
}

/// One operation on inputs from memory. Its instructions are told from the rest by their line.
class Sample {
 public:
  explicit Sample(const Target& target) : target_(target) {}

  Program& program() { return program_; }

  /// A mask is made by comparing lanes of `mask_bits`.
  ValueId input(Type type, int mask_bits = 0) {
    if (!type.is_mask()) {
      return type == ir::kBool ? program_.argument(type, 0) : program_.op(Op::Load, type, {address(), program_.i64(0)});
    }
    const Type lanes = lanes_for(type, mask_bits);
    const ValueId mask = program_.op(Op::SLt, type, {input(lanes), input(lanes)});
    output(mask, lanes.bits());  // So that it is not merged into its user.
    return mask;
  }
  ValueId address() { return program_.argument(ir::kI64, 0); }
  /// The widest lanes for a mask, unless `bits` are given.
  Type lanes_for(Type mask, int bits = 0) const {
    return mask.with_element(ir::integer_type(bits != 0 ? bits : std::min(64, 8 * target_.vector_bytes / mask.lanes)));
  }

  /// Gives none if that would be ill-typed.
  ValueId priced(Op op, Type type, const std::vector<ValueId>& args, std::int64_t imm = 0) {
    program_.op(Op::StoreFence, ir::kVoid, {});  // Loads do not fold past it.
    const ValueId value = program_.op(op, type, args, imm);
    program_.function()[value].line = 1;
    if (!ir::is_well_typed(program_.function(), program_.function()[value])) return ValueId::none;
    const Type first = program_.type_of(args[0]);
    if (!type.is_void()) output(value, ir::is_comparison(op) ? first.bits() : 0);
    return value;
  }

  /// Adds the widening of a mask for its first user.
  void price_user(ValueId mask) { program_.function()[program_.function()[mask].next].line = 1; }

  float cycles(const vplan::Operation& operation) {
    ir::Function& code = program_.function();
    code[program_.current()].terminator = ir::Terminator::Return;
    Function machine = select_instructions(code, target_);
    combine(machine);
    const bool is_512 = std::max(operation.type.bytes(), operation.operand.bytes()) > 32;
    float total = 0;
    for (const Inst& inst : machine.insts) {
      if (inst.line != 1 || is_free(inst, machine, operation.op)) continue;
      total += cycles_of(inst, machine, target_, operation.type, is_512);
    }
    return total;
  }

 private:
  void output(ValueId value, int mask_bits) {
    const Type type = program_.type_of(value);
    program_.output(type.is_mask() ? program_.op(Op::SExt, lanes_for(type, mask_bits), {value}) : value);
  }

  /// The instructions that a price leaves out.
  static bool is_free(const Inst& inst, const Function& machine, Op op) {
    if (inst.opcode == Opcode::Deleted || inst.opcode == Opcode::Return) return true;
    if (op == Op::Any) return inst.opcode == Opcode::Set || inst.opcode == Opcode::Movzx;  // A branch needs neither.
    if (op == Op::Gather || op == Op::Scatter) {
      return inst.is_destroyed || is_among(inst.opcode, Opcode::Vinserti128, Opcode::Vinserti64x4);
    }
    bool is_hoisted = op == Op::Lookup;  // Work on the table alone.
    for (const int slot : inst.uses()) is_hoisted &= machine.values[inst.values[slot]].home != Home::Slot;
    return is_hoisted;
  }

  const Target& target_;
  std::mt19937_64 random_;
  Program program_{target_, random_};
};

class Costs : public ::testing::TestWithParam<std::string> {
 protected:
  /// `write` gives the priced value. With several `forms`, it is told which to write, and their mean counts.
  template <class Write>
  void check(const vplan::Operation& operation, Write write, int forms = 1) {
    if (!target_.supports(operation)) return;
    float emitted = 0;
    for (int form = 0; form < forms; ++form) {
      Sample sample(target_);
      if (write(sample, form) == ValueId::none) return;
      emitted += sample.cycles(operation) / static_cast<float>(forms);
    }
    const float tolerance = std::max(0.3F, emitted * (forms == 1 ? 0.2F : 0.35F));
    EXPECT_NEAR(target_.cost(operation).throughput, emitted, tolerance)
        << ir::info(operation.op).text << " " << ir::name_of(operation.type) << " of " << ir::name_of(operation.operand)
        << (operation.masked ? ", masked" : "");
    ++checked_;
  }

  /// Of operands of the given types, which hold masks only as wide as `mask_bits`.
  void check_plain(const vplan::Operation& operation, Type result, const std::vector<Type>& operands, int mask_bits = 0,
                   std::int64_t imm = 0) {
    check(operation, [&](Sample& sample, int) {
      std::vector<ValueId> args;
      for (const Type type : operands) args.push_back(sample.input(type, mask_bits));
      return sample.priced(operation.op, result, args, imm);
    });
  }

  /// Those of 16 bytes or more.
  std::vector<Type> vectors() const {
    std::vector<Type> types;
    for (const Type element : kNumbers) {
      for (int bytes = 16; bytes <= target_.vector_bytes; bytes *= 2) {
        types.push_back(element.with_lanes(bytes / element.bytes()));
      }
    }
    return types;
  }

  void TearDown() override { EXPECT_GT(checked_, 20); }

  const bool is_plain_ = GetParam().ends_with("plain");
  const Target target_{GetParam().starts_with("avx2") ? Isa::Avx2 : Isa::Avx512,
                       {.level = 4,
                        .family = is_plain_ ? Family::Intel : Family::Zen4,
                        .features = static_cast<std::uint8_t>(is_plain_ ? 0 : UINT8_MAX)}};
  int checked_ = 0;
};

TEST_P(Costs, OfArithmetic) {
  for (std::size_t code = 0; code < std::size(ir::kOps); ++code) {
    const auto op = static_cast<Op>(code);
    const ir::Signature signature = ir::info(op).signature;
    if (!ir::has(op, ir::kLanewise) || signature == ir::Signature::Special) continue;
    for (const Type type : vectors()) {
      const Type mask = type.with_element(ir::kBool);
      if (signature == ir::Signature::Conversion) {
        check_plain({op, type, mask}, type, {mask}, type.bits());
        for (const Type element : kNumbers) {
          const Type other = type.with_element(element);
          if (other.bytes() <= type.bytes()) check_plain({op, type, other}, type, {other});
          if (other.bytes() < type.bytes()) check_plain({op, other, type}, other, {type});
        }
      } else if (ir::is_comparison(op)) {
        check_plain({op, mask, type}, mask, {type, type});
      } else if (op == Op::Shl || op == Op::LShr || op == Op::AShr || op == Op::Rotl) {
        check({op, type}, [&](Sample& sample, int) {
          return sample.priced(op, type, {sample.input(type), sample.program().constant(type, 3)});
        });
        if (op != Op::Rotl) check_plain({op, type, type}, type, {type, type});
      } else {
        for (int arity = 1; arity <= 3; ++arity) check_plain({op, type}, type, std::vector(arity, type));
      }
    }
  }
}

TEST_P(Costs, OfAccesses) {
  for (const Type type : vectors()) {
    const Type indices = type.with_element(ir::kI32);
    for (const bool masked : {false, true}) {
      const auto with_mask = [&](std::vector<Type> operands) {
        if (masked) operands.push_back(type.with_element(ir::kBool));
        return operands;
      };
      check_plain({Op::Load, type, {}, masked}, type, with_mask({ir::kI64, ir::kI64}), type.bits());
      check_plain({Op::Store, type, {}, masked}, ir::kVoid, with_mask({ir::kI64, ir::kI64, type}), type.bits());
      check_plain({Op::Gather, type, indices, masked}, type, with_mask({ir::kI64, indices}), type.bits());
      check_plain({Op::Scatter, type, indices, masked}, ir::kVoid, with_mask({ir::kI64, indices, type}), type.bits());
    }
  }
}

TEST_P(Costs, OfMovingLanes) {
  for (const Type type : vectors()) {
    const Type mask = type.with_element(ir::kBool);
    const int count = type.lanes;
    check_plain({Op::Select, type}, type, {mask, type, type}, type.bits());
    check_plain({Op::Broadcast, type}, type, {type.element()});
    check_plain({Op::Insert, type}, type, {type, type.element()}, 0, count - 1);
    check_plain({Op::Compress, type}, type, {type, mask}, type.bits());
    check_plain({Op::Expand, type}, type, {type, mask}, type.bits());
    check({Op::Extract, type.element(), type}, [&](Sample& sample, int) {
      return sample.priced(Op::Extract, type.element(), {sample.input(type), sample.program().i64(count - 1)});
    });
    check({Op::Lookup, type}, [&](Sample& sample, int) {
      const ValueId indices = sample.input(type.with_element(ir::integer_type(type.bits())));
      return sample.priced(Op::Lookup, type, {indices, sample.program().constant(type, 1)});
    });
    const auto shuffle = [&](Sample& sample, int form) {
      std::vector<std::uint8_t> pattern(count);
      for (int k = 0; k < count; ++k) pattern[k] = std::array{k / 2 + k % 2 * count, 2 * k, count - 1 + k}[form];
      const std::int64_t place = sample.program().function().add_data(pattern, 1);
      return sample.priced(Op::Shuffle, type, {sample.input(type), sample.input(type)}, place);
    };
    check({Op::Shuffle, type, type}, shuffle, 3);
  }
}

TEST_P(Costs, OfMasks) {
  for (int lanes = 4; lanes <= target_.vector_bytes; lanes *= 2) {
    const Type mask = ir::kBool.with_lanes(lanes);
    const Type half = ir::kBool.with_lanes(lanes / 2);
    check_plain({Op::And, mask}, mask, {mask, mask});
    check_plain({Op::Select, mask}, mask, {mask, mask, mask});
    check_plain({Op::Any, mask}, ir::kBool, {mask});
    check_plain({Op::MaskBits, mask}, ir::kI64, {mask});
    check_plain({Op::Broadcast, mask}, mask, {ir::kBool});
    check_plain({Op::MaskFromBits, mask}, mask, {ir::kI64});
    check_plain({Op::LanesBelow, mask}, mask, {ir::kI64});
    if (lanes < 8) continue;
    check_plain({Op::MaskJoin, mask, half}, mask, {half, half});
    check({Op::MaskSlice, half, mask}, [&](Sample& sample, int) {
      const ValueId slice = sample.priced(Op::MaskSlice, half, {sample.input(mask)}, lanes / 2);
      if (!target_.is_avx512()) sample.price_user(slice);
      return slice;
    });
  }
}

INSTANTIATE_TEST_SUITE_P(Targets, Costs, ::testing::Values("avx2", "avx2_plain", "avx512", "avx512_plain"),
                         [](const auto& row) { return row.param; });

}  // namespace
}  // namespace lanewise::jit::testing
