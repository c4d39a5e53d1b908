#include "jit/x86/emit/assembler.h"

#include <asmjit/x86.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <string>

#include "ir/verifier.h"

namespace lanewise::jit {
namespace {

namespace x86 = asmjit::x86;

struct Mnemonics {
  std::uint16_t vex;
  std::uint16_t evex;
};

constexpr Mnemonics kMnemonics[] = {
#define LW_X86(name, vex, evex, traits, lane) {x86::Inst::kId##vex, x86::Inst::kId##evex},
#include "jit/x86/opcodes.def"
#undef LW_X86
};

x86::CondCode condition_code(Condition condition) { return static_cast<x86::CondCode>(condition); }

x86::Vec vector_register(Register reg, int bytes) {
  const std::uint32_t id = reg - kFirstVector;
  if (bytes <= 16) return x86::xmm(id);
  if (bytes == 32) return x86::ymm(id);
  return x86::zmm(id);
}

asmjit::Operand register_operand(Register reg, int bytes) {
  if (reg >= kFirstMask) return x86::k(reg - kFirstMask);
  if (reg >= kFirstVector) return vector_register(reg, bytes);
  switch (bytes) {
    case 1: return x86::gpb(reg);
    case 2: return x86::gpw(reg);
    case 4: return x86::gpd(reg);
    default: return x86::gpq(reg);
  }
}

x86::Mem memory_operand(const Operand& operand, const asmjit::Label& data) {
  const auto offset = static_cast<std::int32_t>(operand.value);
  x86::Mem memory = operand.reg == Operand::kAbsent ? x86::ptr(data, offset) : x86::ptr(x86::gpq(operand.reg), offset);
  if (operand.index < kFirstVector) {
    memory.setIndex(x86::gpq(operand.index), log2_of(operand.scale));
  } else if (operand.index != Operand::kAbsent) {
    memory.setIndex(vector_register(operand.index, operand.index_bytes), log2_of(operand.scale));
  }
  memory.setSize(operand.bytes);
  if (operand.copies > 1) memory.setBroadcast(static_cast<x86::Mem::Broadcast>(log2_of(operand.copies)));
  return memory;
}

class Thrower final : public asmjit::ErrorHandler {
 public:
  void handleError(asmjit::Error error, const char* message, asmjit::BaseEmitter*) override {
    if (error == asmjit::kErrorOutOfMemory) throw std::bad_alloc();
    throw ir::VerifyError(std::string("cannot encode: ") + message);
  }
};

class Lister final : public asmjit::Logger {
 public:
  Lister(std::vector<AssemblyLine>* lines, const std::uint32_t& source_line)
      : lines_(lines), source_line_(source_line) {
    setIndentation(asmjit::FormatIndentationGroup::kCode, 2);
  }

  asmjit::Error _log(const char* text, std::size_t size) noexcept override {
    std::string line(text, size == SIZE_MAX ? std::strlen(text) : size);
    line.erase(line.find_last_not_of(" \n") + 1);
    const bool is_label = line.ends_with(':');
    if (!line.empty()) lines_->push_back({std::move(line), is_label ? 0 : source_line_});
    return asmjit::kErrorOk;
  }

  void list_data(std::span<const std::uint8_t> data) {
    constexpr std::size_t kBytesPerLine = 32;
    for (std::size_t offset = 0; offset < data.size(); offset += 4) {
      std::uint32_t word = 0;
      std::memcpy(&word, &data[offset], std::min<std::size_t>(4, data.size() - offset));
      const bool starts_line = offset % kBytesPerLine == 0;
      char text[24];
      std::snprintf(text, sizeof text, "%s0x%08x", starts_line ? "  .long " : ", ", word);
      if (starts_line) lines_->emplace_back();
      lines_->back().text += text;
    }
  }

 private:
  std::vector<AssemblyLine>* lines_;
  const std::uint32_t& source_line_;
};

}  // namespace

struct Assembler::State {
  State(std::vector<AssemblyLine>* listing, const std::uint32_t& line) : lister(listing, line) {}

