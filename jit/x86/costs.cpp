// What each operation costs: the sum of the timings of the instructions that selection makes of it.
//
// An `Operation` shows no operands, so each is priced in its usual form. A rotation has a constant count, and so has a
// shift unless its `operand` is the type of its counts. A mask's lanes are as wide as those of the operation that uses
// it. A shuffle interleaves, separates or splices two registers, and a lookup reads one. tests/jit/costs_test.cpp
// compares the prices with what is selected.

#include <algorithm>

#include "jit/x86/target.h"

namespace lanewise::jit {
namespace {

using ir::Op;
using ir::Type;
using vplan::Cost;
using vplan::Operation;

/// One after the other.
Cost operator+(Cost a, Cost b) { return {a.throughput + b.throughput, a.latency + b.latency}; }
/// Side by side with the rest, so that it adds no latency.
Cost aside(Cost cost) { return {cost.throughput, 0}; }
Cost when(bool is_needed, Cost cost) { return is_needed ? cost : Cost{}; }

class Pricer {
 public:
  Pricer(const Target& target, const Operation& operation)
      : target_(target),
        rows_(target.timings()),
        op_(operation.op),
        type_(operation.type),
        source_(operation.operand.is_void() ? operation.type : operation.operand),
        bits_(operation.type.bits()),
        has_operand_(!operation.operand.is_void()),
        is_masked_(operation.masked),
        is_avx512_(target.is_avx512()),
        is_512_(std::max(type_.bytes(), source_.bytes()) > 32) {}

  Cost price() const {
    if (ir::has(op_, ir::kFloating) || op_ == Op::Phi) return {};
    if (ir::is_comparison(op_)) return comparison();
    switch (ir::info(op_).signature) {
      case ir::Signature::FloatUnary:
      case ir::Signature::FloatBinary:
      case ir::Signature::FloatTernary: return floating();
      case ir::Signature::Conversion: return type_.is_vector() ? vector_conversion() : scalar_conversion();
      case ir::Signature::Leaf:
      case ir::Signature::Special: return special();
      default: return type_.is_mask() ? mask_logic() : type_.is_vector() ? vector_integer() : scalar_integer();
    }
  }

 private:
  /// `count` instructions, of which about two run side by side.
  Cost of(const Timing& row, int count = 1) const {
    const float throughput = is_512_ && row.throughput_512 != 0 ? row.throughput_512 : row.throughput;
    const int depth = count <= 2 ? count : count / 2 + 1;
    return {throughput * static_cast<float>(count), row.latency * static_cast<float>(depth)};
  }
  Cost per_lane(const Timing& row) const { return {of(row, type_.lanes).throughput, row.latency}; }
  Cost alu(int count = 1) const { return of(rows_.alu, count); }
  Cost blend() const { return is_avx512_ ? alu() : of(rows_.blend); }
  Cost mask_logic(int count = 1) const { return is_avx512_ ? of(rows_.mask_logic, count) : alu(count); }
  Cost compare_floats() const { return of(is_avx512_ ? rows_.compare_to_mask : rows_.float_min); }
  /// One movement of lanes within a value of so many bytes.
  Cost move_lanes(int bytes) const { return of(bytes > 16 ? rows_.permute : rows_.shuffle); }
  bool lacks_64(int bits) const { return bits == 64 && !is_avx512_; }

  // Arithmetic.

  Cost comparison() const {
    const bool is_float = ir::info(op_).signature == ir::Signature::FloatCompare;
    if (!type_.is_vector()) return of(is_float ? rows_.to_gp : rows_.gp_alu);
    return is_float ? compare_floats() : compare_integers(op_, source_.bits());
  }

  /// AVX2 has only "equal" and "signed greater".
  Cost compare_integers(Op op, int bits) const {
    if (is_avx512_) return of(rows_.compare_to_mask);
    if (op == Op::Eq || op == Op::SLt) return alu();
    if (op == Op::ULt) return alu(3);
    return alu(op == Op::ULe && bits == 64 ? 4 : 2);
  }

