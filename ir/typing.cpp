#include "ir/typing.h"

#include <bit>

#include "ir/frame.h"

namespace lanewise::ir {
namespace {

constexpr int kMaxVectorBytes = 64;

bool is_valid(Type type) {
  if (type.is_void()) return type == kVoid;
  return std::has_single_bit(type.lanes) && type.lanes <= kMaxVectorBytes && type.bytes() <= kMaxVectorBytes;
}
bool is_number(Type type) { return type.is_integer() || type.is_float(); }
bool is_number_vector(Type type) { return is_number(type) && type.is_vector(); }
bool is_scalar(Type type) { return !type.is_void() && !type.is_vector(); }
bool is_i32_or_i64(Type type) { return type.is_integer() && type.bits() >= 32; }
Type mask_for(Type type) { return type.with_element(kBool); }

class Typing {
 public:
  Typing(const Function& function, const Inst& inst) : function_(function), inst_(inst), type_(inst.type) {
    for (ValueId arg : function.args(inst)) args_.push_back(function[arg].type);
  }

  bool holds() const {
    if (!is_valid(type_) || args_.contains(kVoid)) return false;
    const bool is_bits = type_.is_integer() || type_.is_bool();
    switch (info(inst_.op).signature) {
      case Signature::Leaf: return args_.empty() && leaf();
      case Signature::IntUnary: return type_.is_integer() && takes({type_});
      case Signature::IntBinary: return type_.is_integer() && has_its_width() && takes({type_, type_});
      case Signature::BitUnary: return is_bits && takes({type_});
      case Signature::BitBinary: return is_bits && takes({type_, type_});
      case Signature::FloatUnary: return type_.is_float() && takes({type_});
      case Signature::FloatBinary: return type_.is_float() && takes({type_, type_});
      case Signature::FloatTernary: return type_.is_float() && takes({type_, type_, type_});
      case Signature::IntCompare: return arg(0).is_integer() && compares();
      case Signature::FloatCompare: return arg(0).is_float() && compares();
      case Signature::Conversion: return args_.size() == 1 && arg(0).lanes == type_.lanes && converts(arg(0), type_);
      case Signature::Special: return special();
    }
    return false;
  }

 private:
  Type arg(std::size_t k) const { return k < args_.size() ? args_[k] : kVoid; }
  bool takes(std::initializer_list<Type> types) const { return std::ranges::equal(args_, types); }
  bool compares() const { return takes({arg(0), arg(0)}) && type_ == mask_for(arg(0)); }
  bool in_data(int bytes) const { return inst_.imm >= 0 && inst_.imm + bytes <= std::ssize(function_.data); }

  bool has_its_width() const {
    if (inst_.op == Op::MulRound15) return type_.bits() == 16;
    return (inst_.op != Op::SMulLow32 && inst_.op != Op::UMulLow32) || type_.bits() == 64;
  }

  bool leaf() const {
    switch (inst_.op) {
      case Op::Const: return !type_.is_void() && inst_.imm == canonical(type_, inst_.imm);
      case Op::ConstVector: return is_number_vector(type_) && in_data(type_.bytes());
      case Op::DataAddress: return type_ == kI64 && in_data(0);
      case Op::Argument: return is_scalar(type_) && inst_.imm >= 0;
      case Op::Scratch: return type_ == kI64 && inst_.imm >= 0;
      case Op::Stopped: return type_ == kBool;
      default: return !type_.is_void();
    }
  }

  bool converts(Type from, Type to) const {
    switch (inst_.op) {
      case Op::SExt:
      case Op::ZExt: return !from.is_float() && to.is_integer() && from.bits() < to.bits();
      case Op::SToF:
      case Op::UToF: return from.is_integer() && to.is_float();
      case Op::FToS:
      case Op::FToU: return from.is_float() && to.is_integer();
      case Op::FToSInRange: return from.is_float() && is_i32_or_i64(to);
      case Op::FToSmall: return from.is_float() && to.is_integer() && !is_i32_or_i64(to);
      case Op::FromHalf: return from.scalar == Scalar::I16 && to.scalar == Scalar::F32;
      case Op::ToHalf: return from.scalar == Scalar::F32 && to.scalar == Scalar::I16;
      case Op::FConvert: return from.is_float() && to.is_float() && from != to;
      default: return from.is_integer() && to.is_integer() && from.bits() > to.bits();
    }
  }

  bool accesses(bool writes, bool is_indexed) const {
    const Type value = writes ? arg(2) : type_;
    const std::size_t unmasked = writes ? 3 : 2;
    const bool index_fits =
        is_indexed ? value.is_vector() && is_i32_or_i64(arg(1)) && arg(1).lanes == value.lanes : arg(1) == kI64;
    const bool mask_fits =
        args_.size() == unmasked || (args_.size() == unmasked + 1 && args_.back() == mask_for(value));
    const bool is_element = is_number(value) || value == kBool;
    return is_element && type_.is_void() == writes && arg(0) == kI64 && index_fits && mask_fits;
  }

