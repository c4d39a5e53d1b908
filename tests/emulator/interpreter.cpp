#include "emulator/interpreter.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <cstring>
#include <map>
#include <random>
#include <stdexcept>

#include "emulator/native_call.h"
#include "ir/evaluate.h"
#include "ir/frame.h"

namespace lanewise::emulator {
namespace {

using ir::Op;
using ir::Type;
using ir::ValueId;

double real_of(Type type, std::int64_t bits) {
  return type.bits() == 32 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits)) : std::bit_cast<double>(bits);
}

std::int64_t bits_of(Type type, double real) {
  return type.bits() == 32 ? std::bit_cast<std::uint32_t>(static_cast<float>(real)) : std::bit_cast<std::int64_t>(real);
}

std::int64_t read(Type type, const void* address) {
  std::int64_t bits = 0;
  std::memcpy(&bits, address, type.lane_bytes());
  return bits;
}

struct alignas(64) CacheLine {
  std::array<std::int64_t, 8> words;
};

class Interpreter {
 public:
  Interpreter(const ir::Function& function, std::uint64_t* frame, const StoreObserver& observer)
      : function_(function), frame_(frame), observer_(observer), first_lane_(function.insts.size()) {
    std::size_t count = 0;
    for (const ValueId id : function.insts.ids())
      first_lane_[id] = std::exchange(count, count + function[id].type.lanes);
    lanes_.resize(count);
    for (const ValueId id : function.insts.ids()) {
      if (ir::has(function[id].op, ir::kFloating)) run(id);
    }
  }

  std::uint32_t run() {
    for (ir::BlockId block = ir::BlockId::entry;;) {
      const ir::Block& body = function_[block];
      for (const ValueId id : function_.insts_of(block)) {
        if (function_[id].op != Op::Phi) run(id);
      }
      if (body.terminator == ir::Terminator::Return) return 0;
      if (body.terminator == ir::Terminator::Fail) return static_cast<std::uint32_t>(function_[body.last].imm + 1);
      const bool takes_second = body.terminator == ir::Terminator::Branch && lanes_of(body.condition)[0].bits == 0;
      const ir::BlockId next = body.targets[takes_second ? 1 : 0];
      pass_phis(block, next);
      block = next;
    }
  }

 private:
  std::span<Lane> lanes_of(ValueId id) { return {&lanes_[first_lane_[id]], function_[id].type.lanes}; }
  Lane operand(const ir::Inst& inst, int k, std::uint64_t lane = 0) const {
    return lanes_[first_lane_[function_.args(inst)[k]] + lane];
  }
  std::int64_t bits(const ir::Inst& inst, int k, int lane = 0) const { return operand(inst, k, lane).bits; }
  Type type_of(const ir::Inst& inst, int k) const { return function_[function_.args(inst)[k]].type; }

  /// All ones is a NaN, and the extremes win a minimum or a maximum.
  Lane junk(Type type) {
    const auto noise =
        static_cast<std::int64_t>(std::uint64_t{random_()} << 33 ^ std::uint64_t{random_()} << 2 ^ random_());
    const std::int64_t choices[] = {noise, noise, noise, 0, -1, ir::signed_min(type), ir::signed_max(type)};
    return {choices[random_() % std::size(choices)], false};
  }

  /// All the inputs are read before any phi is written.
  void pass_phis(ir::BlockId from, ir::BlockId to) {
    const auto& predecessors = function_[to].predecessors;
    const auto edge = std::ranges::find(predecessors, from) - predecessors.begin();
    const ir::Values phis = ir::phis_of(function_, to);
    phi_inputs_.clear();
    for (const ValueId phi : phis) {
      const std::span<Lane> input = lanes_of(function_.args(phi)[edge]);
      phi_inputs_.insert(phi_inputs_.end(), input.begin(), input.end());
    }
    auto next = phi_inputs_.begin();
    for (const ValueId phi : phis) {
      for (Lane& lane : lanes_of(phi)) lane = *next++;
    }
  }

  void run(ValueId id) {
    const ir::Inst& inst = function_[id];
    if (inst.type.is_void()) return perform(inst);
    const std::span<Lane> result = lanes_of(id);
    for (int lane = 0; lane < inst.type.lanes; ++lane) {
      const Lane value = compute(inst, lane);
      result[lane] = {ir::canonical(inst.type, value.bits), value.is_defined};
    }
  }

  void perform(const ir::Inst& inst) {
    switch (inst.op) {
      case Op::Store:
      case Op::Scatter: return store(inst);
      case Op::StoreFence: return;
      case Op::Call: call(inst); return;
      case Op::Result: {
        const std::int64_t result = bits(inst, 0);
        std::memcpy(&frame_[inst.imm], &result, std::max(1, type_of(inst, 0).bytes()));
        return;
      }
      case Op::Fail:
        for (int k = 0; k < inst.arg_count; ++k) frame_[ir::frame::kFailureValues + k] = bits(inst, k);
        return;
      default: throw std::logic_error("a plan holds an effect that should have been lowered");
    }
  }

