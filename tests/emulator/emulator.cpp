#include "emulator/emulator.h"

#include <bit>
#include <vector>

#include "emulator/interpreter.h"

namespace lanewise::emulator {
namespace {

std::uint32_t enter(std::uint64_t* frame, const ir::Function* plan) noexcept { return interpret(*plan, frame); }

}  // namespace

jit::Code Emulator::stand_in(const ir::Function& plan, const jit::Code& real) {
  const std::scoped_lock lock(mutex_);
  std::vector<std::uint8_t> image;
  const auto append = [&](std::initializer_list<std::uint8_t> opcode, auto* operand) {
    image.insert(image.end(), opcode);
    for (const std::uint8_t byte : std::bit_cast<std::array<std::uint8_t, 8>>(operand)) image.push_back(byte);
  };
  append({0x48, 0xBE}, &plans_.emplace_back(plan));  // mov rsi, plan
  append({0x48, 0xB8}, &enter);                      // mov rax, enter
  image.insert(image.end(), {0xFF, 0xE0});           // jmp rax
  return jit::Code(image, real.stack_bytes());
}

}  // namespace lanewise::emulator
