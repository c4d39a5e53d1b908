#include "jit/x86/select/integers.h"

#include <bit>

#include "ir/evaluate.h"

namespace lanewise::jit {
namespace {

/// Chooses among the left, logical right and arithmetic right families, each of which has words to quadwords.
Opcode shift_opcode(Opcode left_words, Op op, Type type) {
  return for_lanes(left_words + 3 * (static_cast<int>(op) - static_cast<int>(Op::Shl)), type);
}

class IntegerLanes : Arithmetic {
 public:
  explicit IntegerLanes(const Arithmetic& lanes) : Arithmetic(lanes) {}

  Value operation(Op op, Value x, Value y) const {
    const bool is_narrow = bits() <= 16;
    switch (op) {
      case Op::Add: return family(Opcode::Vpaddb, x, y);
      case Op::Sub: return family(Opcode::Vpsubb, x, y);
      case Op::Mul: return multiply(x, y);
      case Op::Shl:
      case Op::LShr:
      case Op::AShr: return shift(op, x, y);
      case Op::Rotl: return rotate(x, y);
      case Op::SMin:
      case Op::SMax:
      case Op::UMin:
      case Op::UMax: return extremum(op, x, y);
      case Op::Abs:
        if (lacks_64()) return extremum(Op::SMax, x, apply(Op::Sub, constant(0), x));
        return inst(for_lanes(Opcode::Vpabsb, type_), x);
      case Op::Popcount: return population(x);
      case Op::Clz: return leading_zeros(x);
      case Op::Ctz: return population(and_not(x, apply(Op::Add, x, -1)));
      case Op::SAddSat: return is_narrow ? family(Opcode::Vpaddsb, x, y) : composed(op, x, y);
      case Op::UAddSat: return is_narrow ? family(Opcode::Vpaddusb, x, y) : composed(op, x, y);
      case Op::SSubSat: return is_narrow ? family(Opcode::Vpsubsb, x, y) : composed(op, x, y);
      case Op::USubSat: return is_narrow ? family(Opcode::Vpsubusb, x, y) : composed(op, x, y);
      case Op::UAvg: return is_narrow ? family(Opcode::Vpavgb, x, y) : composed(op, x, y);
      case Op::SMulHi:
      case Op::UMulHi: return multiply_high(op == Op::SMulHi, x, y);
      case Op::MulRound15: return inst(Opcode::Vpmulhrsw, x, y);
      case Op::SMulLow32: return inst(Opcode::Vpmuldq, x, y);
      case Op::UMulLow32: return inst(Opcode::Vpmuludq, x, y);
      default: return composed(op, x, y);
    }
  }

  Value shift_by_scalar(Op op, Value x, Value count) const {
    const Value reduced = Arithmetic(builder_, ir::kI32).apply(Op::And, count, bits() - 1);
    const Value in_vector = builder_.vector(Inst(Opcode::Vmovd).a(reduced, 4), 16);
    const auto shift_words = [&](Value lanes, bool) {
      return builder_.vector(Inst(shift_opcode(Opcode::Vpsllw, op, ir::kI16)).a(lanes, width_).b(in_vector, 16),
                             width_);
    };
    return bits() == 8 ? shift_in_pairs(op, x, shift_words) : shift_words(x, false);
  }

 private:
  IntegerLanes doubled() const { return IntegerLanes(as(ir::integer_type(2 * bits()))); }

  /// Shifts the even and the odd lanes apart, as halves of lanes twice as wide. `shift_wide` is told which it has.
  template <class Shift>
  Value shift_in_pairs(Op op, Value x, Shift shift_wide) const {
    const IntegerLanes wide = doubled();
    const std::int64_t low_half = (std::int64_t{1} << bits()) - 1;
    Value even = Value::none;
    Value odd = Value::none;
    if (op == Op::Shl) {
      even = wide.apply(Op::And, shift_wide(x, false), low_half);
      odd = shift_wide(wide.apply(Op::And, x, ~low_half), true);
    } else {
      even = op == Op::LShr ? shift_wide(wide.apply(Op::And, x, low_half), false)
                            : wide.apply(Op::LShr, shift_wide(wide.apply(Op::Shl, x, bits()), false), bits());
      odd = wide.apply(Op::And, shift_wide(x, true), ~low_half);
    }
    return apply(Op::Or, even, odd);
  }

  Value multiply(Value x, Value y) const {
    const auto factor = builder_.constant(y, type_);
    if (factor && std::has_single_bit(ir::as_unsigned(type_, *factor))) {
      return shift_by_constant(Op::Shl, x, std::countr_zero(static_cast<std::uint64_t>(*factor)));
    }
    const auto latency = [&](Op op) { return builder_.target().cost({op, type_}).latency; };
    if (factor == 3 && 2 * latency(Op::Add) < latency(Op::Mul)) return apply(Op::Add, apply(Op::Add, x, x), x);
    if (bits() == 8) {
      const IntegerLanes words = doubled();
      const Value even = words.apply(Op::And, words.multiply(x, y), 0x00FF);
      const Value odd_x = words.apply(Op::LShr, x, 8);
      return apply(Op::Or, even, words.multiply(odd_x, words.apply(Op::And, y, 0xFF00)));
    }
    if (!lacks_64()) return family(Opcode::Vpmullw, x, y);
    Value cross = apply(Op::UMulLow32, apply(Op::LShr, x, 32), y);
    if (const Value high_y = apply(Op::LShr, y, 32); !builder_.is_constant(high_y, 0)) {
      cross = apply(Op::Add, cross, apply(Op::UMulLow32, x, high_y));
    }
    cross = apply(Op::Shl, cross, 32);
    return apply(Op::Add, apply(Op::UMulLow32, x, y), cross);
  }

