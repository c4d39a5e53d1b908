#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "jit/machine/function.h"
#include "jit/x86/target.h"

namespace lanewise::jit {

using ir::Op;
using ir::Type;

/// The bytes of the smallest vector register that holds `type`. Lanes past the type's own hold any bits.
constexpr int vector_width(Type type) { return std::max(16, type.bytes()); }
/// The bytes that general instructions work on. Bits above an integer's own are any; a Bool is 0 or 1 in all 64.
constexpr int general_width(Type type) { return type.bits() == 64 ? 8 : 4; }
constexpr bool is_general(Type type) { return !type.is_vector() && !type.is_float(); }
constexpr bool fits_imm(std::int64_t value) { return value == static_cast<std::int32_t>(value); }

/// Appends machine instructions to the current block, and makes values that need none.
class Builder {
 public:
  Builder(Function& function, const Target& target);

  Function& function() const { return function_; }
  const Target& target() const { return target_; }
  bool is_avx512() const { return target_.is_avx512(); }
  void start_block(std::uint32_t block);
  void set_line(std::uint32_t line) { line_ = line; }

  /// These give the result, of which the instruction writes `bytes`.
  Value general(const Inst& inst, int bytes) { return define(inst, Bank::General, bytes); }
  Value vector(const Inst& inst, int bytes) { return define(inst, Bank::Vector, bytes); }
  Value mask(const Inst& inst) { return define(inst, Bank::Mask, 8); }
  /// Like `vector`, but reuses an equal instruction if it has just been emitted.
  Value shared_vector(const Inst& inst, int bytes);
  void emit(const Inst& inst);
  /// Emits a comparison of registers, unless the flags still hold its result.
  void set_flags(const Inst& comparison);

  Value new_value(Bank bank, int bytes, Home home = Home::Slot, std::int64_t bits = 0);
  /// The one value with that home, made at least `bytes` wide.
  Value homed(Bank bank, int bytes, Home home, std::int64_t bits);
  Value number(std::int64_t value) { return homed(Bank::General, 8, Home::Constant, value); }
  Value mask_constant(std::int64_t bits) { return homed(Bank::Mask, 8, Home::Constant, bits); }
  /// `bits` in every lane of a vector register.
  Value splat(Type type, std::int64_t bits);
  Value bytes_constant(std::span<const std::uint8_t> bytes);
  /// A constant whose lane `k` is `lane(k)`, for all the lanes of the register.
  template <class Lane>
  Value lanes_constant(int lane_bytes, int width, Lane lane) {
    std::array<std::uint8_t, 64> bytes{};
    for (int k = 0; k * lane_bytes < width; ++k) {
      const auto bits = static_cast<std::uint64_t>(lane(k));
      for (int byte = 0; byte < lane_bytes; ++byte) bytes[k * lane_bytes + byte] = bits >> 8 * byte & 0xFF;
    }
    return bytes_constant(std::span(bytes).first(width));
  }
  std::int32_t add_data(std::span<const std::uint8_t> bytes, std::size_t alignment);
  /// The offset in the data of a table in static storage, which is copied once.
  std::int32_t static_table(std::span<const std::uint8_t> table);
  /// A place on the stack for taking a vector apart.
  Address stack_buffer();

  /// The canonical value of every lane of `type`, if that is one constant.
  std::optional<std::int64_t> constant(Value value, Type type) const;
  bool is_constant(Value value, std::int64_t bits) const {
    return function_.values[value].home == Home::Constant && function_.values[value].bits == bits;
  }
  bool is_poison(Value value) const { return function_.values[value].home == Home::Poison; }
  /// Null for a phi or a value with a home. Emitting invalidates it.
  const Inst* definition(Value value) const {
    const std::uint32_t position = function_.values[value].definition;
    return position == kNone ? nullptr : &function_.insts[position];
  }
  /// The same, but null too if it lies in another block, whose operands should not be kept alive up to this one.
  const Inst* local_definition(Value value) const {
    return function_.values[value].block == block_ ? definition(value) : nullptr;
  }

 private:
  Value define(const Inst& inst, Bank bank, int bytes);
  std::size_t find_homed(Bank bank, Home home, std::int64_t bits) const;

  Function& function_;
  const Target& target_;
  std::uint32_t block_ = 0;
  std::uint32_t line_ = 0;
  std::vector<Value> homed_;  // An open-addressed set.
  std::size_t homed_count_ = 0;
  std::vector<Value> vector_constants_;
  std::vector<std::pair<const std::uint8_t*, std::int32_t>> static_tables_;
  std::int32_t stack_buffer_ = -1;
};

}  // namespace lanewise::jit