  Cost floating() const {
    switch (op_) {
      case Op::FAdd:
      case Op::FSub: return of(rows_.float_add);
      case Op::FMul:
      case Op::Fma: return of(rows_.float_multiply);
      case Op::FDiv: return of(bits_ == 32 ? rows_.divide_32 : rows_.divide_64);
      case Op::Sqrt: return of(bits_ == 32 ? rows_.sqrt_32 : rows_.sqrt_64);
      case Op::FMin:
      case Op::FMax: return of(rows_.float_min);
      case Op::FNeg:
      case Op::FAbs: return alu();
      case Op::CopySign: return alu(is_avx512_ ? 1 : 3);
      default: return of(rows_.convert);
    }
  }

  Cost scalar_integer() const {
    switch (op_) {
      case Op::Mul:
      case Op::SMulLow32:
      case Op::UMulLow32: return of(rows_.gp_multiply);
      case Op::SMulHi:
      case Op::UMulHi:
      case Op::MulRound15: return of(rows_.gp_multiply) + of(rows_.gp_alu, 2);
      case Op::SDiv:
      case Op::UDiv:
      case Op::SRem:
      case Op::URem: return of(rows_.gp_divide);
      case Op::SMin:
      case Op::SMax:
      case Op::UMin:
      case Op::UMax:
      case Op::Abs: return of(rows_.gp_alu, 2);
      case Op::SAddSat:
      case Op::UAddSat:
      case Op::SSubSat:
      case Op::USubSat:
      case Op::UAvg: return of(rows_.gp_alu, 4);
      default: return of(rows_.gp_alu);
    }
  }

  Cost vector_integer() const {
    const bool is_narrow = bits_ <= 16;
    switch (op_) {
      case Op::Mul: return product();
      case Op::MulRound15:
      case Op::SMulLow32:
      case Op::UMulLow32: return of(rows_.multiply);
      case Op::SMulHi:
      case Op::UMulHi: return high_product();
      case Op::Shl:
      case Op::LShr:
      case Op::AShr: return has_operand_ ? shift_each_lane(bits_) : shift(op_);
      case Op::Rotl:
        return is_avx512_ && !is_narrow ? shift(op_) : shift(Op::Shl) + aside(shift(Op::LShr)) + logic_after_shift();
      case Op::SMin:
      case Op::SMax: return extremum(Op::SLt, bits_);
      case Op::UMin:
      case Op::UMax: return extremum(Op::ULt, bits_);
      case Op::Abs: return alu() + when(lacks_64(bits_), extremum(Op::SLt, bits_));
      case Op::Popcount: return population();
      case Op::Clz: return leading_zeros();
      case Op::Ctz: return alu(2) + population();
      case Op::SAddSat:
      case Op::SSubSat: return is_narrow ? alu() : alu(is_avx512_ ? 5 : 8) + of(rows_.shift, 2);
      case Op::UAddSat: return is_narrow ? alu() : alu(2) + extremum(Op::ULt, bits_);
      case Op::USubSat: return is_narrow ? alu() : alu() + extremum(Op::ULt, bits_);
      case Op::UAvg: return is_narrow ? alu() : alu(3) + of(rows_.shift);
      default: return alu();
    }
  }

  Cost extremum(Op less, int bits) const { return lacks_64(bits) ? compare_integers(less, bits) + blend() : alu(); }

  Cost shift(Op op) const {
    const bool restores_sign = op == Op::AShr && (bits_ == 8 || lacks_64(bits_));
    return of(rows_.shift) + when(bits_ == 8, alu()) + when(restores_sign, logic_after_shift() + alu());
  }

  Cost shift_each_lane(int bits) const {
    if (bits == 8 && !is_avx512_) {
      const Cost stage = shift(op_) + aside(of(rows_.shift)) + blend();
      return stage + stage + stage;
    }
    if (bits < (is_avx512_ ? 16 : 32)) {
      const Cost half = shift_each_lane(2 * bits);
      return of(rows_.shift, op_ == Op::AShr ? 3 : 1) + half + aside(half) + alu(is_avx512_ ? 2 : 3);
    }
    return alu() + of(rows_.shift) + when(op_ == Op::AShr && lacks_64(bits), alu(3));
  }

  /// A shift of bytes ends in an `and`, with which AVX-512 merges the next logic.
  Cost logic_after_shift() const { return when(bits_ > 8 || !is_avx512_, alu()); }

