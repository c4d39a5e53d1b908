#include "vplan/slp/price.h"

#include <bit>
#include <limits>

#include "opt/accesses.h"
#include "vplan/cost/model.h"

namespace lanewise::vplan {
namespace {

using ir::Op;
using ir::Type;
using ir::ValueId;
using Kind = Pack::Kind;

/// Builds the graph of what will be emitted, from the effects backwards, so that dead scalars cost nothing.
class PackPricer {
 public:
  PackPricer(const Packing& packing, Prices& prices)
      : packing_(packing),
        code_(*packing.code),
        function_(code_.function),
        prices_(prices),
        scalar_nodes_(code_.values.size(), kNoNode),
        pack_nodes_(packing.packs.size(), kNoNode) {}

  float run() {
    constexpr float kBranchCycles = 0.25F;
    constexpr float kShareNotOverlapped = 0.1F;
    for (ValueId value : code_.values) {
      const bool is_root = ir::has(function_[value].op, ir::kEffect) || is_carried(value);
      const Pack* pack = packing_.pack_of(value);
      if (is_root) pack != nullptr ? add_pack(static_cast<int>(pack - packing_.packs.data())) : add_scalar(value);
    }
    for (ir::BlockId block : code_.analyses.loops[code_.loop].blocks) {
      if (function_[block].terminator != ir::Terminator::Branch) continue;
      add_scalar(function_[block].condition);
      work_.stalls += share_of(block) * kBranchCycles;
    }
    // By index, since a next value may bring more phis.
    for (std::size_t k = 0; k < carried_.size(); ++k) {
      const Carried phi = carried_[k];
      const int next =
          phi.pack < 0 ? add_scalar(function_[phi.value].args[1]) : add_pack(packing_.packs[phi.pack].operands[1]);
      carried_[k].next = next;
    }
    const float busy = std::max(1.0F, work_.cycles(prices_.target));
    const float waiting = longest_cycle();
    return std::max(busy, waiting) + kShareNotOverlapped * std::min(busy, waiting);
  }

 private:
  static constexpr int kNoNode = -1;

  /// It comes after its inputs.
  struct Node {
    float latency = 0;
    ir::SmallVector<int> inputs;
  };
  struct Carried {
    int node;
    ValueId value;
    int pack;
    int next = kNoNode;
  };

  bool is_carried(ValueId value) const { return code_.analyses.evolution.carrier(value) == code_.loop; }
  float share_of(ir::BlockId block) const {
    return code_.analyses.always_runs(block, code_.loop) ? 1 : function_[block].cold ? kColdShare : kConditionalShare;
  }

  int add_node(Node node) {
    nodes_.push_back(std::move(node));
    return static_cast<int>(nodes_.size()) - 1;
  }

  /// Gives the latency.
  float add_work(const Operation& operation, ValueId beside, int count = 1) {
    if (count == 0) return 0;
    const Cost cost = prices_.cost(operation);
    work_.add(operation.op, cost, static_cast<float>(count) * share_of(function_[beside].block));
    return cost.latency;
  }

  bool is_fused(const ir::Inst& sum) const {
    const auto is_product = [&](ValueId arg) { return code_.contains(arg) && function_[arg].op == Op::FMul; };
    const bool is_fast_sum = (sum.flags & ir::kFast) != 0 && (sum.op == Op::FAdd || sum.op == Op::FSub);
    return is_fast_sum && std::ranges::any_of(function_.args(sum), is_product);
  }

  /// The work of an instruction, in so many lanes. Gives its latency.
  float add_instruction(ValueId value, int lanes) {
    const ir::Inst& inst = function_[value];
    if (inst.op == Op::Phi || inst.op == Op::Subscript) return 0;
    const Type type = (inst.op == Op::Store ? function_[inst.args[2]].type : inst.type).with_lanes(lanes);
    if (ir::is_division(inst.op)) {
      const ValueId divisor = inst.args[1];
      auto kind = code_.contains(divisor) ? Division::Divisor::Varying : Division::Divisor::Invariant;
      if (function_.constant(divisor)) kind = Division::Divisor::Constant;
      const analysis::Interval dividends = lanes == 1 ? code_.analyses.ranges[inst.args[0]] : analysis::Interval{};
      const Sequence sequence = prices_.of({inst.op, type, kind, dividends, code_.analyses.ranges[divisor]});
      work_.add(sequence.work, share_of(inst.block));
      return sequence.latency;
    }
    const Type operand = inst.arg_count > 0 ? function_[function_.args(inst)[0]].type : Type{};
    const Operation operation = operation_of(inst.op, type, operand);
    // The addend waits for the whole multiply-add, and the product's operands for no more.
    return is_fused(inst) ? prices_.cost(operation).latency / 2 : add_work(operation, value);
  }

