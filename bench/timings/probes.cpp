// The instructions that stand for each row. Throughput is timed on copies that are independent, and latency on copies
// that each need the last one's result. Where no such chain exists, a second instruction closes it, and is subtracted.

#include "probes.h"

#include <array>

namespace lanewise::bench {
namespace {

using namespace jit;
using Sequence = Stopwatch::Sequence;

Operand general(Register reg, int bytes = 8) { return Operand::of(reg, bytes); }
Operand mask(int number) { return Operand::of(kFirstMask + number, 8); }
/// One of 32 cache lines, none of which is the line of zeros.
Operand line(int copy, int bytes) { return Operand::at(Stopwatch::kMemory, 64 + copy % 32 * 64, bytes); }

/// The operands of one copy of an instruction.
struct Copy {
  Assembler& out;
  int number;
  int width;
  bool is_chained;

  Operand vector(Register reg) const { return Operand::of(reg, width); }
  Operand result(int bytes = 0) const {
    return Operand::of(kFirstVector + (is_chained ? 0 : number % 12), bytes != 0 ? bytes : width);
  }
  Operand source(int bytes = 0) const {
    return Operand::of(is_chained ? kFirstVector : Stopwatch::kFloats, bytes != 0 ? bytes : width);
  }
  Operand floats() const { return vector(Stopwatch::kFloats); }
  Operand scalar(int bytes = 8) const {
    constexpr Register kFree[] = {kRax, kRcx, kRdx, kR8, kR9, kR9 + 1, kR9 + 2};
    return general(kFree[is_chained ? 0 : number % std::size(kFree)], bytes);
  }
  /// The address of a zero in each lane.
  Operand zeros_at(Operand indices) const {
    Operand address = Operand::at(Stopwatch::kMemory, 0, 0);
    address.index = indices.reg;
    address.index_bytes = indices.bytes;
    address.scale = 4;
    return address;
  }
  void emit(Opcode opcode, std::initializer_list<Operand> operands) const { out.emit(opcode, operands); }
  void emit_masked(Opcode opcode, std::initializer_list<Operand> operands) const {
    out.emit(opcode, operands, {.mask = mask(1).reg});
  }
};

using Emit = std::function<void(const Copy&)>;

Emit binary(Opcode opcode) {
  return [=](const Copy& copy) { copy.emit(opcode, {copy.result(), copy.floats(), copy.source()}); };
}

Emit on_scalars(Opcode opcode) {
  return [=](const Copy& copy) { copy.emit(opcode, {copy.scalar(), general(Stopwatch::kMemory)}); };
}

/// A chain of roots would settle on 1, which some CPUs find sooner.
Emit root(Opcode opcode) {
  return [=](const Copy& copy) {
    copy.emit(opcode, {copy.result(), copy.source()});
    if (copy.is_chained) copy.emit(Opcode::Vorps, {copy.result(), copy.result(), copy.floats()});
  };
}

void shift(const Copy& copy) { copy.emit(Opcode::Vpslld, {copy.result(), copy.source(), Operand::imm(3)}); }
void convert(const Copy& copy) { copy.emit(Opcode::Vcvtdq2ps, {copy.result(), copy.source()}); }
void blend(const Copy& copy) {
  copy.emit(Opcode::Vblendvps, {copy.result(), copy.source(), copy.floats(), copy.floats()});
}
void store_scalar(const Copy& copy) { copy.emit(Opcode::Mov, {line(copy.number / 2, 8), copy.scalar()}); }
void store(const Copy& copy) { copy.emit(Opcode::Vmovups, {line(copy.number, copy.width), copy.floats()}); }
void compress(const Copy& copy) { copy.emit_masked(Opcode::Vpcompressd, {copy.result(), copy.result()}); }

void store_masked(const Copy& copy) {
  copy.emit(Opcode::Vpmaskmovd, {line(copy.number, 32), copy.vector(Stopwatch::kOnes), copy.floats()});
}

/// Of 32 bits by 12.
void divide(const Copy& copy) {
  copy.emit(Opcode::Mov, {general(kRcx, 4), Operand::imm(4093)});
  copy.emit(copy.is_chained ? Opcode::Or : Opcode::Mov, {general(kRax, 4), Operand::imm(INT32_MAX)});
  copy.emit(Opcode::Xor, {general(kRdx, 4), general(kRdx, 4)});
  copy.emit(Opcode::Idiv, {general(kRcx)});
}

void load_scalar(const Copy& copy) {
  Operand address = copy.is_chained ? copy.zeros_at(general(kRcx)) : line(copy.number, 8);
  address.bytes = 8;
  copy.emit(Opcode::Mov, {copy.is_chained ? general(kRcx) : copy.scalar(), address});
}

void load(const Copy& copy) {
  Operand address = copy.is_chained ? copy.zeros_at(general(kRcx)) : line(copy.number, 0);
  address.bytes = copy.width;
  copy.emit(Opcode::Vmovdqu32, {copy.result(), address});
  if (copy.is_chained) copy.emit(Opcode::Vmovd, {general(kRcx, 4), copy.result(16)});
}

/// The mean of the four kinds that selection uses most.
void permute(const Copy& copy) {
  const int half = copy.width / 2;
  switch (copy.number % 4) {
    case 0: return copy.emit(Opcode::Vpermd, {copy.result(), copy.floats(), copy.source()});
    case 1: return copy.emit(Opcode::Vpermq, {copy.result(), copy.source(), Operand::imm(0xD8)});
    case 2: return copy.emit(Opcode::Vextracti128, {copy.result(16), copy.source(), Operand::imm(1)});
    default: return copy.emit(Opcode::Vpmovzxwd, {copy.result(), copy.source(half)});
  }
}

/// A chain goes there and back.
void to_general(const Copy& copy) {
  copy.emit(Opcode::Vmovd, {copy.scalar(4), copy.source(16)});
  if (copy.is_chained) copy.emit(Opcode::Vmovd, {copy.result(16), copy.scalar(4)});
}

void from_general(const Copy& copy) { copy.emit(Opcode::Vmovd, {copy.result(16), general(kRax, 4)}); }

void compare_to_mask(const Copy& copy) {
  copy.emit(Opcode::Vpcmpd, {mask(1), copy.source(), copy.floats(), Operand::imm(predicate::kLess)});
  if (copy.is_chained) copy.emit_masked(Opcode::Vpblendmd, {copy.result(), copy.floats(), copy.floats()});
}

void mask_logic(const Copy& copy) { copy.emit(Opcode::Kandw, {mask(copy.is_chained ? 1 : 3), mask(1), mask(2)}); }

/// A chain gathers zeros, which are the next indices.
void gather(const Copy& copy) {
  const auto turn = [&](int number) { return copy.vector(number % 2 == 0 ? kFirstVector : Stopwatch::kZeros); };
  const Operand result = copy.is_chained ? turn(copy.number) : copy.result();
  const Operand address = copy.zeros_at(turn(copy.is_chained ? copy.number + 1 : 1));
  copy.emit(Opcode::Vpxord, {result, result, result});
  if (copy.width == 64) {
    copy.emit(Opcode::Kxnorw, {mask(1), mask(0), mask(0)});
    return copy.emit_masked(Opcode::Vpgatherdd, {result, address});
  }
  const Operand lanes = copy.vector(kFirstVector + 12);
  copy.emit(Opcode::Vmovaps, {lanes, copy.vector(Stopwatch::kOnes)});
  copy.emit(Opcode::Vpgatherdd, {result, address, lanes});
}

void scatter(const Copy& copy) {
  const Operand zeros = copy.vector(Stopwatch::kZeros);
  copy.emit(Opcode::Kxnorw, {mask(1), mask(0), mask(0)});
  copy.emit_masked(Opcode::Vpscatterdd, {copy.zeros_at(zeros), zeros});
}

Figure reading(const double* cycles) {
  return [=] { return *cycles; };
}

Figure scaled(const Figure& figure, double factor) {
  return figure ? Figure([=] { return figure() * factor; }) : Figure();
}

Figure minus(const Figure& figure, const Figure& other) {
  return figure ? Figure([=] { return figure() - other(); }) : Figure();
}

class RowProber {
 public:
  RowProber(Stopwatch& stopwatch, bool has_avx512) : stopwatch_(stopwatch), has_avx512_(has_avx512) {}