  Cost product() const {
    const Cost multiply = of(rows_.multiply);
    if (bits_ == 8) return of(rows_.shift) + multiply + aside(multiply) + alu(3);
    if (bits_ == 16) return multiply;
    if (bits_ == 32) return of(rows_.multiply_32);
    if (is_avx512_) return of(rows_.multiply_64);
    return of(rows_.shift, 3) + multiply + aside(of(rows_.multiply, 2)) + alu(2);
  }

  Cost high_product() const {
    const Cost two_products = of(rows_.multiply) + aside(of(rows_.multiply));
    if (bits_ == 8) return of(rows_.shift, 3) + two_products + alu(4);
    if (bits_ == 16) return of(rows_.multiply);
    if (bits_ == 32) return of(rows_.shuffle, 3) + two_products + alu();
    return of(rows_.shift, 5) + two_products + aside(two_products) + alu(op_ == Op::SMulHi ? 11 : 5);
  }

  Cost population() const {
    if (target_.has(bits_ >= 32 ? Feature::Vpopcntdq : Feature::Bitalg)) return of(rows_.shift);
    const int sums = bits_ == 8 ? 0 : bits_ == 32 ? 2 : 1;
    return of(rows_.shift) + alu(3) + of(rows_.shuffle, 2) + of(rows_.multiply, sums);
  }

  Cost leading_zeros() const {
    if (is_avx512_ && bits_ >= 32) return of(rows_.convert);
    if (bits_ == 32) return of(rows_.shift, 2) + of(rows_.convert) + alu(3);
    Cost cost = alu() + population();
    for (int count = 1; count < bits_; count *= 2) cost = cost + shift(Op::LShr) + logic_after_shift();
    return cost;
  }

  // Conversions.

  Cost scalar_conversion() const {
    if (op_ == Op::FToS || op_ == Op::FToU) return of(rows_.convert) + of(rows_.to_gp, 2);
    if (op_ == Op::FConvert) return of(rows_.convert);
    if (type_.is_float() || source_.is_float()) return of(rows_.convert) + of(rows_.to_gp);
    return of(rows_.gp_alu, op_ == Op::NarrowSat || op_ == Op::NarrowUSat ? 4 : 1);
  }

  Cost vector_conversion() const {
    // Without AVX-512 a mask is its own sign extension.
    if (source_.is_bool()) return when(is_avx512_ || op_ == Op::ZExt, alu());
    switch (op_) {
      case Op::SExt:
      case Op::ZExt: return move_lanes(type_.bytes());
      case Op::Narrow: return narrowing(source_.bits());
      case Op::NarrowSat:
      case Op::NarrowUSat: return saturating_narrowing();
      case Op::SToF:
      case Op::UToF: return to_float();
      case Op::FToS:
      case Op::FToU: return to_integer();
      case Op::FToSInRange: return truncation(bits_);
      case Op::FToSmall: return truncation(32) + narrowing(32);
      case Op::FromHalf:
      case Op::ToHalf: return of(rows_.convert) + move_lanes(type_.lanes * 4);
      default: return convert(bits_, source_.bits());
    }
  }

  /// One instruction, which also moves the lanes if their widths differ.
  Cost convert(int to_bits, int from_bits) const {
    return of(rows_.convert) + when(to_bits != from_bits, move_lanes(type_.lanes * 8));
  }

  Cost narrowing(int from_bits) const {
    const int from_bytes = type_.lanes * from_bits / 8;
    if (is_avx512_ || from_bytes <= 16 || bits_ == 32) return move_lanes(from_bytes);
    return of(rows_.shuffle) + of(rows_.permute) + when(type_.bytes() < 8, aside(of(rows_.shuffle)) + alu());
  }

  Cost saturating_narrowing() const {
    if (is_avx512_) return when(op_ == Op::NarrowUSat, alu()) + narrowing(source_.bits());
    if (source_.bits() == 64) return extremum(Op::SLt, 64) + extremum(Op::SLt, 64) + narrowing(64);
    return when(source_.bytes() > 16, of(rows_.permute)) + of(rows_.shuffle, source_.bits() / bits_ / 2);
  }

