#pragma once

#include "jit/x86/select/builder.h"

namespace lanewise::jit {

/// A vector of Bool: a mask register with AVX-512, and otherwise a vector whose lanes are all ones or all zeros.
/// Either way, what lies past `lanes` is any bits.
struct Mask {
  Value value = Value::none;
  int lanes = 1;
  int lane_bytes = 0;  // Without AVX-512.
};

/// Lane-wise operations at one type, scalar or vector. Each is one instruction where x86 has one, and otherwise
/// is composed of the others. integers.h, scalars.h and floats.h have the sequences for each kind of type.
class Arithmetic {
 public:
  Arithmetic(Builder& builder, Type type)
      : builder_(builder), type_(type), width_(is_general(type) ? general_width(type) : vector_width(type)) {}

  Builder& builder() const { return builder_; }
  Type type() const { return type_; }
  int width() const { return width_; }
  /// The same register, seen as lanes of `element`.
  Arithmetic as(Type element) const { return {builder_, element.with_lanes(width_ / element.lane_bytes())}; }

  Value constant(std::int64_t bits) const {
    return is_general(type_) ? builder_.number(ir::canonical(type_, bits)) : builder_.splat(type_, bits);
  }
  Value real(double value) const;

  /// Any unary or binary operation of the IR whose operands and result have this type.
  Value apply(Op op, Value x, Value y = Value::none) const;
  Value apply(Op op, Value x, std::int64_t y) const { return apply(op, x, constant(y)); }
  /// ~x & y.
  Value and_not(Value x, Value y) const;
  /// x * y + z, where `first` is the 132ps form of the family that has the signs wanted.
  Value fused(Opcode first, Value x, Value y, Value z) const;
  /// A rotation, an average or saturating arithmetic, from simpler operations.
  Value composed(Op op, Value x, Value y) const;

  /// Of vectors or of scalar floats.
  Mask compare(Op op, Value x, Value y) const;
  Mask is_ordered(Value x) const { return compare_floats(predicate::kOrdered, x, x); }
  Value blend(Mask mask, Value if_true, Value if_false) const;
  /// All ones or all zeros.
  Value lanes_of(Mask mask) const;

  /// One instruction on whole vector registers.
  Value inst(Opcode opcode, Value x) const { return builder_.vector(Inst(opcode).a(x, width_), width_); }
  Value inst(Opcode opcode, Value x, Value y) const {
    return builder_.vector(Inst(opcode).a(x, width_).b(y, width_), width_);
  }
  Value inst_with_imm(Opcode opcode, Value x, std::int64_t imm) const {
    return builder_.vector(Inst(opcode).a(x, width_).with_imm(imm), width_);
  }

 protected:
  int bits() const { return type_.bits(); }
  bool lacks_64() const { return bits() == 64 && !builder_.is_avx512(); }
  Value family(Opcode first, Value x, Value y) const { return inst(for_lanes(first, type_), x, y); }

  Builder& builder_;
  Type type_;
  int width_;

 private:
  Value logic(Opcode first, Value x, Value y) const;
  Mask compare_floats(int predicate, Value x, Value y) const;
  std::optional<std::int64_t> constant_addend(Value sum) const;
  Value with_sign_flipped(Value x) const;
  Mask compare_into_vector(Op op, Value x, Value y) const;
};

/// What `value` is the complement of, in any bank, or none.
Value complemented(const Builder& builder, Value value);

}  // namespace lanewise::jit