  Value multiply_high(bool is_signed, Value x, Value y) const {
    if (bits() == 16) return inst(is_signed ? Opcode::Vpmulhw : Opcode::Vpmulhuw, x, y);
    if (bits() == 8) {
      const IntegerLanes words = doubled();
      const Value even_x = words.apply(Op::Shl, x, 8);
      const Value even = words.multiply_high(is_signed, even_x, words.apply(Op::Shl, y, 8));
      const Value odd_x = words.apply(Op::And, x, 0xFF00);
      const Value odd = words.multiply_high(is_signed, odd_x, words.apply(Op::And, y, 0xFF00));
      const Value low_bytes = words.apply(Op::LShr, even, 8);
      return apply(Op::Or, low_bytes, words.apply(Op::And, odd, 0xFF00));
    }
    if (bits() == 32) {
      constexpr int kOddLanesTwice = 0xF5;
      constexpr int kOddLanes = 0xAAAA;
      const Opcode opcode = is_signed ? Opcode::Vpmuldq : Opcode::Vpmuludq;
      const auto odd_lanes = [&](Value value) {
        return builder_.constant(value, type_) ? value : inst_with_imm(Opcode::Vpshufd, value, kOddLanesTwice);
      };
      const Value odd_x = odd_lanes(x);
      const Value odd = inst(opcode, odd_x, odd_lanes(y));
      const Value even = odd_lanes(inst(opcode, x, y));
      if (builder_.is_avx512()) return blend({builder_.mask_constant(~kOddLanes), type_.lanes}, even, odd);
      return builder_.vector(Inst(Opcode::Vpblendd).a(even, width_).b(odd, width_).with_imm(kOddLanes & 0xFF), width_);
    }
    const Value high_x = apply(Op::LShr, x, 32);
    const Value high_y = apply(Op::LShr, y, 32);
    const Value carry = apply(Op::LShr, apply(Op::UMulLow32, x, y), 32);
    const Value first = apply(Op::Add, apply(Op::UMulLow32, high_x, y), carry);
    const Value first_low = apply(Op::And, first, 0xFFFFFFFF);
    const Value second = apply(Op::Add, apply(Op::UMulLow32, x, high_y), first_low);
    Value high = apply(Op::UMulLow32, high_x, high_y);
    high = apply(Op::Add, high, apply(Op::LShr, first, 32));
    high = apply(Op::Add, high, apply(Op::LShr, second, 32));
    if (!is_signed) return high;
    high = apply(Op::Sub, high, apply(Op::And, apply(Op::AShr, x, 63), y));
    return apply(Op::Sub, high, apply(Op::And, apply(Op::AShr, y, 63), x));
  }

  Value shift(Op op, Value x, Value count) const {
    if (const auto known = builder_.constant(count, type_)) {
      return shift_by_constant(op, x, static_cast<int>(*known & (bits() - 1)));
    }
    if (const auto known = builder_.constant(x, type_); known && bits() == 8) {
      const auto shifted = [&](int byte) {
        return ir::evaluate(op, ir::kI8, ir::kI8, std::array{*known, std::int64_t{byte % 8}});
      };
      return inst(Opcode::Vpshufb, builder_.lanes_constant(1, width_, shifted), apply(Op::And, count, 7));
    }
    if (bits() == 8 && !builder_.is_avx512()) return shift_in_stages(op, x, count);
    if (bits() < (builder_.is_avx512() ? 16 : 32)) {
      const IntegerLanes wide = doubled();
      return shift_in_pairs(op, x, [&](Value lanes, bool is_odd) {
        const Value own_count = is_odd ? wide.apply(Op::LShr, count, bits()) : count;
        return wide.shift(op, lanes, wide.apply(Op::And, own_count, bits() - 1));
      });
    }
    if (op == Op::AShr && lacks_64()) {
      const Value sign = shift_by_constant(Op::AShr, x, 63);
      return apply(Op::Xor, shift(Op::LShr, apply(Op::Xor, x, sign), count), sign);
    }
    const Inst* source = builder_.definition(count);
    const bool is_and = source != nullptr && is_among(source->opcode, Opcode::Vpandd, Opcode::Vpandq);
    const auto limit = is_and ? builder_.constant(source->values[kB], type_) : std::nullopt;
    if (!limit || *limit < 0 || *limit >= bits()) count = apply(Op::And, count, bits() - 1);
    return inst(shift_opcode(Opcode::Vpsllvw, op, type_), x, count);
  }

