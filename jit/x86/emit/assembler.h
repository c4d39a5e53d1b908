#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <vector>

#include "jit/compile.h"
#include "jit/x86/opcodes.h"
#include "jit/x86/registers.h"

namespace lanewise::jit {

enum class Label : std::uint32_t {};

/// A physical operand.
struct Operand {
  enum class Kind : std::uint8_t { Register, Memory, Immediate };
  static constexpr Register kAbsent = 0xFF;  // No index; as a base, the data that follow the code.

  static Operand of(Register reg, int bytes) { return {Kind::Register, static_cast<std::uint8_t>(bytes), reg}; }
  static Operand imm(std::int64_t value) { return {.kind = Kind::Immediate, .value = value}; }
  static Operand at(Register base, std::int64_t offset, int bytes) {
    return {.kind = Kind::Memory, .bytes = static_cast<std::uint8_t>(bytes), .reg = base, .value = offset};
  }
  static Operand in_data(std::int64_t offset, int bytes) { return at(kAbsent, offset, bytes); }

  Kind kind = Kind::Register;
  std::uint8_t bytes = 0;
  Register reg = kAbsent;
  Register index = kAbsent;
  std::uint8_t index_bytes = 8;
  std::uint8_t scale = 1;
  std::uint8_t copies = 1;  // More for an embedded broadcast.
  std::int64_t value = 0;   // The immediate or the offset.
};

struct Modifiers {
  Condition condition = Condition::Equal;
  Register mask = Operand::kAbsent;
  bool zeroes = false;
};

/// Encodes instructions. The only part of lanewise that knows asmjit. Throws `ir::VerifyError` for what has no
/// encoding.
class Assembler {
 public:
  /// If there is a `listing`, each label and instruction is added to it.
  Assembler(bool has_evex, bool verify, std::vector<AssemblyLine>* listing);
  ~Assembler();

  void set_line(std::uint32_t line) { line_ = line; }
  void emit(Opcode opcode, std::span<const Operand> operands, Modifiers modifiers);
  void emit(Opcode opcode, std::initializer_list<Operand> operands = {}) { emit(opcode, operands, {}); }

  Label new_label();
  void bind(Label label);
  void align(int bytes);
  void jump(Label target);
  void jump_if(Condition condition, Label target);

  /// Appends the data, and gives the whole image, which lives as long as the assembler.
  std::span<const std::uint8_t> finish(std::span<const std::uint8_t> data);

 private:
  struct State;
  std::unique_ptr<State> state_;
  bool has_evex_;
  bool verify_;
  std::uint32_t line_ = 0;
};

}  // namespace lanewise::jit
