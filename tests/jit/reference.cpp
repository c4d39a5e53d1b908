#include "reference.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <optional>
#include <stdexcept>

#include "ir/evaluate.h"
#include "ir/frame.h"

namespace lanewise::jit::testing {
namespace {

using ir::Op;
using ir::Type;
using ir::ValueId;

/// Empty where any bits are allowed.
using Lane = std::optional<std::int64_t>;
using Lanes = std::vector<Lane>;

double real_of(Type type, std::int64_t bits) {
  return type.bits() == 32 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits)) : std::bit_cast<double>(bits);
}

std::int64_t read(Type type, const void* address) {
  std::int64_t bits = 0;
  std::memcpy(&bits, address, type.lane_bytes());
  return ir::canonical(type, bits);
}

class Interpreter {
 public:
  Interpreter(const ir::Function& function, std::uint64_t* frame, Memory& memory)
      : function_(function), frame_(frame), memory_(memory), values_(function.insts.size()) {
    for (const ValueId id : function.insts.ids()) {
      if (ir::has(function[id].op, ir::kFloating)) values_[id] = run(function[id]);
    }
  }

  std::uint32_t run() {
    for (ir::BlockId block = ir::BlockId::entry;;) {
      const ir::Block& body = function_[block];
      for (const ValueId id : function_.insts_of(block)) {
        if (function_[id].op != Op::Phi) values_[id] = run(function_[id]);
      }
      if (body.terminator == ir::Terminator::Return) return 0;
      if (body.terminator == ir::Terminator::Fail) return static_cast<std::uint32_t>(function_[body.last].imm + 1);
      const bool takes_second = body.terminator == ir::Terminator::Branch && values_[body.condition][0].value() == 0;
      const ir::BlockId next = body.targets[takes_second ? 1 : 0];
      pass_phis(block, next);
      block = next;
    }
  }

 private:
  void pass_phis(ir::BlockId from, ir::BlockId to) {
    const auto& predecessors = function_[to].predecessors;
    const auto edge = std::ranges::find(predecessors, from) - predecessors.begin();
    std::vector<std::pair<ValueId, Lanes>> inputs;
    for (const ValueId id : function_.insts_of(to)) {
      if (function_[id].op == Op::Phi) inputs.emplace_back(id, values_[function_.args(id)[edge]]);
    }
    for (auto& [phi, lanes] : inputs) values_[phi] = std::move(lanes);
  }

  const Lanes& lanes_of(const ir::Inst& inst, int k) const { return values_[function_.args(inst)[k]]; }
  Type type_of(const ir::Inst& inst, int k) const { return function_[function_.args(inst)[k]].type; }
  std::int64_t known(const ir::Inst& inst, int k, int lane = 0) const { return lanes_of(inst, k)[lane].value(); }

  Lanes run(const ir::Inst& inst) {
    if (inst.op == Op::Store || inst.op == Op::Scatter) store(inst);
    if (inst.op == Op::Result) {
      const std::int64_t bits = known(inst, 0);
      std::memcpy(&frame_[inst.imm], &bits, std::max(1, type_of(inst, 0).bytes()));
    }
    for (int k = 0; inst.op == Op::Fail && k < inst.arg_count; ++k)
      frame_[ir::frame::kFailureValues + k] = known(inst, k);
    Lanes result(inst.type.is_void() ? 0 : inst.type.lanes);
    for (std::size_t lane = 0; lane < result.size(); ++lane) {
      result[lane] = compute(inst, static_cast<int>(lane));
      if (result[lane]) result[lane] = ir::canonical(inst.type, *result[lane]);
    }
    return result;
  }

  std::uint8_t* address(const ir::Inst& inst, Type type, int lane) const {
    const std::int64_t index = type_of(inst, 1).is_vector() ? known(inst, 1, lane) : known(inst, 1) + lane;
    return std::bit_cast<std::uint8_t*>(known(inst, 0)) + index * type.lane_bytes();
  }

  void store(const ir::Inst& inst) {
    const Type type = type_of(inst, 2);
    for (int lane = 0; lane < type.lanes; ++lane) {
      if (inst.arg_count == 4 && known(inst, 3, lane) == 0) continue;
      const Lane value = lanes_of(inst, 2)[lane];
      std::uint8_t* place = address(inst, type, lane);
      Expect* expectation = &memory_.expectations.at(place - memory_.bytes.data());
      const bool is_nan = value && type.is_float() && std::isnan(real_of(type, *value));
      std::fill_n(expectation, type.lane_bytes(), value && !is_nan ? Expect::Same : Expect::Anything);
      if (is_nan) *expectation = type.bits() == 32 ? Expect::FloatNaN : Expect::DoubleNaN;
      if (value) std::memcpy(place, &*value, type.lane_bytes());
    }
  }

  /// Of the operands from `first` on, laid end to end.
  Lane joined(const ir::Inst& inst, int first, std::uint64_t lane) const {
    const std::size_t count = type_of(inst, first).lanes;
    return lanes_of(inst, first + static_cast<int>(lane / count))[lane % count];
  }

  Lane lanewise(const ir::Inst& inst, int lane) const {
    std::array<std::int64_t, 3> args{};
    for (int k = 0; k < inst.arg_count; ++k) {
      if (!lanes_of(inst, k)[lane]) return std::nullopt;
      args[k] = known(inst, k, lane);
    }
    const Type from = type_of(inst, inst.arg_count - 1);
    if (inst.op == Op::FToSInRange && !(std::abs(real_of(from, args[0])) < std::ldexp(1, inst.type.bits() - 1))) {
      return std::nullopt;
    }
    return ir::evaluate(inst.op, inst.type, from, std::span(args).first(inst.arg_count));
  }

