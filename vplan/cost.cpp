#include "vplan/cost.h"

#include <bit>
#include <cmath>

#include "vplan/copier.h"

namespace lanewise::vplan {
namespace {

using ir::Op;
using ir::Type;
using Kind = Carried::Kind;

constexpr ValueId kNone = ValueId::none;
constexpr float kColdShare = 0.01F;
constexpr float kConditionalShare = 0.6F;
/// A branch on data is mispredicted now and then.
constexpr float kBranchCycles = 2;
constexpr float kMispredictionCycles = 16;
/// Instructions that can wait for their operands at once.
constexpr float kSchedulerEntries = 64;
constexpr float kShareOfPathExposed = 0.7F;
/// Beyond this many instructions in a step, unrolling costs more compile time than it is worth.
constexpr float kLargestStep = 700;
constexpr float kSmallStep = 60;
/// For a load that must wait for stores to retire.
constexpr float kStallCycles = 30;

/// The work of one iteration, by what it keeps busy.
struct Load {
  float arithmetic = 0;
  float division = 0;
  float reads = 0;
  float writes = 0;
  float instructions = 0;
  float serial = 0;  // Cycles that nothing overlaps.

  void add(Op op, Cost cost, float count) {
    const bool divides = op == Op::FDiv || op == Op::Sqrt;
    const bool is_read = op == Op::Load || op == Op::Gather;
    (divides                                ? division
     : is_read                              ? reads
     : op == Op::Store || op == Op::Scatter ? writes
                                            : arithmetic) += cost.throughput * count;
    instructions += count * (op == Op::Gather || op == Op::Scatter ? 2 * cost.throughput : 1);
  }

