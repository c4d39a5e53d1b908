#pragma once

#include <deque>
#include <functional>

#include "jit/x86/emit/assembler.h"

namespace lanewise::bench {

/// Times short sequences of instructions in cycles, on a machine that may be busy and whose clock may vary.
///
/// Each sequence is repeated in a loop for some microseconds, and so is a chain of dependent additions, which take a
/// cycle each. All the loops take turns for many rounds, and the best time of each counts: noise only ever adds.
class Stopwatch {
 public:
  /// What a sequence finds in registers, and must leave there. Besides these, rax holds a random number, and every
  /// other vector register a float near 1, in either width. It may change rax, rcx, rdx and r8 to r11.
  static constexpr jit::Register kMemory = jit::kRdi;  // 4 KB, aligned, of which the first line holds zeros.
  static constexpr jit::Register kZeros = jit::kFirstVector + 13;
  static constexpr jit::Register kOnes = jit::kFirstVector + 14;  // In all bits.
  static constexpr jit::Register kFloats = jit::kFirstVector + 15;
  static constexpr int kCopies = 84;

  /// Emits the copy of that number, from 0 to `kCopies`.
  using Sequence = std::function<void(jit::Assembler&, int copy)>;

  /// Gives the place where `run` will leave the cycles that one copy takes.
  const double* add(bool uses_avx512, const Sequence& sequence, const Sequence& set_up = {});
  void run();

 private:
  struct Loop {
    jit::Code code;
    double cycles = 0;
  };

  std::deque<Loop> loops_;
};

}  // namespace lanewise::bench