  std::uint8_t* address(const ir::Inst& inst, Type type, int lane) const {
    const std::uint64_t index = type_of(inst, 1).is_vector() ? bits(inst, 1, lane) : bits(inst, 1) + lane;
    return std::bit_cast<std::uint8_t*>(bits(inst, 0) + index * type.lane_bytes());
  }

  void store(const ir::Inst& inst) const {
    const Type type = type_of(inst, 2);
    if ((inst.flags & ir::kStreaming) != 0 &&
        std::bit_cast<std::uintptr_t>(address(inst, type, 0)) % type.bytes() != 0) {
      throw std::logic_error("a streaming store is not aligned");
    }
    for (int lane = 0; lane < type.lanes; ++lane) {
      if (inst.arg_count == 4 && bits(inst, 3, lane) == 0) continue;
      const Lane value = operand(inst, 2, lane);
      std::uint8_t* place = address(inst, type, lane);
      if (observer_) observer_(place, type, value);
      std::memcpy(place, &value.bits, type.lane_bytes());
    }
  }

  std::int64_t call(const ir::Inst& inst) const {
    CallRegisters registers;
    int integers = 0;
    int floats = 0;
    for (int k = 1; k < inst.arg_count; ++k) {
      (type_of(inst, k).is_float() ? registers.floats.at(floats++) : registers.integers.at(integers++)) = bits(inst, k);
    }
    call_natively(bits(inst, 0), registers, frame_);
    return inst.type.is_float() ? registers.floats[0] : registers.integers[0];
  }

  std::int64_t scratch(const ir::Inst& inst) {
    std::vector<CacheLine>& lines = scratch_[&inst];
    if (lines.empty()) {
      lines.resize(inst.imm / sizeof(CacheLine) + 1);
      for (CacheLine& line : lines) std::ranges::generate(line.words, [&] { return junk(ir::kI64).bits; });
    }
    return std::bit_cast<std::int64_t>(lines.data());
  }

  /// Of the operands from `first` on, laid end to end.
  Lane joined(const ir::Inst& inst, int first, std::uint64_t lane) const {
    const std::size_t count = type_of(inst, first).lanes;
    return operand(inst, first + static_cast<int>(lane / count), lane % count);
  }

  Lane lanewise(const ir::Inst& inst, int lane) const {
    std::array<std::int64_t, 3> args{};
    bool is_defined = true;
    for (int k = 0; k < inst.arg_count; ++k) {
      const Lane arg = operand(inst, k, lane);
      args[k] = arg.bits;
      is_defined &= arg.is_defined;
    }
    const Type from = type_of(inst, inst.arg_count - 1);
    return {ir::evaluate(inst.op, inst.type, from, std::span(args).first(inst.arg_count)), is_defined};
  }

  Lane truncate_in_range(const ir::Inst& inst, int lane) {
    const double real = real_of(type_of(inst, 0), bits(inst, 0, lane));
    const double range = std::ldexp(1, inst.type.bits() - 1);
    const bool fits = inst.op == Op::FToSmall ? std::isnan(real) || (std::trunc(real) >= -range && real < 2 * range)
                                              : std::trunc(real) >= -range && real < range;
    return fits ? lanewise(inst, lane) : junk(inst.type);
  }

  /// Errs by nearly as much as it may, up or down by the operand's lowest bit.
  Lane rough_rsqrt(const ir::Inst& inst, int lane) {
    const bool is_single = inst.type.bits() == 32;
    const std::int64_t operand_bits = bits(inst, 0, lane);
    const double x = real_of(inst.type, operand_bits);
    if (x < 0 || !(is_single ? std::isnormal(static_cast<float>(x)) : std::isnormal(x))) return junk(inst.type);
    const double error = (is_single ? 0x1p-11 : 0x1p-14) * ((operand_bits & 1) != 0 ? 0.99 : -0.99);
    return {bits_of(inst.type, (1 + error) / std::sqrt(x)), false};
  }

  Lane reinterpret(const ir::Inst& inst, int lane) const {
    const int source_bytes = type_of(inst, 0).lane_bytes();
    if (source_bytes == inst.type.lane_bytes()) return operand(inst, 0, lane);
    Lane result;
    for (int k = 0; k < inst.type.lane_bytes(); ++k) {
      const int byte = lane * inst.type.lane_bytes() + k;
      const Lane source = operand(inst, 0, byte / source_bytes);
      result.bits |= (source.bits >> byte % source_bytes * 8 & 0xFF) << 8 * k;
      result.is_defined &= source.is_defined;
    }
    return result;
  }

  Lane packed(const ir::Inst& inst, int lane) {
    int rank = 0;
    for (int k = 0; k < inst.type.lanes; ++k) {
      if (bits(inst, 1, k) == 0) continue;
      if (inst.op == Op::Compress && rank == lane) return operand(inst, 0, k);
      if (inst.op == Op::Expand && k == lane) return operand(inst, 0, rank);
      ++rank;
    }
    return junk(inst.type);
  }

