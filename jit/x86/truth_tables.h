#pragma once

#include <array>

namespace lanewise::jit {

/// The truth tables of the operands tied, A and B of `vpternlog`.
inline constexpr std::array<int, 3> kTruthOfOperand = {0xF0, 0xCC, 0xAA};

/// The truth table of `table` applied to three others.
constexpr int compose_truth(int table, const std::array<int, 3>& inputs) {
  int result = 0;
  for (int row = 0; row < 8; ++row) {
    const int index = (inputs[0] >> row & 1) << 2 | (inputs[1] >> row & 1) << 1 | (inputs[2] >> row & 1);
    result |= (table >> index & 1) << row;
  }
  return result;
}

}  // namespace lanewise::jit