  int add_scalar(ValueId value) {
    if (!code_.contains(value)) return kNoNode;
    int& known = scalar_nodes_[code_.position_of(value)];
    if (known != kNoNode) return known;
    const Pack* pack = packing_.pack_of(value);
    if (pack != nullptr && (pack->kind == Kind::Phi || packing_.is_extracted(value))) {
      const Type type = function_[value].type;
      const bool is_free = type.is_float() && value == pack->lanes[0];
      const float latency = add_work({Op::Extract, type, type.with_lanes(lanes_of(*pack))}, value, is_free ? 0 : 1);
      return known = add_node({latency, {add_pack(static_cast<int>(pack - packing_.packs.data()))}});
    }
    if (const Fold* fold = packing_.fold_at(value)) return known = add_fold(*fold);
    if (is_carried(value)) {
      carried_.push_back({known = add_node({}), value, -1});
      return known;
    }
    Node node{add_instruction(value, 1), {}};
    for (ValueId arg : function_.args(value)) node.inputs.push_back(add_scalar(arg));
    return known = add_node(std::move(node));
  }

  int add_fold(const Fold& fold) {
    const ir::Inst& root = function_[fold.root];
    Node across;
    int lanes = 0;
    for (int index : fold.packs) {
      const Pack& pack = packing_.packs[index];
      const Type type = root.type.with_lanes(lanes_of(pack));
      across.inputs.push_back(add_pack(index));
      const bool is_first = std::exchange(lanes, type.lanes) != type.lanes;
      const int rounds = !is_first ? 0 : fold.is_only_tested ? 1 : std::countr_zero(type.lanes);
      const int shuffles = rounds + (distinct_lanes(pack) < lanes ? 1 : 0);
      const float round =
          add_work({root.op, type}, fold.root, rounds + 1) + add_work({Op::Shuffle, type}, fold.root, shuffles);
      across.latency = std::max(across.latency, static_cast<float>(rounds + 1) * round);
    }
    int total = add_node(std::move(across));
    for (ValueId term : fold.terms)
      total = add_node({add_work({root.op, root.type}, fold.root), {total, add_scalar(term)}});
    return total;
  }

  static int lanes_of(const Pack& pack) { return static_cast<int>(pack.lanes.size()); }

  int add_pack(int index) {
    int& known = pack_nodes_[index];
    if (known != kNoNode) return known;
    const Pack& pack = packing_.packs[index];
    if (pack.kind == Kind::Phi && is_carried(pack.lanes[0])) {
      carried_.push_back({known = add_node({}), pack.lanes[0], index});
      return known;
    }
    Node node{add_work_of(pack), {}};
    for (int operand : pack.operands) node.inputs.push_back(add_pack(operand));
    if (pack.kind == Kind::Load || pack.kind == Kind::Store) {
      node.inputs.push_back(add_scalar(function_[packing_.place_of(pack)].args[1]));
    }
    if (pack.kind == Kind::BuildVector) {
      for (ValueId lane : pack.lanes) node.inputs.push_back(add_scalar(lane));
    }
    return known = add_node(std::move(node));
  }