  /// Different kinds of arithmetic share some of their units.
  float cycles(const Target& target) const {
    const float busiest = std::max({0.65F * arithmetic, division, reads, writes, instructions / target.issue_width});
    return busiest + 0.1F * (arithmetic + reads + writes) + 0.04F * instructions + serial;
  }
};

Operation operation_of(const ir::Function& function, const ir::Inst& inst, int lanes) {
  if (inst.op == Op::Store || inst.op == Op::AddPartial) {
    return {inst.op == Op::Store ? Op::Store : Op::FAdd, function[inst.args[2]].type.with_lanes(lanes)};
  }
  const bool has_operand = ir::is_comparison(inst.op) || ir::info(inst.op).signature == ir::Signature::Conversion;
  return {inst.op, inst.type.with_lanes(lanes), has_operand ? function[inst.args[0]].type.with_lanes(lanes) : Type{}};
}

Cost cost_of(const ir::Function& function, const ir::Inst& inst, int lanes, const Target& target) {
  const Operation operation = operation_of(function, inst, lanes);
  if (!ir::is_division(inst.op)) return target.cost(operation);
  const bool is_invariant = function[inst.args[1]].block != inst.block;
  if (lanes == 1 && !is_invariant) return target.cost(operation);
  const bool is_through_floats = lanes > 1 && inst.type == ir::kI64;
  const Cost core = is_invariant ? target.cost({is_through_floats ? Op::FMul : Op::UMulHi,
                                                is_through_floats ? ir::kF64.with_lanes(lanes) : operation.type})
                                 : target.cost({Op::FDiv, ir::kF64.with_lanes(std::min(lanes, 4))});
  const float repeats = is_invariant ? 1 : static_cast<float>(lanes) / (inst.type.bits() == 64 ? 4 : 6);
  return {core.throughput * repeats + 1.5F, core.latency + 12};
}

float share_of(const analysis::Analyses& analyses, BlockId block) {
  const LoopId loop = analyses.loops.innermost(block);
  if (analyses.always_runs(block, loop)) return 1;
  return analyses.function[block].cold ? kColdShare : kConditionalShare;
}

/// The longest way from one of `phis` round to the next iteration.
template <class Latency>
float carried_latency(const analysis::Analyses& analyses, LoopId loop, const ir::Values& phis, Latency latency) {
  if (phis.empty()) return 0;
  const ir::Function& function = analyses.function;
  const std::uint32_t first = ir::index_of(std::ranges::min(phis));
  ir::SmallVector<float, 128> depths;
  const auto depth = [&](ValueId value) {
    return ir::index_of(value) - first < depths.size() ? depths[ir::index_of(value) - first] : -1;
  };
  for (BlockId block : analyses.loops[loop].blocks) {
    if (analyses.loops.innermost(block) != loop || function[block].cold) continue;
    for (ValueId value : function.insts_of(block)) {
      float deepest = -1;
      for (ValueId arg : function.args(value)) deepest = std::max(deepest, depth(arg));
      const bool is_start = block == analyses.loops[loop].header && function[value].op == Op::Phi;
      if (ir::index_of(value) < first || (is_start ? !phis.contains(value) : deepest < 0)) continue;
      depths.resize(std::max<std::size_t>(depths.size(), ir::index_of(value) - first + 1), -1);
      depths[ir::index_of(value) - first] = is_start ? 0 : deepest + latency(value);
    }
  }
  float longest = 0;
  for (ValueId phi : phis) longest = std::max(longest, depth(function[phi].args[1]));
  return longest;
}

/// The cost of a body's recipes at one number of lanes.
class Estimate {
 public:
  Estimate(const Recipes& recipes, const SourceLoop& source, const Target& target, int lanes)
      : recipes_(recipes),
        analyses_(*recipes.analyses),
        function_(recipes.body.function),
        source_(source),
        target_(target),
        lanes_(lanes),
        loops_(analyses_.loops.all().size()),
        latencies_(function_.insts.size()) {
    ir::Table<ValueId, float> ready(function_.insts.size());
    for (BlockId block : analyses_.loops[Recipes::kLoop].blocks) {
      LoopCost& loop = loops_[analyses_.loops.innermost(block)];
      const float share = share_of(analyses_, block);
      for (ValueId value : function_.insts_of(block)) {
        const float before = loop.load.instructions;
        latencies_[value] = price(value, share, loop.load);
        const bool is_copied = !function_[block].cold || recipes.has_inner_loops;
        if (is_copied) instructions_ += (loop.load.instructions - before) / share;
        if (function_[block].cold) continue;
        for (ValueId arg : function_.args(value)) ready[value] = std::max(ready[value], ready[arg]);
        ready[value] += latencies_[value];
        if (!recipes.has_inner_loops) longest_path_ = std::max(longest_path_, ready[value]);
      }
    }
    for (const Carried& carried : recipes.carried) price(carried, loops_[Recipes::kLoop].load);
    for (const RecordPack& pack : recipes.packs) price(pack);
    for (LoopId loop : analyses_.loops.all().ids()) measure(loop);
    count_registers();
  }

  float instructions() const { return instructions_; }
  const Load& top_load() const { return loops_[Recipes::kLoop].load; }