  std::vector<RowProbe> run() {
#define LW_ROW(name) #name, &Timings::name
    const Figure one_cycle = add(LW_ROW(gp_alu), on_scalars(Opcode::Add), kOneWidth).latency;
    add(LW_ROW(gp_multiply), on_scalars(Opcode::Imul), kOneWidth);
    add(LW_ROW(gp_divide), divide, kOneWidth, one_cycle);
    add(LW_ROW(gp_load), load_scalar, kOneWidth);
    add(LW_ROW(gp_store), store_scalar, kOneWidth | kNoChain);
    const Figure alu = add(LW_ROW(alu), binary(Opcode::Vpaddd)).latency;
    add(LW_ROW(shift), shift);
    add(LW_ROW(blend), blend, kOneWidth);
    add(LW_ROW(multiply), binary(Opcode::Vpmullw));
    add(LW_ROW(multiply_32), binary(Opcode::Vpmulld));
    add(LW_ROW(multiply_64), binary(Opcode::Vpmullq), kAvx512);
    add(LW_ROW(float_add), binary(Opcode::Vaddps));
    add(LW_ROW(float_multiply), fused_multiply_add);
    add(LW_ROW(float_min), binary(Opcode::Vminps));
    add(LW_ROW(divide_32), binary(Opcode::Vdivps));
    add(LW_ROW(divide_64), binary(Opcode::Vdivpd));
    add(LW_ROW(sqrt_32), root(Opcode::Vsqrtps), 0, alu);
    add(LW_ROW(sqrt_64), root(Opcode::Vsqrtpd), 0, alu);
    add(LW_ROW(convert), convert);
    add(LW_ROW(compare_to_mask), compare_to_mask, kAvx512, alu);
    add(LW_ROW(mask_logic), mask_logic, kAvx512 | kOneWidth);
    add(LW_ROW(shuffle), binary(Opcode::Vpshufb));
    add(LW_ROW(permute), permute);
    // Only the round trip can be timed, so each way counts as half.
    const Figure crossing = scaled(add(LW_ROW(to_gp), to_general, kOneWidth).latency, 0.5);
    probes_.back().latency = crossing;
    add(LW_ROW(from_gp), from_general, kOneWidth | kNoChain).latency = crossing;
    add(LW_ROW(load), load, 0, crossing);
    add(LW_ROW(store), store, kNoChain);
    add(LW_ROW(mask_move_store), store_masked, kOneWidth | kNoChain);
    add(LW_ROW(compress), compress, kAvx512);
    per_lane(add(LW_ROW(gather_lane), gather));
    per_lane(add(LW_ROW(scatter_lane), scatter, kAvx512 | kNoChain));
#undef LW_ROW
    return std::move(probes_);
  }