  Cost to_float() const {
    const int from_bits = source_.bits();
    if (from_bits < 32) return move_lanes(type_.lanes * 4) + convert(bits_, 32);
    if (is_avx512_ || (op_ == Op::SToF && from_bits == 32)) return convert(bits_, from_bits);
    if (from_bits == 32 && bits_ == 64) return alu() + convert(64, 32) + of(rows_.float_add);
    if (from_bits == 32) {
      return aside(alu() + of(rows_.convert)) + of(rows_.shift) + of(rows_.convert) + of(rows_.float_multiply);
    }
    const Cost rounding_once = alu(6) + of(rows_.shift) + blend() + convert(32, 64);
    return alu(3) + of(rows_.shift) + of(rows_.float_add, 2) + when(bits_ == 32, rounding_once);
  }

  /// To integers of 32 or 64 bits, of floats that fit.
  Cost truncation(int to_bits) const {
    if (!lacks_64(to_bits)) return convert(to_bits, source_.bits());
    return when(source_.bits() == 32, convert(64, 32)) + of(rows_.convert, 2) + of(rows_.float_multiply, 2) +
           of(rows_.float_add, 2) + alu(2) + aside(of(rows_.shift));
  }

  Cost to_integer() const {
    const bool is_signed = op_ == Op::FToS;
    const Cost clamp = of(rows_.float_min);
    const Cost without_nan = is_signed ? compare_floats() + alu() : clamp;
    if (bits_ < source_.bits() && (is_signed || bits_ < 32)) {
      return without_nan + when(is_signed, clamp) + clamp + truncation(32) + when(bits_ < 32, narrowing(32));
    }
    if (!is_signed && is_avx512_) return without_nan + truncation(bits_);
    const Cost resized_mask = when(!is_avx512_ && bits_ != source_.bits(), move_lanes(type_.lanes * 8));
    const Cost capped = without_nan + truncation(bits_) + aside(compare_floats() + resized_mask) + blend();
    if (is_signed) return capped + when(lacks_64(bits_), clamp);
    return capped + when(bits_ == 32, of(rows_.float_add) + aside(truncation(32) + of(rows_.shift)) + alu(2));
  }

  // Memory, and operations across lanes.

  Cost special() const {
    const bool is_general = !type_.is_vector() && !type_.is_float();
    switch (op_) {
      case Op::Bitcast: return when(!type_.is_vector(), of(rows_.to_gp));
      case Op::Select:
        if (type_.is_mask()) return mask_logic(3);
        return is_general ? of(rows_.gp_alu) : type_.is_vector() ? blend() : alu(2);
      case Op::Load: return is_general ? of(rows_.gp_load) : trimmed_mask() + of(rows_.load);
      case Op::Store:
        if (is_general) return of(rows_.gp_store);
        return trimmed_mask() + of(is_masked_ && !is_avx512_ ? rows_.mask_move_store : rows_.store);
      case Op::Gather: return per_lane(rows_.gather_lane);
      case Op::Scatter: return per_lane(rows_.scatter_lane);
      case Op::Call: return {20, 20};
      case Op::Broadcast: return broadcast(type_);
      case Op::Insert: return insertion();
      case Op::Extract: return extraction();
      case Op::Shuffle: return shuffle();
      case Op::Lookup: return lookup();
      case Op::Compress:
      case Op::Expand: return packing();
      case Op::RoughRsqrt: return of(rows_.convert);
      case Op::SumAbsDiff:
      case Op::MulAddPairs:
      case Op::DotBytes: return of(rows_.multiply);
      default: return type_.is_mask() ? on_masks() : of(rows_.gp_alu);
    }
  }

  /// A masked access of less than a register must switch off the lanes past its own.
  Cost trimmed_mask() const { return when(is_masked_ && type_.is_vector() && type_.bytes() < 16, aside(mask_logic())); }

  Cost broadcast(Type type) const {
    if (type.is_bool()) return of(rows_.gp_alu) + of(rows_.from_gp) + when(!is_avx512_, move_lanes(8 * type.lanes));
    if (type.is_float()) return move_lanes(type.bytes());
    return of(rows_.from_gp) + when(!is_avx512_, move_lanes(type.bytes()));
  }

