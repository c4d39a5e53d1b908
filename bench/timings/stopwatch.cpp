#include "stopwatch.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <random>

namespace lanewise::bench {
namespace {

using namespace jit;

constexpr int kRounds = 1000;
constexpr int kShortRun = 20;  // Iterations. The difference between two runs leaves out the cost of starting one.
constexpr int kLongRun = 220;

struct alignas(64) Memory {
  std::array<std::uint64_t, 512> lines{};
  std::uint64_t iterations = 0;
  std::uint64_t random = 0;
  std::uint64_t floats = 0x3FF123453F812345;  // Normal and near 1, as a double and as two floats.
};

Code assemble(bool uses_avx512, const Stopwatch::Sequence& sequence, const Stopwatch::Sequence& set_up) {
  Assembler assembler(uses_avx512, true, nullptr);
  const auto field = [](std::size_t offset) { return Operand::at(Stopwatch::kMemory, static_cast<int>(offset), 8); };
  const auto vector = [&](Register reg) { return Operand::of(reg, uses_avx512 ? 64 : 32); };
  const Operand counter = Operand::of(kRsi, 8);
  for (int k = 0; k < 16; ++k) {
    assembler.emit(Opcode::Vpbroadcastq, {vector(kFirstVector + k), field(offsetof(Memory, floats))});
  }
  const Operand ones = Operand::of(Stopwatch::kOnes, 32);
  assembler.emit(Opcode::Vpcmpeqd, {ones, ones, ones});
  assembler.emit(Opcode::Vpbroadcastq, {vector(Stopwatch::kZeros), field(0)});
  assembler.emit(Opcode::Mov, {Operand::of(kRax, 8), field(offsetof(Memory, random))});
  assembler.emit(Opcode::Mov, {counter, field(offsetof(Memory, iterations))});
  if (set_up) set_up(assembler, 0);

  const Label top = assembler.new_label();
  assembler.align(64);
  assembler.bind(top);
  for (int copy = 0; copy < Stopwatch::kCopies; ++copy) sequence(assembler, copy);
  assembler.emit(Opcode::Sub, {counter, Operand::imm(1)});
  assembler.jump_if(Condition::NotEqual, top);
  assembler.emit(Opcode::Vzeroupper);
  assembler.emit(Opcode::Ret);
  return Code(assembler.finish({}));
}

/// The best times of one loop so far.
class Record {
 public:
  void improve(const Code& code, Memory& memory, std::mt19937_64& random) {
    for (auto [iterations, best] : {std::pair(kLongRun, &long_run_), std::pair(kShortRun, &short_run_)}) {
      memory.iterations = iterations;
      memory.random = random() | 1;
      const auto start = std::chrono::steady_clock::now();
      code.entry()(memory.lines.data());
      *best = std::min(*best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
  }
  double seconds() const { return long_run_ - short_run_; }

 private:
  double short_run_ = HUGE_VAL;
  double long_run_ = HUGE_VAL;
};

}  // namespace

const double* Stopwatch::add(bool uses_avx512, const Sequence& sequence, const Sequence& set_up) {
  loops_.push_back({assemble(uses_avx512, sequence, set_up)});
  return &loops_.back().cycles;
}

void Stopwatch::run() {
  const auto addition = [](Assembler& out, int) {
    out.emit(Opcode::Add, {Operand::of(kRax, 8), Operand::of(kRcx, 8)});
  };
  const Code additions = assemble(false, addition, {});
  Memory memory;
  std::mt19937_64 random;
  // Wide instructions may lower the clock for a while, so each loop has a calibration of its own, right after it.
  std::vector<Record> records(loops_.size());
  std::vector<Record> calibrations(loops_.size());
  for (int round = 0; round < kRounds; ++round) {
    for (std::size_t k = 0; k < loops_.size(); ++k) {
      records[k].improve(loops_[k].code, memory, random);
      calibrations[k].improve(additions, memory, random);
    }
  }
  for (std::size_t k = 0; k < loops_.size(); ++k) loops_[k].cycles = records[k].seconds() / calibrations[k].seconds();
}

}  // namespace lanewise::bench