 private:
  static constexpr unsigned kOneWidth = 1;
  static constexpr unsigned kNoChain = 2;
  static constexpr unsigned kAvx512 = 4;

  static void fused_multiply_add(const Copy& copy) {
    copy.emit(Opcode::Vfmadd231ps, {copy.result(), copy.floats(), copy.floats()});
  }

  static void per_lane(RowProbe& probe) {
    probe.throughput = scaled(probe.throughput, 1.0 / 8);
    probe.throughput_512 = scaled(probe.throughput_512, 1.0 / 16);
  }

  /// `closing` is the latency of whatever else is in the chain.
  RowProbe& add(std::string_view name, Timing Timings::*row, const Emit& emit, unsigned traits = 0,
                const Figure& closing = {}) {
    const bool needs_avx512 = (traits & kAvx512) != 0;
    RowProbe probe{name, row, time(emit, 32, false, needs_avx512)};
    if ((traits & kOneWidth) == 0) probe.throughput_512 = time(emit, 64, false, true);
    if ((traits & kNoChain) == 0) probe.latency = time(emit, 32, true, needs_avx512);
    if (closing) probe.latency = minus(probe.latency, closing);
    return probes_.emplace_back(probe);
  }

  Figure time(const Emit& emit, int width, bool is_chained, bool needs_avx512) {
    const auto sequence = [&](Assembler& out, int number) { emit({out, number, width, is_chained}); };
    const auto clear_index = [](Assembler& out, int) { out.emit(Opcode::Xor, {general(kRcx, 4), general(kRcx, 4)}); };
    if (!needs_avx512 || has_avx512_) return reading(stopwatch_.add(needs_avx512, sequence, clear_index));
    Stopwatch().add(true, sequence);  // Only assembled, so that any CPU notices a probe that has no encoding.
    return {};
  }