  /// Bytes move by 4, 2 and 1 places or stay, as each bit of their count says. A blend reads that from the sign.
  Value shift_in_stages(Op op, Value x, Value count) const {
    for (int bit = 2; bit >= 0; --bit) {
      const Value moved = shift_by_constant(op, x, 1 << bit);
      const Value sign = inst_with_imm(Opcode::Vpsllw, count, 7 - bit);
      x = builder_.vector(Inst(Opcode::Vpblendvb).a(x, width_).b(moved, width_).with(kC, sign, width_), width_);
    }
    return x;
  }

  Value shift_by_constant(Op op, Value x, int count) const {
    if (count == 0) return x;
    if (const auto known = builder_.constant(x, type_)) {
      const std::uint64_t lane = ir::as_unsigned(type_, *known);
      if (op == Op::AShr) return constant(*known >> count);
      return constant(static_cast<std::int64_t>(op == Op::Shl ? lane << count : lane >> count));
    }
    if (op == Op::Shl && count == 1 && bits() == 8) return apply(Op::Add, x, x);
    if (op == Op::AShr && (bits() == 8 || lacks_64())) {
      if (count == bits() - 1) return lanes_of(compare(Op::SLt, x, constant(0)));
      const std::int64_t sign = std::int64_t{1} << (bits() - 1 - count);
      return apply(Op::Sub, apply(Op::Xor, shift_by_constant(Op::LShr, x, count), sign), sign);
    }
    if (bits() > 8) return inst_with_imm(shift_opcode(Opcode::Vpsllw, op, type_), x, count);
    const Value words = inst_with_imm(shift_opcode(Opcode::Vpsllw, op, ir::kI16), x, count);
    return apply(Op::And, words, op == Op::Shl ? 0xFF << count : 0xFF >> count);
  }

  Value rotate(Value x, Value count) const {
    const auto known = builder_.constant(count, type_);
    if (builder_.is_avx512() && bits() >= 32) {
      if (!known) return family(Opcode::Vprolvd, x, count);
      return inst_with_imm(for_lanes(Opcode::Vprold, type_), x, *known & (bits() - 1));
    }
    if (!known || *known % 8 != 0) return composed(Op::Rotl, x, count);
    const int last = type_.lane_bytes() - 1;
    const auto source = [&](int byte) { return (byte & 15 & ~last) | ((byte - *known / 8) & last); };
    return inst(Opcode::Vpshufb, x, builder_.lanes_constant(1, width_, source));
  }

  Value extremum(Op op, Value x, Value y) const {
    const int kind = static_cast<int>(op) - static_cast<int>(Op::SMin);
    if (!lacks_64()) return family(Opcode::Vpminsb + 4 * kind, x, y);
    const Mask is_less = compare(op == Op::SMin || op == Op::SMax ? Op::SLt : Op::ULt, x, y);
    return op == Op::SMin || op == Op::UMin ? blend(is_less, x, y) : blend(is_less, y, x);
  }

  Value population(Value x) const {
    if (builder_.target().has(bits() >= 32 ? Feature::Vpopcntdq : Feature::Bitalg)) {
      return inst(for_lanes(Opcode::Vpopcntb, type_), x);
    }
    const Arithmetic bytes = as(ir::kI8);
    const Value table = builder_.lanes_constant(1, width_, [](int k) { return std::popcount(k & 15U); });
    const Value low = inst(Opcode::Vpshufb, table, bytes.apply(Op::And, x, 15));
    const Value counts = bytes.apply(Op::Add, low, inst(Opcode::Vpshufb, table, bytes.apply(Op::LShr, x, 4)));
    if (bits() == 8) return counts;
    if (bits() == 64) return inst(Opcode::Vpsadbw, counts, constant(0));
    const Value pairs = inst(Opcode::Vpmaddubsw, counts, bytes.constant(1));
    return bits() == 16 ? pairs : inst(Opcode::Vpmaddwd, pairs, as(ir::kI16).constant(1));
  }

  Value leading_zeros(Value x) const {
    if (builder_.is_avx512() && bits() >= 32) return inst(for_lanes(Opcode::Vplzcntd, type_), x);
    if (bits() == 32) {
      // The exponent of the nearest float. Clearing the bit 8 below the highest keeps it from rounding up.
      constexpr int kExponentOfTopBit = 158;
      const Value exponent = apply(Op::LShr, inst(Opcode::Vcvtdq2ps, and_not(apply(Op::LShr, x, 8), x)), 23);
      return apply(Op::UMin, inst(Opcode::Vpsubusw, constant(kExponentOfTopBit), exponent), 32);
    }
    for (int count = 1; count < bits(); count *= 2) x = apply(Op::Or, x, apply(Op::LShr, x, count));
    return population(apply(Op::Not, x));
  }
};

}  // namespace

Value integer_operation(const Arithmetic& lanes, Op op, Value x, Value y) {
  return IntegerLanes(lanes).operation(op, x, y);
}

Value shift_by_scalar(const Arithmetic& lanes, Op op, Value x, Value count) {
  return IntegerLanes(lanes).shift_by_scalar(op, x, count);
}

}  // namespace lanewise::jit
