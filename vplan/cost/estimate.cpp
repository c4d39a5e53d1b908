#include "vplan/cost/estimate.h"

#include <cmath>

namespace lanewise::vplan {

using analysis::LoopId;
using ir::Op;
using ir::Type;
using Kind = Carried::Kind;

namespace {

constexpr ValueId kNone = ValueId::none;
/// Instructions that can wait for their operands at once.
constexpr float kSchedulerEntries = 64;
constexpr float kShareOfPathExposed = 0.7F;
constexpr float kSpillCycles = 0.3F;
/// A gather waits for its slowest lane, which has often missed the first cache.
constexpr float kGatherMissCycles = 20;

}  // namespace

Estimate::Estimate(const Recipes& recipes, const SourceLoop& source, const Target& target, int lanes,
                   bool uses_reciprocals)
    : recipes_(recipes),
      analyses_(*recipes.analyses),
      function_(recipes.body.function),
      source_(source),
      target_(target),
      lanes_(lanes),
      uses_reciprocals_(uses_reciprocals),
      loops_(analyses_.loops.all().size()),
      latencies_(function_.insts.size()) {
  ir::Table<ValueId, float> ready(function_.insts.size());
  for (BlockId block : analyses_.loops[Recipes::kLoop].blocks) {
    LoopCost& loop = loops_[analyses_.loops.innermost(block)];
    const float share = share_of(analyses_, block);
    for (ValueId value : function_.insts_of(block)) {
      const float before = loop.work.instructions;
      latencies_[value] = price(value, share, loop.work);
      const Op op = function_[value].op;
      if (op == Op::Require || op == Op::Leave || op == Op::AnyLane) loop.step_cycles += 0.5F * share;
      const bool is_copied = !function_[block].cold || recipes.has_inner_loops;
      if (is_copied) instructions_ += (loop.work.instructions - before) / share;
      if (function_[block].cold) continue;
      for (ValueId arg : function_.args(value)) ready[value] = std::max(ready[value], ready[arg]);
      ready[value] += latencies_[value];
      if (!recipes.has_inner_loops) longest_path_ = std::max(longest_path_, ready[value]);
    }
  }
  for (const Carried& carried : recipes.carried) price(carried, loops_[Recipes::kLoop].work);
  for (const RecordPack& pack : recipes.packs) price(pack);
  for (LoopId loop : analyses_.loops.all().ids()) measure(loop);
  count_registers();
}

float Estimate::cycles(int unroll, LoopId id) const {
  const LoopCost& loop = loops_[id];
  const auto copies = static_cast<float>(unroll);
  const float spilled =
      std::max(0.0F, registers_ * copies + invariants_ - static_cast<float>(target_.vector_registers));
  const float spilled_masks =
      target_.mask_registers == 0 ? 0 : std::max(0.0F, masks_ * copies - static_cast<float>(target_.mask_registers));
  // What an inner loop spills is read and written again in each round.
  const float share_spilled = spilled / (registers_ * copies + invariants_);
  const float moves = id == Recipes::kLoop ? 1.5F * spilled : share_spilled * loop.work.instructions * copies;
  const float spilling = kSpillCycles * (moves + 3 * spilled_masks);
  float busy = loop.work.cycles(target_) * copies + loop.step_cycles + (loop.is_divergent ? 1.5F : 0) + spilling;
  if (id == Recipes::kLoop) {
    // Steps overlap only as far as the scheduler sees, so a long path through a step slows it down.
    const float size = loop.work.instructions * copies;
    const float waiting = kShareOfPathExposed * longest_path_ * size / (size + kSchedulerEntries);
    busy = std::max(std::hypot(busy, waiting), serial_latency_ * copies);
  }
  float total = std::max(busy, loop.latency) + 0.1F * std::min(busy, loop.latency);
  for (LoopId child : analyses_.loops[id].children) {
    // The slowest lane sets the pace of a divergent loop.
    const float waiting = loops_[child].is_divergent ? 1 + 0.1F * std::log2(static_cast<float>(lanes_) * copies) : 1;
    total += loops_[child].trips * waiting * cycles(unroll, child);
    if (loops_[child].is_divergent) total += kMispredictionCycles;
  }
  return total;
}

float Estimate::price(ValueId value, float share, Work& work) {
  const ir::Inst& inst = function_[value];
  const Recipe recipe = recipes_.recipe[value];
  if (recipe == Recipe::OnDemand || recipe == Recipe::Carried || inst.op == Op::Phi) return 0;
  if (recipe == Recipe::Scalar) {
    if (inst.op != Op::Subscript) work.instructions += share * (inst.op == Op::AnyLane ? 2 : 0.3F);
    return 0;
  }
  if (recipe == Recipe::Serial || inst.op == Op::Call) return price_serial(value, share, work);
  const int lanes = lanes_of(value);
  const float pieces = pieces_at(lanes) * share;
  for (ValueId arg : function_.args(inst)) {
    const bool is_stored = recipes_.varies(arg) && recipes_.recipe[arg] != Recipe::OnDemand;
    if (is_stored && lanes_of(arg) != lanes)
      add(work, {Op::Shuffle, ir::kI32.with_lanes(lanes_at(32))}, std::abs(pieces - pieces_at(lanes_of(arg)) * share));
  }
  if (inst.op == Op::Load || inst.op == Op::Store) return price_access(value, share, work);
  if (inst.op == Op::Leave || inst.op == Op::Require || inst.op == Op::Active) {
    add(work, {Op::Or, ir::kBool.with_lanes(lanes)},
        inst.op == Op::Require && is_range_check(recipes_, value) ? share : pieces);
    return 0;
  }
  if (uses_reciprocals_ && has_steady_divisor(recipes_, value)) return price_by_reciprocal(value, pieces, work);
  if (divides_by_root(recipes_, target_, value)) {
    const Operation step{Op::Fma, inst.type.with_lanes(lanes)};
    add(work, step, 9 * pieces);
    return 6 * target_.cost(step).latency;
  }
  ir::Inst usual = inst;
  if (is_slow_conversion(recipes_, target_, value, lanes)) usual.type = ir::kI32;
  const Cost cost = cost_of(function_, usual, lanes, target_);
  work.add(inst.op, cost, pieces);
  return cost.latency;
}

float Estimate::price_by_reciprocal(ValueId division, float pieces, Work& work) const {
  const Type type = function_[division].type.with_lanes(lanes_of(division));
  const bool is_exact = (function_[division].flags & ir::kFast) == 0;
  const float products = is_exact ? 3 : 1;
  add(work, {Op::Fma, type}, products * pieces);
  if (is_exact) add(work, {Op::UMin, ir::kI32.with_lanes(lanes_at(32))}, 5 * pieces);
  return products * target_.cost({Op::Fma, type}).latency;
}

float Estimate::price_serial(ValueId value, float share, Work& work) const {
  const ir::Inst& inst = function_[value];
  const Cost cost = inst.op == Op::Require ? Cost{0.5F, 0} : cost_of(function_, inst, 1, target_);
  const float lanes = static_cast<float>(lanes_) * share;
  work.add(inst.op, cost, lanes);
  for (ValueId arg : function_.args(inst)) {
    if (!recipes_.varies(arg) || recipes_.recipe[arg] == Recipe::Serial) continue;
    add(work, {Op::Load, ir::kI64}, lanes);
    add(work, {Op::Store, ir::kI32.with_lanes(lanes_at(32))}, share * pieces_at(lanes_of(arg)));
  }
  if (!inst.type.is_void() && recipes_.is_read_in_vectors[value] != 0)
    add(work, {Op::Insert, inst.type.with_lanes(lanes_of(value))}, lanes);
  return cost.latency;
}

float Estimate::price_access(ValueId value, float share, Work& work) const {
  const ir::Inst& inst = function_[value];
  const Recipe recipe = recipes_.recipe[value];
  const Type element = recipes_.element_of(value);
  const Type type = element.with_lanes(
      recipe == Recipe::Interleaved || recipe == Recipe::Transposed ? lanes_at(element.bits()) : lanes_of(value));
  const float pieces = pieces_at(type.lanes) * share;
  const bool is_load = inst.op == Op::Load;
  Operation operation{inst.op, type, {}, recipes_.mask_of(value) != kNone};
  float moves = pieces;
  switch (recipe) {
    case Recipe::SameElement:
      operation = {inst.op, element};
      moves = share * (is_load ? 1.0F : 4.0F);
      break;
    case Recipe::Lookup: {
      const std::int64_t entries = function_[function_[inst.args[1]].args[3]].imm;
      operation = {Op::Lookup, type};
      if (entries * element.bytes() > 2 * std::int64_t{target_.vector_bytes}) moves *= 3;
      break;
    }
    case Recipe::Reversed: add(work, {Op::Shuffle, type}, pieces); break;
    case Recipe::Compacted: add(work, {Op::Compress, type}, 2 * pieces); break;
    case Recipe::Indexed:
      operation = {is_load ? Op::Gather : Op::Scatter, type,
                   ir::integer_type(recipes_.width[value]).with_lanes(type.lanes), operation.masked && !is_load};
      break;
    case Recipe::Transposed: {
      const int span = recipes_.group_of(value).span;
      operation.type = element.with_lanes(span);
      moves *= static_cast<float>(type.lanes) / static_cast<float>(span);
      add(work, {Op::Shuffle, type}, pieces * std::log2(static_cast<float>(span)) + moves - pieces);
      break;
    }
    case Recipe::Interleaved: {
      const AccessGroup& group = recipes_.group_of(value);
      const auto stride = static_cast<float>(group.stride);
      const auto members = static_cast<float>(group.members.size());
      moves *= stride / members;
      if (!recipes_.is_taken_apart(group)) break;
      add(work, {Op::Shuffle, type}, is_load ? pieces * (stride - 1) : moves * std::max(members - 1, 1.0F));
      break;
    }
    default: break;
  }
  if (!target_.supports(operation)) {
    work.serial += share * (static_cast<float>(lanes_) + 8);
    return 0;
  }
  add(work, operation, moves);
  const Cost cost = target_.cost(operation);
  return recipe == Recipe::Indexed ? cost.latency + cost.throughput + kGatherMissCycles : cost.latency;
}

void Estimate::price(const Carried& carried, Work& work) const {
  const Type element = function_[carried.phi].type.is_bool() ? ir::kI32 : function_[carried.phi].type;
  const Type type = element.with_lanes(lanes_at(element.bits()));
  const float pieces = pieces_at(type.lanes);
  const Type words = ir::kI32.with_lanes(lanes_at(32));
  if (carried.kind == Kind::Recurrence) add(work, {Op::Shuffle, type}, pieces);
  if (carried.kind == Kind::Scan) {
    add(work, {Op::Add, words}, pieces * 2 * std::log2(static_cast<float>(type.lanes)));
    add(work, {Op::Shuffle, type}, pieces * 2);
  }
  if (carried.kind == Kind::Counter)
    add(work, {Op::MaskBits, ir::kBool.with_lanes(lanes_of(carried.value))}, pieces_at(lanes_of(carried.value)));
  if (carried.kind == Kind::Selected)
    add(work, {Op::Select, words}, carried.follows_position ? pieces_at(words.lanes) : 3 * pieces);
  for (const Addend& addend : carried.addends) {
    const int lanes = addend.kind == Addend::Kind::Plain ? type.lanes : lanes_of(addend.first);
    add(work, {addend.kind == Addend::Kind::Count ? Op::MaskBits : Op::Add, words},
        pieces_at(lanes) * (addend.kind == Addend::Kind::Plain ? 1.0F : 2.0F));
  }
}

void Estimate::price(const RecordPack& pack) {
  const ir::Inst& inst = function_[pack.fields[0]];
  if (!recipes_.varies(pack.fields[0]) || pack.kind == RecordPack::Kind::Loaded) return;
  const int lanes = lanes_at(recipes_.width_of(pack));
  const float pieces = pieces_at(lanes) * static_cast<float>(pack.fields.size());
  const bool is_operation = pack.kind == RecordPack::Kind::Operation;
  const Cost cost = is_operation ? cost_of(function_, inst, lanes, target_)
                                 : target_.cost({Op::Shuffle, ir::kI32.with_lanes(lanes_at(32))});
  loops_[analyses_.loops.innermost(inst.block)].work.add(is_operation ? inst.op : Op::Shuffle, cost, pieces);
  instructions_ += pieces;
}

void Estimate::measure(LoopId id) {
  LoopCost& loop = loops_[id];
  const BlockId header = analyses_.loops[id].header;
  const auto latency = [&](ValueId value) { return latencies_[value]; };
  ir::Values chained;
  ir::Values serial;
  for (ValueId phi : phis_of(function_, header)) {
    loop.is_divergent |= function_[phi].imm == kLiveLanes;
    const Carried* carried = recipes_.carried_by(phi);
    if (carried == nullptr ? recipes_.varies(phi) : carried->kind == Kind::Reduction) chained.push_back(phi);
    if (carried != nullptr && carried->kind == Kind::Serial) serial.push_back(phi);
    if (carried != nullptr && carried->kind == Kind::Selected) loop.latency = 4;
  }
  loop.latency = std::max(loop.latency, carried_latency(analyses_, id, chained, latency));
  if (id == Recipes::kLoop)
    serial_latency_ = static_cast<float>(lanes_) * carried_latency(analyses_, id, serial, latency);

  const analysis::Analyses& source = source_.analyses;
  for (LoopId original : source.loops.all().ids()) {
    const bool is_same = source.function[source.loops[original].header].source_loop == function_[header].source_loop;
    if (id != Recipes::kLoop && is_same && source.loops.contains(source_.loop, source.loops[original].header)) {
      loop.trips = expected_trips(source, original);
    }
  }
}

/// The most registers that one copy of the body holds at once, from a walk backwards.
void Estimate::count_registers() {
  ir::SmallVector<ValueId, 64> values;
  for (BlockId block : analyses_.loops[Recipes::kLoop].blocks) {
    for (ValueId value : function_.insts_of(block)) {
      if (!function_[block].cold && recipes_.recipe[value] != Recipe::OnDemand && recipes_.varies(value))
        values.push_back(value);
    }
  }
  ir::Table<ValueId, std::uint8_t> is_live(function_.insts.size());
  std::array<float, 2> live{};
  const auto change = [&](ValueId value, float sign) {
    const bool is_mask = function_[value].type.is_bool() && target_.mask_registers > 0;
    const bool is_folded = function_[value].op == Op::Not ||
                           (function_[value].op == Op::Load && recipes_.recipe[value] == Recipe::Contiguous);
    if (!is_folded) live[is_mask ? 1 : 0] += sign * pieces_at(lanes_of(value));
  };
  for (std::size_t k = values.size(); k-- > 0;) {
    if (is_live[values[k]] != 0) change(values[k], -1);
    if (function_[values[k]].op == Op::Phi) continue;
    for (ValueId arg : function_.args(values[k])) {
      if (std::exchange(is_live[arg], 1) != 0) continue;
      if (recipes_.varies(arg) && recipes_.recipe[arg] != Recipe::OnDemand) change(arg, 1);
      if (function_[arg].op == Op::Argument && function_[arg].type.is_float()) invariants_ += 0.5F;
    }
    registers_ = std::max(registers_, live[0]);
    masks_ = std::max(masks_, live[1]);
  }
  if (recipes_.packs.empty()) return;
  for (const AccessGroup& group : recipes_.groups) {
    const ValueId first = group.members[0].access;
    if (function_[first].op == Op::Load) registers_ += static_cast<float>(group.stride) * pieces_at(lanes_of(first));
  }
}

}  // namespace lanewise::vplan