  bool calls() const {
    const auto floats = std::ranges::count_if(args_, &Type::is_float);
    const auto integers = std::ssize(args_) - 1 - floats;
    return arg(0) == kI64 && !type_.is_vector() && std::ranges::all_of(args_, is_scalar) &&
           integers <= kMostIntegerArguments && floats <= kMostFloatArguments;
  }

  bool shuffles() const {
    if (!is_number(type_) || arg(0).scalar != type_.scalar || !takes({arg(0), arg(0)}) || !in_data(type_.lanes))
      return false;
    const auto exists = [&](std::uint8_t lane) { return lane < 2 * arg(0).lanes || lane >= kZeroLane; };
    return std::ranges::all_of(std::span(function_.data).subspan(inst_.imm, type_.lanes), exists);
  }

  bool looks_up() const {
    return is_number_vector(type_) && arg(0).is_integer() && arg(0).lanes == type_.lanes && arg(1).is_vector() &&
           arg(1).scalar == type_.scalar && (args_.size() == 2 || takes({arg(0), arg(1), arg(1)}));
  }

  /// The type of `element` lanes that fills as many bytes as the result.
  Type packed(Type element) const { return element.with_lanes(type_.bytes() / element.lane_bytes()); }
  bool all_are(Type type) const { return std::ranges::count(args_, type) == std::ssize(args_); }

  bool special() const {
    constexpr std::size_t kFailureValueCount = frame::kFirstFree - frame::kFailureValues;
    switch (inst_.op) {
      case Op::Result: return type_.is_void() && args_.size() == 1 && is_scalar(arg(0)) && inst_.imm >= 0;
      case Op::Fail: return type_.is_void() && args_.size() <= kFailureValueCount && all_are(kI64);
      case Op::Call: return calls();
      case Op::Phi: return !type_.is_void() && all_are(type_);
      case Op::Select: return takes({kBool, type_, type_}) || takes({mask_for(type_), type_, type_});
      case Op::Bitcast: return args_.size() == 1 && is_number(type_) && arg(0).bytes() == type_.bytes();
      case Op::Load: return accesses(false, false);
      case Op::Store: return accesses(true, false);
      case Op::Gather: return accesses(false, true);
      case Op::Scatter: return accesses(true, true);
      case Op::StoreFence: return type_.is_void() && args_.empty();
      case Op::Subscript: return type_ == kI64 && takes({kI64, kI64, kI64, kI64});
      case Op::ClearPartials: return type_.is_void() && takes({kI64});
      case Op::AddPartial: return type_.is_void() && (takes({kI64, kI64, kF32}) || takes({kI64, kI64, kF64}));
      case Op::SumPartials: return type_.is_float() && is_scalar(type_) && takes({kI64});
      case Op::Active:
      case Op::AnyLane: return type_ == kBool && takes({kBool});
      case Op::FirstLane: return is_number(type_) && takes({type_, kBool});
      case Op::Leave: return type_.is_void() && takes({kBool});
      case Op::Require:
        return type_.is_void() && arg(0) == kBool && arg(1) == kBool && args_.size() <= 2 + kFailureValueCount &&
               std::ranges::count(args_, kI64) == std::ssize(args_) - 2;
      case Op::Broadcast: return type_.is_vector() && takes({type_.element()});
      case Op::Extract: return is_number_vector(arg(0)) && type_ == arg(0).element() && takes({arg(0), kI64});
      case Op::Insert:
        return is_number_vector(type_) && takes({type_, type_.element()}) && inst_.imm >= 0 && inst_.imm < type_.lanes;
      case Op::Shuffle: return shuffles();
      case Op::Lookup: return looks_up();
      case Op::Compress:
      case Op::Expand: return is_number_vector(type_) && takes({type_, mask_for(type_)});
      case Op::RoughRsqrt: return type_.is_vector() && type_.is_float() && takes({type_});
      case Op::Any: return type_ == kBool && args_.size() == 1 && arg(0).is_mask();
      case Op::MaskBits: return type_ == kI64 && args_.size() == 1 && arg(0).is_mask();
      case Op::MaskFromBits: return type_.is_mask() && takes({kI64});
      case Op::MaskSlice:
        return type_.is_mask() && args_.size() == 1 && arg(0).is_mask() && inst_.imm >= 0 &&
               inst_.imm % type_.lanes == 0 && inst_.imm + type_.lanes <= arg(0).lanes;
      case Op::MaskJoin:
        return type_.is_mask() && arg(0).is_mask() && args_.size() == 2 && all_are(type_.with_lanes(type_.lanes / 2));
      case Op::LanesBelow: return type_.is_mask() && takes({kI64}) && inst_.imm >= 0 && inst_.imm <= kLargestLaneCount;
      case Op::SumAbsDiff: return type_.element() == kI64 && takes({packed(kI8), packed(kI8)});
      case Op::MulAddPairs: return type_.element() == kI32 && takes({packed(kI16), packed(kI16)});
      case Op::DotBytes: return type_.element() == kI32 && takes({type_, packed(kI8), packed(kI8)});
      default: return false;
    }
  }

  const Function& function_;
  const Inst& inst_;
  Type type_;
  SmallVector<Type, 8> args_;
};

}  // namespace

bool is_well_typed(const Function& function, const Inst& inst) { return Typing(function, inst).holds(); }

}  // namespace lanewise::ir