  std::int64_t sum_over_group(const ir::Inst& inst, int lane) const {
    const int last = inst.arg_count - 1;
    const int size = type_of(inst, last).lanes / inst.type.lanes;
    std::int64_t total = inst.op == Op::DotBytes ? bits(inst, 0, lane) : 0;
    for (int k = lane * size; k < (lane + 1) * size; ++k) {
      const std::int64_t a = bits(inst, last - 1, k);
      const std::int64_t b = bits(inst, last, k);
      total +=
          inst.op == Op::SumAbsDiff ? std::abs((a & 0xFF) - (b & 0xFF)) : (inst.op == Op::DotBytes ? a & 0xFF : a) * b;
    }
    return total;
  }

  std::int64_t bits_of_mask(const ir::Inst& inst) const {
    std::uint64_t mask = 0;
    for (int k = 0; k < type_of(inst, 0).lanes; ++k) mask |= static_cast<std::uint64_t>(bits(inst, 0, k)) << k;
    return static_cast<std::int64_t>(mask);
  }

  Lane lanes_below(const ir::Inst& inst, int lane) {
    const std::int64_t limit = bits(inst, 0);
    return limit < 0 || limit > ir::kLargestLaneCount ? junk(inst.type) : Lane{inst.imm + lane < limit};
  }

  Lane compute(const ir::Inst& inst, int lane) {
    const Type type = inst.type;
    switch (inst.op) {
      case Op::Const: return {inst.imm};
      case Op::ConstVector: return {read(type, &function_.data[inst.imm + lane * type.lane_bytes()])};
      case Op::Poison: return junk(type);
      case Op::DataAddress: return {std::bit_cast<std::int64_t>(function_.data.data() + inst.imm)};
      case Op::Argument: return {type.is_bool() ? (frame_[inst.imm] & 0xFF) != 0 : read(type, &frame_[inst.imm])};
      case Op::Scratch: return {scratch(inst)};
      case Op::Stopped: return {*std::bit_cast<const std::atomic<std::int32_t>*>(frame_[ir::frame::kStopFlag]) > 0};
      case Op::Call: return {call(inst)};
      case Op::Select: return operand(inst, bits(inst, 0, type_of(inst, 0).is_vector() ? lane : 0) != 0 ? 1 : 2, lane);
      case Op::FToSmall:
      case Op::FToSInRange: return truncate_in_range(inst, lane);
      case Op::Bitcast: return reinterpret(inst, lane);
      case Op::Load:
      case Op::Gather:
        if (inst.arg_count == 3 && bits(inst, 2, lane) == 0) return junk(type);
        return {read(type, address(inst, type, lane))};
      case Op::Broadcast: return operand(inst, 0);
      case Op::Extract: return operand(inst, 0, bits(inst, 1) & (type_of(inst, 0).lanes - 1));
      case Op::Insert: return lane == inst.imm ? operand(inst, 1) : operand(inst, 0, lane);
      case Op::Shuffle: {
        const std::uint8_t source = function_.data[inst.imm + lane];
        return source == ir::kAnyLane ? junk(type) : source == ir::kZeroLane ? Lane{0} : joined(inst, 0, source);
      }
      case Op::Lookup:
        return joined(inst, 1, bits(inst, 0, lane) & (type_of(inst, 1).lanes * (inst.arg_count - 1) - 1));
      case Op::Compress:
      case Op::Expand: return packed(inst, lane);
      case Op::RoughRsqrt: return rough_rsqrt(inst, lane);
      case Op::Any: return {bits_of_mask(inst) != 0};
      case Op::MaskBits: return {bits_of_mask(inst)};
      case Op::MaskFromBits: return {bits(inst, 0) >> lane & 1};
      case Op::MaskSlice: return operand(inst, 0, inst.imm + lane);
      case Op::MaskJoin: return joined(inst, 0, lane);
      case Op::LanesBelow: return lanes_below(inst, lane);
      case Op::SumAbsDiff:
      case Op::MulAddPairs:
      case Op::DotBytes: return {sum_over_group(inst, lane)};
      default: return lanewise(inst, lane);
    }
  }

  const ir::Function& function_;
  std::uint64_t* frame_;
  const StoreObserver& observer_;
  ir::Table<ValueId, std::size_t> first_lane_;  // In `lanes_`.
  std::vector<Lane> lanes_;
  std::vector<Lane> phi_inputs_;
  std::map<const ir::Inst*, std::vector<CacheLine>> scratch_;
  std::minstd_rand random_;
};

}  // namespace

std::uint32_t interpret(const ir::Function& function, std::uint64_t* frame, const StoreObserver& observer) {
  return Interpreter(function, frame, observer).run();
}

}  // namespace lanewise::emulator