  /// For one step.
  float cycles(int unroll, LoopId id = Recipes::kLoop) const {
    const LoopCost& loop = loops_[id];
    const auto copies = static_cast<float>(unroll);
    const float spilled =
        std::max(0.0F, registers_ * copies + invariants_ - static_cast<float>(target_.vector_registers));
    const float spilled_masks =
        target_.mask_registers == 0 ? 0 : std::max(0.0F, masks_ * copies - static_cast<float>(target_.mask_registers));
    float busy =
        loop.load.cycles(target_) * copies + (loop.is_divergent ? 2 : 0.5F) + 0.4F * (spilled + 2 * spilled_masks);
    if (id == Recipes::kLoop) {
      // Steps overlap only as far as the scheduler sees, so a long path through a step slows it down.
      const float size = loop.load.instructions * copies;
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

 private:
  struct LoopCost {
    Load load;
    float latency = 0;
    float trips = 1;
    bool is_divergent = false;
  };

  int lanes_at(int bits) const { return std::min(lanes_, target_.vector_bytes * 8 / bits); }
  int lanes_of(ValueId value) const { return lanes_at(recipes_.width[value] != 0 ? recipes_.width[value] : 32); }
  float pieces_at(int lanes) const { return static_cast<float>(lanes_) / static_cast<float>(lanes); }
  void add(Load& load, const Operation& operation, float count) const {
    load.add(operation.op, target_.cost(operation), count);
  }

  /// Adds the work of a value to `load`, and gives its latency.
  float price(ValueId value, float share, Load& load) {
    const ir::Inst& inst = function_[value];
    const Recipe recipe = recipes_.recipe[value];
    if (recipe == Recipe::OnDemand || recipe == Recipe::Carried || inst.op == Op::Phi) return 0;
    if (recipe == Recipe::Scalar) {
      if (inst.op != Op::Subscript) load.instructions += share * (inst.op == Op::AnyLane ? 2 : 0.3F);
      return 0;
    }
    if (recipe == Recipe::Serial || inst.op == Op::Call) return price_serial(value, share, load);
    const int lanes = lanes_of(value);
    const float pieces = pieces_at(lanes) * share;
    for (ValueId arg : function_.args(inst)) {
      const bool is_stored = recipes_.varies(arg) && recipes_.recipe[arg] != Recipe::OnDemand;
      if (is_stored && lanes_of(arg) != lanes)
        add(load, {Op::Shuffle, ir::kI32.with_lanes(lanes_at(32))},
            std::abs(pieces - pieces_at(lanes_of(arg)) * share));
    }
    if (inst.op == Op::Load || inst.op == Op::Store) return price_access(value, share, load);
    if (inst.op == Op::Leave || inst.op == Op::Require || inst.op == Op::Active) {
      add(load, {Op::Or, ir::kBool.with_lanes(lanes)},
          inst.op == Op::Require && is_range_check(recipes_, value) ? share : pieces);
      return 0;
    }
    const Cost cost = cost_of(function_, inst, lanes, target_);
    load.add(inst.op, cost, pieces);
    return cost.latency;
  }

  float price_serial(ValueId value, float share, Load& load) const {
    const ir::Inst& inst = function_[value];
    const Cost cost = inst.op == Op::Require ? Cost{0.5F, 0} : cost_of(function_, inst, 1, target_);
    const float lanes = static_cast<float>(lanes_) * share;
    load.add(inst.op, cost, lanes);
    for (ValueId arg : function_.args(inst)) {
      if (recipes_.varies(arg) && recipes_.recipe[arg] != Recipe::Serial) add(load, {Op::Load, ir::kI64}, lanes);
    }
    if (!inst.type.is_void() && recipes_.is_read_in_vectors[value] != 0) add(load, {Op::Store, ir::kI64}, lanes);
    return cost.latency;
  }

  float price_access(ValueId value, float share, Load& load) const {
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
      case Recipe::Lookup: operation = {Op::Lookup, type}; break;
      case Recipe::Reversed: add(load, {Op::Shuffle, type}, pieces); break;
      case Recipe::Compacted: add(load, {Op::Compress, type}, 2 * pieces); break;
      case Recipe::Indexed:
        operation = {is_load ? Op::Gather : Op::Scatter, type,
                     ir::integer_type(recipes_.width[value]).with_lanes(type.lanes), operation.masked && !is_load};
        break;
      case Recipe::Transposed: {
        const int span = recipes_.group_of(value).span;
        operation.type = element.with_lanes(span);
        moves *= static_cast<float>(type.lanes) / static_cast<float>(span);
        add(load, {Op::Shuffle, type}, pieces * std::log2(static_cast<float>(span)) + moves - pieces);
        break;
      }
      case Recipe::Interleaved: {
        const AccessGroup& group = recipes_.group_of(value);
        const auto stride = static_cast<float>(group.stride);
        const auto members = static_cast<float>(group.members.size());
        moves *= stride / members;
        if (!recipes_.is_taken_apart(group)) break;
        add(load, {Op::Shuffle, type}, is_load ? pieces * (stride - 1) : moves * std::max(members - 1, 1.0F));
        break;
      }
      default: break;
    }
    if (!target_.supports(operation)) {
      load.serial += share * (static_cast<float>(lanes_) + 8);
      return 0;
    }
    add(load, operation, moves);
    return target_.cost(operation).latency;
  }

  void price(const Carried& carried, Load& load) const {
    const Type element = function_[carried.phi].type.is_bool() ? ir::kI32 : function_[carried.phi].type;
    const Type type = element.with_lanes(lanes_at(element.bits()));
    const float pieces = pieces_at(type.lanes);
    const Type words = ir::kI32.with_lanes(lanes_at(32));
    if (carried.kind == Kind::Recurrence) add(load, {Op::Shuffle, type}, pieces);
    if (carried.kind == Kind::Scan)
      add(load, {Op::Shuffle, type}, pieces * (1.5F * std::log2(static_cast<float>(type.lanes)) + 2));
    if (carried.kind == Kind::Counter)
      add(load, {Op::MaskBits, ir::kBool.with_lanes(lanes_of(carried.value))}, pieces_at(lanes_of(carried.value)));
    if (carried.kind == Kind::Selected)
      add(load, {Op::Select, words}, carried.follows_position ? pieces_at(words.lanes) : 3 * pieces);
    for (const Addend& addend : carried.addends) {
      const int lanes = addend.kind == Addend::Kind::Plain ? type.lanes : lanes_of(addend.first);
      add(load, {addend.kind == Addend::Kind::Count ? Op::MaskBits : Op::Add, words},
          pieces_at(lanes) * (addend.kind == Addend::Kind::Plain ? 1.0F : 2.0F));
    }
  }

  void price(const RecordPack& pack) {
    const ir::Inst& inst = function_[pack.fields[0]];
    if (!recipes_.varies(pack.fields[0]) || pack.kind == RecordPack::Kind::Loaded) return;
    const int lanes = lanes_at(recipes_.width_of(pack));
    const float pieces = pieces_at(lanes) * static_cast<float>(pack.fields.size());
    const bool is_operation = pack.kind == RecordPack::Kind::Operation;
    const Cost cost = is_operation ? cost_of(function_, inst, lanes, target_)
                                   : target_.cost({Op::Shuffle, ir::kI32.with_lanes(lanes_at(32))});
    loops_[analyses_.loops.innermost(inst.block)].load.add(is_operation ? inst.op : Op::Shuffle, cost, pieces);
    instructions_ += pieces;
  }

  void measure(LoopId id) {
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
  void count_registers() {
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
      if (function_[value].op != Op::Load && function_[value].op != Op::Not)
        live[is_mask ? 1 : 0] += sign * pieces_at(lanes_of(value));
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
  }

  const Recipes& recipes_;
  const analysis::Analyses& analyses_;
  const ir::Function& function_;
  const SourceLoop& source_;
  const Target& target_;
  int lanes_;
  ir::Table<LoopId, LoopCost> loops_;
  ir::Table<ValueId, float> latencies_;
  float longest_path_ = 0;
  float serial_latency_ = 0;
  float instructions_ = 0;
  float registers_ = 1;
  float masks_ = 0;
  float invariants_ = 0;
};

/// The fewest and the most lanes worth trying: those that fill a register at the widest and the narrowest type.
std::pair<int, int> lane_range(const Recipes& recipes, const Target& target) {
  int widest = 8;
  int narrowest = 64;
  for (ValueId value : recipes.recipe.ids()) {
    const Recipe recipe = recipes.recipe[value];
    if (recipe == Recipe::OnDemand || recipe == Recipe::Serial || recipes.width[value] == 0) continue;
    const Carried* carried = recipe == Recipe::Carried ? recipes.carried_by(value) : nullptr;
    if (recipes[value].op == Op::Require || (carried != nullptr && carried->kind == Kind::Counter)) continue;
    widest = std::max<int>(widest, recipes.width[value]);
    narrowest = std::min<int>(narrowest, recipes.width[value]);
  }
  for (const RecordPack& pack : recipes.packs) widest = std::max(widest, recipes.width_of(pack));
  return {target.vector_bytes * 8 / std::max(widest, narrowest), target.vector_bytes * 8 / narrowest};
}

/// A transposed row or a permuted record must fit a vector, and adding neighbouring lanes must leave one.
int fewest_lanes(const Recipes& recipes) {
  int fewest = recipes.packs.empty() ? 2 : 4;
  for (const AccessGroup& group : recipes.groups) fewest = std::max(fewest, group.stride == 0 ? group.span : 0);
  for (const Carried& carried : recipes.carried) {
    for (const Addend& addend : carried.addends) {
      if (addend.kind != Addend::Kind::Plain && addend.kind != Addend::Kind::Count) fewest = 16;
    }
  }
  return fewest;
}

/// Stores gain most from alignment, then the widest loads.
void choose_alignment(const Recipes& recipes, const Target& target, Schedule& schedule) {
  int best = 0;
  int stores = 0;
  for (const Step& step : recipes.schedule) {
    const ValueId value = step.kind == Step::Kind::Single ? step.values[0] : kNone;
    if (value == kNone) continue;
    const bool is_record = recipes.recipe[value] == Recipe::Interleaved;
    if (!is_record && (recipes.recipe[value] != Recipe::Contiguous || recipes.is_private(value))) continue;
    const bool is_store = recipes[value].op == Op::Store;
    stores += is_store ? 1 : 0;
    const int bytes = std::min(recipes.element_of(value).bytes() * schedule.lanes, target.vector_bytes);
    const int gain = bytes + (is_store ? 1 : 0);
    if (gain <= best || bytes < 32 || !recipes.shape(recipes[value].args[1]).affine) continue;
    best = gain;
    schedule.aligned = value;
  }
  if (schedule.aligned == kNone || stores != 1 || recipes[schedule.aligned].op != Op::Store || recipes.has_leaves)
    return;
  const ValueId store = schedule.aligned;
  const bool is_whole = recipes.recipe[store] == Recipe::Contiguous && recipes.mask_of(store) == kNone &&
                        recipes.width[store] == recipes.element_of(store).bits();
  const auto is_on_itself = [](const analysis::Dependence& dependence) {
    return dependence.first == dependence.second;
  };
  schedule.streams = is_whole && best > target.vector_bytes && target.cache_bytes > 0 &&
                     std::ranges::all_of(recipes.dependences, is_on_itself);
}

}  // namespace

float expected_trips(const analysis::Analyses& analyses, LoopId loop) {
  constexpr float kOutermost = 1024;
  constexpr float kCounted = 96;
  constexpr float kOther = 16;
  const auto& trips = analyses.trip_counts[loop];
  if (trips && trips->constant && trips->exact) return static_cast<float>(*trips->constant);
  if (analyses.loops[loop].parent == LoopId::none) return kOutermost;
  if (!trips || !trips->exact) return kOther;
  // Bounds that are looked up belong to ragged rows, which are mostly short.
  const auto is_loaded = [&](const analysis::Term& term) {
    const ir::Inst& inst = analyses.function[term.factors[0]];
    return analyses.function[inst.op == Op::SExt || inst.op == Op::ZExt ? inst.args[0] : term.factors[0]].op ==
           Op::Load;
  };
  return std::ranges::any_of(trips->distance.terms, is_loaded) ? kOther : kCounted;
}

float scalar_cycles(const analysis::Analyses& analyses, LoopId loop, const Target& target) {
  const ir::Function& function = analyses.function;
  Load load;
  for (BlockId id : analyses.loops[loop].blocks) {
    if (analyses.loops.innermost(id) != loop) continue;
    const float share = share_of(analyses, id);
    for (ValueId value : function.insts_of(id)) {
      const ir::Inst& inst = function[value];
      if (inst.op != Op::Phi && inst.op != Op::Subscript) load.add(inst.op, cost_of(function, inst, 1, target), share);
    }
    const ir::Block& block = function[id];
    const auto is_usual = [&](BlockId target) {
      return analyses.loops.contains(loop, target) && !function[target].cold;
    };
    if (block.terminator != ir::Terminator::Branch) continue;
    load.serial += share * (std::ranges::all_of(block.targets, is_usual) ? kBranchCycles : 0.25F);
  }
  const auto latency = [&](ValueId value) {
    return function[value].op == Op::Subscript ? 0 : cost_of(function, function[value], 1, target).latency;
  };
  return std::max({1.0F, load.cycles(target),
                   carried_latency(analyses, loop, phis_of(function, analyses.loops[loop].header), latency)});
}

Schedule choose_schedule(const Recipes& recipes, const SourceLoop& source, const Target& target,
                         const Options& options) {
  const float trips = expected_trips(source.analyses, source.loop);
  const auto& count = source.analyses.trip_counts[source.loop];
  const bool is_constant = count && count->constant;
  int most_lanes = recipes.max_lanes;
  if (is_constant && options.force_lanes == 0) {
    most_lanes = static_cast<int>(
        std::min<std::uint64_t>(most_lanes, std::bit_ceil(static_cast<std::uint64_t>(*count->constant))));
  }
  auto [fewest, most] = lane_range(recipes, target);
  if (options.force_lanes != 0) fewest = most = std::min(most, options.force_lanes);
  fewest = std::max(std::min(fewest, most_lanes), fewest_lanes(recipes));
  most = std::min(std::max(most, fewest), most_lanes);

  const bool has_step_limit = recipes.has_limit(Limit::Kind::Distance);
  const bool has_partials = recipes.has_limit(Limit::Kind::Phase);
  const auto is_reduced = [](const Carried& carried) {
    return carried.kind == Kind::Reduction || carried.kind == Kind::Sum || carried.kind == Kind::Selected;
  };
  const float overhead = 6 + 15 * static_cast<float>(std::ranges::count_if(recipes.carried, is_reduced));
  Schedule best;
  for (int lanes = fewest; lanes <= most; lanes *= 2) {
    const Estimate estimate(recipes, source, target, lanes);
    const int most_copies = has_step_limit && !recipes.feedback ? 1 : has_partials ? 8 : 4;
    for (int unroll = 1; unroll <= most_copies; unroll *= 2) {
      const int copies = options.force_unroll == 0 ? unroll : std::min(options.force_unroll, recipes.max_lanes / lanes);
      const auto total = static_cast<float>(lanes * copies);
      if (unroll > 1 &&
          (lanes * unroll > most_lanes || estimate.instructions() * static_cast<float>(unroll) > kLargestStep))
        break;
      Schedule schedule{lanes, copies};
      if (recipes.has_inner_loops && (target.mask_registers > 0 || copies == 1) && !has_partials) {
        const bool is_cheap_to_copy = estimate.instructions() * static_cast<float>(copies) < kSmallStep;
        schedule.tail = is_cheap_to_copy && trips > 4 * total ? Schedule::Tail::WholeStep : Schedule::Tail::EveryStep;
      }
      const bool is_short = !is_constant && trips <= 2 * total && copies == 1;
      if (is_short && recipes.has_masked_tail && !has_partials && !has_step_limit)
        schedule.tail = Schedule::Tail::EveryStep;
      const float steps = std::max(1.0F, trips / total + (is_constant ? 0 : 0.25F));
      schedule.cycles = overhead + steps * estimate.cycles(copies);
      if (has_partials && lanes * copies < recipes.body.limits.back().bits)
        schedule.cycles += trips / static_cast<float>(lanes);
      if (recipes.feedback) schedule.cycles += trips * kStallCycles / total;
      // More code must be clearly quicker.
      if (best.lanes > 1 && schedule.cycles > 0.97F * best.cycles) continue;
      const Load& load = estimate.top_load();
      const bool waits_for_memory =
          2.5F * (load.reads + load.writes) > load.cycles(target) && estimate.instructions() < 60;
      const bool may_align = recipes.has_masked_tail && !recipes.has_inner_loops && !has_partials && !has_step_limit;
      if (may_align && waits_for_memory && trips >= 96) choose_alignment(recipes, target, schedule);
      schedule.streams &= source.analyses.loops[source.loop].parent == LoopId::none && !is_constant;
      best = schedule;
    }
  }
  return best;
}

}  // namespace lanewise::vplan