  Stopwatch& stopwatch_;
  bool has_avx512_;
  std::vector<RowProbe> probes_;
};

/// Eight independent instructions, spread over the units so that none of those is the limit.
void mixed_work(Assembler& out, int number) {
  for (int k = 0; k < 3; ++k) {
    const Copy copy{out, 3 * number + k, 32, false};
    copy.emit(Opcode::Lea, {copy.scalar(), line(0, 0)});
    copy.emit(Opcode::Vpaddd, {copy.result(), copy.floats(), copy.floats()});
    if (k < 2) copy.emit(Opcode::Mov, {copy.scalar(), line(k, 8)});
  }
}

/// Branches on each bit of a linear congruential generator's upper half, or with a multiplier of 0, on zeros.
Figure time_branches(Stopwatch& stopwatch, std::int64_t multiplier) {
  constexpr int kBitsPerNumber = Stopwatch::kCopies / 3;
  const auto set_up = [&](Assembler& out, int) { out.emit(Opcode::Mov, {general(kR8), Operand::imm(multiplier)}); };
  const auto branch = [](Assembler& out, int number) {
    if (number % kBitsPerNumber == 0) {
      out.emit(Opcode::Mov, {general(kRcx), general(kRax)});
      out.emit(Opcode::Imul, {general(kRax), general(kR8)});
    }
    const Label past = out.new_label();
    out.emit(Opcode::Add, {general(kRcx), general(kRcx)});
    out.jump_if(Condition::Below, past);
    out.emit(Opcode::Add, {general(kRdx), general(kR8)});
    out.bind(past);
  };
  return reading(stopwatch.add(false, branch, set_up));
}

/// Stores a vector in so many pieces, and loads it whole.
Figure time_forwarding(Stopwatch& stopwatch, int pieces) {
  return reading(stopwatch.add(false, [&](Assembler& out, int) {
    const int bytes = 32 / pieces;
    for (int k = 0; k < pieces; ++k) {
      out.emit(Opcode::Vmovups,
               {Operand::at(Stopwatch::kMemory, 64 + k * bytes, bytes), Operand::of(kFirstVector, bytes)});
    }
    out.emit(Opcode::Vmovups, {Operand::of(kFirstVector, 32), line(0, 32)});
  }));
}

}  // namespace

std::vector<RowProbe> probe_rows(Stopwatch& stopwatch, bool has_avx512) {
  return RowProber(stopwatch, has_avx512).run();
}

std::vector<PipelineProbe> probe_pipeline(Stopwatch& stopwatch) {
  using vplan::Pipeline;
  const double* mixed = stopwatch.add(false, mixed_work);
  const Figure unpredictable = time_branches(stopwatch, 6364136223846793005);
  const Figure half_a_miss = minus(unpredictable, time_branches(stopwatch, 0));
  return {{"issue_width", &Pipeline::issue_width, [=] { return 8 / *mixed; }},
          {"misprediction", &Pipeline::misprediction, scaled(half_a_miss, 2)},
          {"forwarding", &Pipeline::forwarding, time_forwarding(stopwatch, 1)},
          {"failed_forwarding", &Pipeline::failed_forwarding, time_forwarding(stopwatch, 2)}};
}

}  // namespace lanewise::bench
