#include "jit/select/flow.h"

#include "ir/flow.h"

namespace lanewise::jit {
namespace {

class FlowBuilder {
 public:
  FlowBuilder(const ir::Function& function, Function& machine) : function_(function), machine_(machine) {}

  std::vector<BlockSource> run() {
    make_nodes();
    find_loops();
    list_members();
    sources_.reserve(nodes_.size());
    machine_.blocks.reserve(nodes_.size());
    for (std::uint32_t node = 0; node != kNone; node = nodes_[node].next_member) arrange(node, kNone);
    link_blocks();
    for (std::uint32_t block = 0; block < sources_.size(); ++block) guess_branch(block);
    return std::move(sources_);
  }

 private:
  struct Node {
    BlockSource source;
    std::array<std::uint32_t, 2> successors{kNone, kNone};
    ir::SmallVector<std::uint32_t, 2> predecessors;
    std::uint32_t latch = kNone;        // If it is a header.
    std::uint32_t header = kNone;       // Of the innermost loop around it, other than its own.
    std::uint32_t next_member = kNone;  // Among the nodes with the same header.
    std::uint32_t first_member = kNone;
    std::uint32_t block = kNone;
  };

  /// In topological order, with each edge's node after its source.
  void make_nodes() {
    ir::Table<ir::BlockId, std::uint32_t> arrivals(function_.blocks.size());
    arrivals[ir::BlockId::entry] = 1;
    for (const ir::BlockId block : function_.order) {
      if (arrivals[block] == 0) continue;
      for (const ir::BlockId next : ir::live_successors(function_, block)) ++arrivals[next];
    }
    ir::Table<ir::BlockId, std::uint32_t> node_of(function_.blocks.size(), kNone);
    nodes_.reserve(2 * function_.order.size());
    for (const ir::BlockId block : function_.order) {
      if (arrivals[block] == 0) continue;
      node_of[block] = static_cast<std::uint32_t>(nodes_.size());
      nodes_.push_back({{block}});
      const auto targets = ir::live_successors(function_, block);
      for (const ir::BlockId target : targets) {
        if (targets.size() == 2 && arrivals[target] > 1) nodes_.push_back({{block, true}});
      }
    }
    for (std::uint32_t node = 0; node < nodes_.size();) {
      const auto targets = ir::live_successors(function_, nodes_[node].source.block);
      std::uint32_t next = node + 1;
      for (std::size_t k = 0; k < targets.size(); ++k) {
        if (targets.size() == 2 && arrivals[targets[k]] > 1) {
          link(node, k, next);
          link(next++, 0, node_of[targets[k]]);
        } else {
          link(node, k, node_of[targets[k]]);
        }
      }
      node = next;
    }
  }

  void link(std::uint32_t from, std::size_t which, std::uint32_t to) {
    nodes_[from].successors[which] = to;
    nodes_[to].predecessors.push_back(from);
    if (to <= from) nodes_[to].latch = from;
  }

  /// Walks back from each latch, inner loops first, so that an outer loop steps over them.
  void find_loops() {
    std::vector<std::uint32_t> pending;
    for (auto header = static_cast<std::uint32_t>(nodes_.size()); header-- > 0;) {
      if (nodes_[header].latch != kNone) pending.push_back(nodes_[header].latch);
      while (!pending.empty()) {
        std::uint32_t node = pending.back();
        pending.pop_back();
        while (nodes_[node].header != kNone) node = nodes_[node].header;
        if (node == header) continue;
        nodes_[node].header = header;
        pending.insert(pending.end(), nodes_[node].predecessors.begin(), nodes_[node].predecessors.end());
      }
    }
  }

  void list_members() {
    std::uint32_t first_outermost = kNone;
    for (auto node = static_cast<std::uint32_t>(nodes_.size()); node-- > 0;) {
      const std::uint32_t header = nodes_[node].header;
      nodes_[node].next_member = std::exchange(header == kNone ? first_outermost : nodes_[header].first_member, node);
    }
  }

  void arrange(std::uint32_t node, std::uint32_t loop) {
    const auto block = static_cast<std::uint32_t>(machine_.blocks.size());
    const bool is_header = nodes_[node].latch != kNone;
    if (is_header) {
      const int depth = loop == kNone ? 1 : machine_.loops[loop].depth + 1;
      machine_.loops.push_back({.header = block, .parent = loop, .depth = depth});
      loop = static_cast<std::uint32_t>(machine_.loops.size() - 1);
    }
    nodes_[node].block = block;
    sources_.push_back(nodes_[node].source);
    machine_.blocks.push_back({.loop = loop});
    for (std::uint32_t member = nodes_[node].first_member; member != kNone; member = nodes_[member].next_member) {
      arrange(member, loop);
    }
    if (is_header) machine_.loops[loop].latch = static_cast<std::uint32_t>(machine_.blocks.size() - 1);
  }

  void link_blocks() {
    for (const Node& node : nodes_) {
      Block& block = machine_.blocks[node.block];
      for (const std::uint32_t next : node.successors) {
        if (next != kNone) block.successors.push_back(nodes_[next].block);
      }
      bool has_hot_way_in = node.predecessors.empty();
      for (const std::uint32_t previous : node.predecessors) {
        Block& from = machine_.blocks[nodes_[previous].block];
        from.edge = static_cast<std::uint32_t>(block.predecessors.size());
        block.predecessors.push_back(nodes_[previous].block);
        has_hot_way_in |= previous != node.latch && !from.cold;
      }
      const ir::Block& source =
          function_[node.source.is_edge ? nodes_[node.successors[0]].source.block : node.source.block];
      const bool is_marked = source.cold || source.terminator == ir::Terminator::Fail;
      block.cold = node.block != 0 && (is_marked || !has_hot_way_in);
    }
  }

  /// Two numbers mostly differ, unless one is zero or just a few bits (Ball and Larus, "Branch Prediction for Free").
  void guess_branch(std::uint32_t id) {
    const Block& block = machine_.blocks[id];
    const auto stays = [&](std::uint32_t next) {
      return machine_.blocks[next].loop == block.loop && !machine_.blocks[next].cold;
    };
    if (block.loop == kNone || block.successors.size() != 2 || !std::ranges::all_of(block.successors, stays)) return;
    const ir::Inst& test = function_[function_[sources_[id].block].condition];
    if (test.op != ir::Op::Eq && test.op != ir::Op::Ne) return;
    if (function_.constant(test.args[1]) == 0 || function_[test.args[0]].op == ir::Op::And) return;
    machine_.blocks[block.successors[test.op == ir::Op::Eq ? 0 : 1]].is_unlikely = true;
  }

  const ir::Function& function_;
  Function& machine_;
  std::vector<Node> nodes_;
  std::vector<BlockSource> sources_;
};

}  // namespace

std::vector<BlockSource> build_flow(const ir::Function& function, Function& machine) {
  return FlowBuilder(function, machine).run();
}

}  // namespace lanewise::jit