  Thrower thrower;
  Lister lister;
  asmjit::CodeHolder code;
  x86::Assembler assembler;
  asmjit::Label data;
};

Assembler::Assembler(bool has_evex, bool verify, std::vector<AssemblyLine>* listing)
    : state_(std::make_unique<State>(listing, line_)), has_evex_(has_evex), verify_(verify) {
  asmjit::CodeHolder& code = state_->code;
  if (code.init(asmjit::Environment(asmjit::Arch::kX64)) != asmjit::kErrorOk) throw std::bad_alloc();
  code.setErrorHandler(&state_->thrower);
  if (listing != nullptr) code.setLogger(&state_->lister);
  code.attach(&state_->assembler);
  state_->assembler.addEncodingOptions(asmjit::EncodingOptions::kOptimizedAlign);
  if (verify) state_->assembler.addDiagnosticOptions(asmjit::DiagnosticOptions::kValidateAssembler);
  state_->data = state_->assembler.newLabel();
}

Assembler::~Assembler() = default;

void Assembler::emit(Opcode opcode, std::span<const Operand> operands, Modifiers modifiers) {
  x86::Assembler& assembler = state_->assembler;
  std::array<asmjit::Operand, 4> encoded;
  bool needs_evex = modifiers.mask != Operand::kAbsent;
  for (std::size_t k = 0; k < operands.size(); ++k) {
    const Operand& operand = operands[k];
    if (operand.kind == Operand::Kind::Register) {
      encoded[k] =
          register_operand(operand.reg, has(opcode, kNames32) ? std::max<int>(4, operand.bytes) : operand.bytes);
    } else if (operand.kind == Operand::Kind::Memory) {
      encoded[k] = memory_operand(operand, state_->data);
    } else {
      encoded[k] = asmjit::Imm(operand.value);
    }
    needs_evex |= operand.bytes == 64 || operand.copies > 1 || contains(kHighVectors, operand.reg);
  }

  const Mnemonics mnemonics = kMnemonics[static_cast<int>(opcode)];
  asmjit::InstId id = needs_evex ? mnemonics.evex : mnemonics.vex;
  if (opcode == Opcode::Set) id = x86::Inst::setccFromCond(condition_code(modifiers.condition));
  if (opcode == Opcode::Cmov) id = x86::Inst::cmovccFromCond(condition_code(modifiers.condition));
  if (opcode == Opcode::Vpdpbusd && !has_evex_) assembler.vex();
  if (modifiers.mask != Operand::kAbsent) assembler.k(x86::k(modifiers.mask - kFirstMask));
  if (modifiers.zeroes) assembler.z();

  const std::size_t start = assembler.offset();
  assembler.emitOpArray(id, encoded.data(), operands.size());
  // asmjit turns to EVEX without a word when VEX has no such form.
  constexpr std::uint8_t kEvexPrefix = 0x62;
  if (verify_ && !has_evex_ && assembler.bufferData()[start] == kEvexPrefix) {
    throw ir::VerifyError("an AVX-512 instruction in AVX2 code, with opcode " +
                          std::to_string(static_cast<int>(opcode)));
  }
}

Label Assembler::new_label() { return static_cast<Label>(state_->assembler.newLabel().id()); }

void Assembler::bind(Label label) { state_->assembler.bind(asmjit::Label(static_cast<std::uint32_t>(label))); }

void Assembler::align(int bytes) { state_->assembler.align(asmjit::AlignMode::kCode, bytes); }

void Assembler::jump(Label target) { state_->assembler.jmp(asmjit::Label(static_cast<std::uint32_t>(target))); }

void Assembler::jump_if(Condition condition, Label target) {
  state_->assembler.j(condition_code(condition), asmjit::Label(static_cast<std::uint32_t>(target)));
}

std::span<const std::uint8_t> Assembler::finish(std::span<const std::uint8_t> data) {
  x86::Assembler& assembler = state_->assembler;
  line_ = 0;
  if (!data.empty()) {
    assembler.align(asmjit::AlignMode::kData, 64);
    assembler.bind(state_->data);
    if (state_->code.logger() != nullptr) state_->lister.list_data(data);
    state_->code.resetLogger();
    assembler.embed(data.data(), data.size());
  }
  return {assembler.bufferData(), assembler.offset()};
}

}  // namespace lanewise::jit
