#pragma once

#include "jit/machine/function.h"
#include "jit/x86/emit/assembler.h"

namespace lanewise::jit {

/// Moves values between registers and their homes, and collects the constants that this reads from memory.
class Homes {
 public:
  Homes(const Function& function, Assembler& assembler)
      : function_(function), assembler_(assembler), data_(function.data), pooled_(function.values.size()) {}

  void emit(const Move& move, bool keeps_flags);
  /// Sets every bit of `reg` to zero or to one.
  void fill(Register reg, int bytes, bool ones);
  /// The home of `value` as the memory operand of an instruction that reads `bytes` of it.
  Operand operand(Value value, int bytes, Opcode user);

  std::span<const std::uint8_t> data() const { return data_; }

 private:
  /// Where a constant is in the data: once, and repeated to fill its vector.
  struct Pooled {
    std::int32_t once = -1;
    std::int32_t repeated = -1;
  };

  void load_constant(Register reg, Value value, bool keeps_flags);
  std::int32_t pool(Value value, bool repeated);

  const Function& function_;
  Assembler& assembler_;
  std::vector<std::uint8_t> data_;
  ir::Table<Value, Pooled> pooled_;
};

}  // namespace lanewise::jit