  Cost insertion() const {
    if (type_.bytes() <= 16) return of(type_.is_integer() ? rows_.from_gp : rows_.shuffle);
    if (is_avx512_ && bits_ < (is_512_ ? 64 : 32)) return broadcast(type_);  // Under a mask.
    return broadcast(type_) + (bits_ >= 32 ? alu() : blend());
  }

  Cost extraction() const {
    const Cost block = when(source_.bytes() > 16, of(rows_.permute));
    return block + (type_.is_float() ? when(!is_avx512_ || source_.bytes() <= 16, of(rows_.shuffle)) : of(rows_.to_gp));
  }

  Cost shuffle() const {
    if (source_.bytes() != type_.bytes()) return move_lanes(std::max(source_.bytes(), type_.bytes()));
    if (type_.bytes() <= 16) return of(rows_.shuffle);
    if (is_avx512_ && (bits_ > 8 || target_.has(Feature::Vbmi))) return of(rows_.permute);
    if (is_avx512_) return of(rows_.permute, 2) + of(rows_.shuffle, 3) + alu(2);
    return of(rows_.permute) + of(rows_.shuffle) + when(bits_ < 32, aside(of(rows_.shuffle)));
  }

  Cost lookup() const {
    const bool has_instruction = is_avx512_ ? bits_ > 8 || target_.has(Feature::Vbmi) : bits_ >= 32;
    if (has_instruction) return when(lacks_64(bits_), alu(2) + of(rows_.shuffle)) + of(rows_.permute);
    // Each block of the table is read, and a tree of blends picks one.
    const int blocks = std::max(1, type_.bytes() / 16);
    Cost cost = when(bits_ == 16, alu(2) + of(rows_.multiply)) + alu() + of(rows_.shuffle);
    const Cost test = is_avx512_ ? of(rows_.compare_to_mask) : of(rows_.shift);
    for (int block = 1; block < blocks; ++block) cost = cost + aside(of(rows_.shuffle) + test) + blend();
    return cost;
  }

  Cost packing() const {
    if (!is_avx512_) return of(rows_.to_gp) + of(rows_.load) + of(rows_.permute, 2);
    const bool goes_through_words = bits_ < 32 && !target_.has(Feature::Vbmi2);
    return of(rows_.compress) + when(goes_through_words, move_lanes(type_.lanes * 4) + narrowing(32));
  }

  Cost on_masks() const {
    const Cost general = of(rows_.gp_alu);
    // Without AVX-512, a mask that nothing else decides has the widest lanes that fit.
    const Type lanes = ir::integer_type(std::min(64, 256 / type_.lanes)).with_lanes(type_.lanes);
    switch (op_) {
      case Op::Any: return of(rows_.to_gp) + when(!is_avx512_, general);
      case Op::MaskBits:
        if (is_avx512_) return of(rows_.to_gp) + when(type_.lanes < 8, general);
        return when(type_.lanes == 16, of(rows_.permute) + of(rows_.shuffle)) + of(rows_.to_gp);
      case Op::MaskFromBits:
        return is_avx512_ ? of(rows_.from_gp) : broadcast(lanes) + when(type_.lanes == 32, of(rows_.shuffle)) + alu(2);
      case Op::LanesBelow:
        if (type_.lanes == 64) return of(rows_.gp_alu, 3) + of(rows_.from_gp);
        return when(!is_avx512_ && type_.lanes == 32, of(rows_.gp_alu, 2)) + broadcast(lanes) +
               compare_integers(Op::SLt, lanes.bits());
      // In a vector register, the slice is moved down and then widened for its users.
      case Op::MaskSlice: return is_avx512_ ? mask_logic() : of(rows_.permute, 2);
      case Op::MaskJoin:
        return is_avx512_ ? mask_logic(type_.lanes >= 16 ? 1 : 3) : of(rows_.shuffle) + of(rows_.permute);
      default: return mask_logic();
    }
  }

  const Target& target_;
  const Timings& rows_;
  Op op_;
  Type type_;
  Type source_;
  int bits_;
  bool has_operand_;
  bool is_masked_;
  bool is_avx512_;
  bool is_512_;
};

}  // namespace

Cost Target::cost(const Operation& operation) const { return Pricer(*this, operation).price(); }

}  // namespace lanewise::jit