  /// Gives its latency.
  float add_work_of(const Pack& pack) {
    const ValueId first = pack.lanes[0];
    const ir::Inst& inst = function_[first];
    const Type type = (inst.op == Op::Store ? function_[inst.args[2]].type : inst.type).with_lanes(lanes_of(pack));
    switch (pack.kind) {
      case Kind::Load:
      case Kind::Store: {
        if (pack.kind == Kind::Load && spans_stores(pack)) work_.stalls += prices_.target.pipeline.failed_forwarding;
        const int parts = std::popcount(static_cast<unsigned>(distinct_lanes(pack)));
        return add_work({inst.op, type}, first, parts) + add_work({Op::Shuffle, type}, first, parts - 1);
      }
      case Kind::Alternating: {
        const Alternation alternation = alternation_of(function_, pack);
        if (alternation.is_signed_sum()) return add_work({Op::Fma, type}, first);
        const float both =
            std::max(add_work({alternation.op, type}, first), add_work({alternation.other, type}, first));
        return both + add_work({Op::Shuffle, type}, first);
      }
      case Kind::Permuted: return add_work({Op::Shuffle, type}, first);
      case Kind::BuildVector: return add_gathering(pack, type);
      default: return add_instruction(first, lanes_of(pack));
    }
  }

  /// Invariant lanes are put in place before the loop.
  float add_gathering(const Pack& pack, Type type) {
    const auto varying =
        static_cast<int>(std::ranges::count_if(pack.lanes, [&](ValueId lane) { return code_.contains(lane); }));
    if (varying == 0) return 0;
    const ValueId last = code_.last_of(pack.lanes);
    if (!is_splat(pack.lanes)) return static_cast<float>(varying) * add_work({Op::Insert, type}, last, varying);
    return function_[last].op == Op::Load && type.bits() >= 32 ? 0 : add_work({Op::Broadcast, type}, last);
  }

  /// Whether a load may read what several recent stores wrote, and so must wait until they have retired.
  bool spans_stores(const Pack& load) const {
    const ValueId first = load.lanes[0];
    const int count = distinct_lanes(load);
    const std::int64_t stride = opt::constant_stride(code_.analyses, function_[first].args[1], code_.loop).value_or(0);
    return std::ranges::any_of(code_.accesses, [&](ValueId store) {
      if (function_[store].op != Op::Store || function_[store].array != function_[first].array) return false;
      const Pack* pack = packing_.pack_of(store);
      const std::optional<std::int64_t> offset = code_.offset_between(first, pack != nullptr ? pack->lanes[0] : store);
      if (pack != nullptr && distinct_lanes(*pack) == count)
        return offset && *offset % count != 0 && stride % count == 0;
      const bool is_written_after = offset && *offset >= 0 && *offset < count && code_.precedes(first, store);
      return !is_written_after || std::abs(stride) < count;
    });
  }

  /// Runs a few iterations with no limit on the work, and gives the time that the last one adds.
  float longest_cycle() const {
    constexpr int kIterations = 3;
    constexpr float kIndependent = -1e6;
    std::vector<float> starts(nodes_.size(), kIndependent);
    for (const Carried& phi : carried_) starts[phi.node] = 0;
    float before = 0;
    float latest = 0;
    for (int iteration = 0; iteration < kIterations; ++iteration) {
      std::vector<float> times = starts;
      for (std::size_t k = 0; k < nodes_.size(); ++k) {
        for (int input : nodes_[k].inputs) {
          if (input != kNoNode) times[k] = std::max(times[k], times[input] + nodes_[k].latency);
        }
      }
      before = std::exchange(latest, 0);
      for (const Carried& phi : carried_) {
        starts[phi.node] = phi.next == kNoNode ? 0 : std::max(0.0F, times[phi.next]);
        latest = std::max(latest, starts[phi.node]);
      }
    }
    return latest - before;
  }

  const Packing& packing_;
  const StraightCode& code_;
  const ir::Function& function_;
  Prices& prices_;
  Work work_;
  std::vector<Node> nodes_;
  std::vector<int> scalar_nodes_;  // By position.
  std::vector<int> pack_nodes_;
  std::vector<Carried> carried_;
};

}  // namespace

float price_packing(const Packing& packing, Prices& prices) {
  const auto gathers_mask = [&](const Pack& pack) {
    return pack.kind == Kind::BuildVector && packing.code->function[pack.lanes[0]].type.is_bool() &&
           !is_splat(pack.lanes);
  };
  if (std::ranges::any_of(packing.packs, gathers_mask)) return std::numeric_limits<float>::infinity();
  return PackPricer(packing, prices).run();
}

}  // namespace lanewise::vplan