  Lane reinterpret(const ir::Inst& inst, int lane) const {
    const int source_bytes = type_of(inst, 0).lane_bytes();
    std::uint64_t bits = 0;
    for (int k = 0; k < inst.type.lane_bytes(); ++k) {
      const int byte = lane * inst.type.lane_bytes() + k;
      bits |= (static_cast<std::uint64_t>(known(inst, 0, byte / source_bytes)) >> byte % source_bytes * 8 & 0xFF)
              << 8 * k;
    }
    return static_cast<std::int64_t>(bits);
  }

  Lane packed(const ir::Inst& inst, int lane) const {
    int rank = 0;
    for (int k = 0; k < inst.type.lanes; ++k) {
      if (known(inst, 1, k) == 0) continue;
      if (inst.op == Op::Compress && rank == lane) return lanes_of(inst, 0)[k];
      if (inst.op == Op::Expand && k == lane) return lanes_of(inst, 0)[rank];
      ++rank;
    }
    return std::nullopt;
  }

  std::int64_t sum_over_group(const ir::Inst& inst, int lane) const {
    const int last = inst.arg_count - 1;
    const int size = type_of(inst, last).lanes / inst.type.lanes;
    std::int64_t total = inst.op == Op::DotBytes ? known(inst, 0, lane) : 0;
    for (int k = lane * size; k < (lane + 1) * size; ++k) {
      const std::int64_t a = known(inst, last - 1, k);
      const std::int64_t b = known(inst, last, k);
      total +=
          inst.op == Op::SumAbsDiff ? std::abs((a & 0xFF) - (b & 0xFF)) : (inst.op == Op::DotBytes ? a & 0xFF : a) * b;
    }
    return total;
  }

  std::int64_t bits_of_mask(const ir::Inst& inst) const {
    std::uint64_t bits = 0;
    for (int k = 0; k < type_of(inst, 0).lanes; ++k) bits |= static_cast<std::uint64_t>(known(inst, 0, k)) << k;
    return static_cast<std::int64_t>(bits);
  }

  Lane compute(const ir::Inst& inst, int lane) const {
    const Type type = inst.type;
    switch (inst.op) {
      case Op::Const: return inst.imm;
      case Op::ConstVector: return read(type, &function_.data[inst.imm + lane * type.lane_bytes()]);
      case Op::Poison: return std::nullopt;
      case Op::DataAddress: return std::bit_cast<std::int64_t>(function_.data.data() + inst.imm);
      case Op::Argument: return type.is_bool() ? (frame_[inst.imm] & 0xFF) != 0 : read(type, &frame_[inst.imm]);
      case Op::Call: {
        const auto y = static_cast<float>(real_of(ir::kF32, known(inst, 4)));
        return std::bit_cast<std::int64_t>(
            mix(known(inst, 1), real_of(ir::kF64, known(inst, 2)), known(inst, 3), y, known(inst, 5)));
      }
      case Op::Select:
        return lanes_of(inst, known(inst, 0, type_of(inst, 0).is_vector() ? lane : 0) != 0 ? 1 : 2)[lane];
      case Op::Bitcast: return reinterpret(inst, lane);
      case Op::Load:
      case Op::Gather:
        if (inst.arg_count == 3 && known(inst, 2, lane) == 0) return std::nullopt;
        return read(type, address(inst, type, lane));
      case Op::Broadcast: return lanes_of(inst, 0)[0];
      case Op::Extract: return lanes_of(inst, 0)[known(inst, 1) & (type_of(inst, 0).lanes - 1)];
      case Op::Insert: return lane == inst.imm ? lanes_of(inst, 1)[0] : lanes_of(inst, 0)[lane];
      case Op::Shuffle: {
        const std::uint8_t source = function_.data[inst.imm + lane];
        return source == ir::kAnyLane ? Lane() : source == ir::kZeroLane ? Lane(0) : joined(inst, 0, source);
      }
      case Op::Lookup:
        return joined(inst, 1, known(inst, 0, lane) & (type_of(inst, 1).lanes * (inst.arg_count - 1) - 1));
      case Op::Compress:
      case Op::Expand: return packed(inst, lane);
      case Op::Any: return bits_of_mask(inst) != 0;
      case Op::MaskBits: return bits_of_mask(inst);
      case Op::MaskFromBits: return known(inst, 0) >> lane & 1;
      case Op::MaskSlice: return lanes_of(inst, 0)[inst.imm + lane];
      case Op::MaskJoin: return joined(inst, 0, lane);
      case Op::LanesBelow: return inst.imm + lane < known(inst, 0);
      case Op::SumAbsDiff:
      case Op::MulAddPairs:
      case Op::DotBytes: return sum_over_group(inst, lane);
      default: return lanewise(inst, lane);
    }
  }

  const ir::Function& function_;
  std::uint64_t* frame_;
  Memory& memory_;
  ir::Table<ValueId, Lanes> values_;
};

}  // namespace

std::uint32_t interpret(const ir::Function& function, std::uint64_t* frame, Memory& memory) {
  return Interpreter(function, frame, memory).run();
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
