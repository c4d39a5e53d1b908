#include "reference.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "emulator/interpreter.h"

namespace lanewise::jit::testing {
namespace {

bool is_nan(ir::Type type, std::int64_t bits) {
  if (type.element() == ir::kF32) return std::isnan(std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
  return type.is_float() && std::isnan(std::bit_cast<double>(bits));
}

}  // namespace

std::uint32_t interpret(const ir::Function& function, std::uint64_t* frame, Memory& memory) {
  return emulator::interpret(function, frame, [&](const std::uint8_t* address, ir::Type type, emulator::Lane value) {
    Expect* expectation = &memory.expectations.at(address - memory.bytes.data());
    const bool is_any_nan = value.is_defined && is_nan(type, value.bits);
    std::fill_n(expectation, type.lane_bytes(), value.is_defined && !is_any_nan ? Expect::Same : Expect::Anything);
    if (is_any_nan) *expectation = type.bits() == 32 ? Expect::FloatNaN : Expect::DoubleNaN;
  });
}

double mix(std::int64_t a, double x, std::int64_t b, float y, std::int64_t c) {
  if (std::bit_cast<std::uintptr_t>(__builtin_frame_address(0)) % 16 != 0) std::abort();
  const double result = static_cast<double>(a % 1000 + 3 * (b % 1000) + 7 * (c % 1000)) + x + 2 * y;
  asm volatile(
      ".irp reg, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11\n mov $-1, %%\\reg\n .endr\n"
      "vzeroall" ::
          : "rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5",
            "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");
  return result;
}

}  // namespace lanewise::jit::testing
