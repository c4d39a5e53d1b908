#include "runtime/unfused/unfused.h"

#include <algorithm>
#include <atomic>
#include <functional>
#include <memory>
#include <numeric>

#include "runtime/kernel.h"
#include "runtime/scalar.h"
#include "runtime/unfused/primitives.h"

namespace lanewise::runtime {
namespace {

/// In operations on one element: about what fusing them saves in the time of a compile.
constexpr std::int64_t kWorkOfCompiling = 1'000'000;
/// Likewise, what a node costs in each call.
constexpr std::int64_t kWorkOfNode = 2'000;
constexpr std::size_t kMostNodes = kWorkOfCompiling / kWorkOfNode;

constexpr std::int64_t kBlockElements = 1024;
struct alignas(64) BlockBuffer {
  std::byte bytes[kBlockElements * sizeof(dsl::Bits)];
};

/// How many more primitives the process may compile.
std::atomic<std::int64_t> primitives_earned = 0;

/// Primitives have the default options, cannot be stopped, and take memory that no limit counts.
bool allows_primitives(const Unit& unit) {
  const Options& options = unit.options;
  const vplan::Options& planning = options.planning;
  const bool forces_plan = planning.force_lanes != 0 || planning.force_unroll != 0 || planning.force_depth != 0 ||
                           planning.force_tiles != 0 || options.force_split;
  const bool shapes_code = forces_plan || planning.verify || options.perf_map || options.emulator ||
                           !options.tuning.family.empty() || !options.tuning.disabled_features.empty();
  const bool has_limits = options.timeout.count() != 0 || options.scratch_limit != 0;
  return options.fusion != Fusion::Always && !shapes_code && !has_limits && unit.target == host_target() &&
         unit.target != TargetName::Interp;
}

/// One call of a formula.
class UnfusedCall {
 public:
  UnfusedCall(const dsl::Function& formula, std::span<const lw_value> args) : formula_(formula), args_(args) {}

  /// Lists the nodes, operands first. False unless primitives suit them all, and the arrays have one shape.
  bool plan(const lw_value& result) {
    const dsl::Expr& root = *formula_.body[0].values[0];
    const bool is_stored_as_computed = static_cast<dsl::Type>(result.type) == root.type;
    if (!is_stored_as_computed || !Primitive::suits(root) || !add(root, 0)) return false;
    return shape_ != nullptr && (root.rank == 0 || has_the_shape(result));
  }

  std::int64_t work() const { return std::ssize(nodes_) * (elements_ + kWorkOfNode); }

  /// Gives how many have yet to be compiled.
  std::int64_t find_primitives() {
    ir::SmallVector<Primitive::Key, 8> missing;
    for (Node& node : nodes_) {
      if (node.expr->args.empty()) continue;
      const Primitive::Key key(*node.expr);
      node.primitive = Primitive::find(key);
      if (node.primitive == nullptr && !missing.contains(key)) missing.push_back(key);
    }
    return std::ssize(missing);
  }

  void compile_primitives() {
    for (Node& node : nodes_) {
      if (!node.expr->args.empty() && node.primitive == nullptr) node.primitive = &Primitive::of(*node.expr);
    }
  }

  bool run(const lw_value& result) {
    for (std::size_t index = 0; index < nodes_.size(); ++index) {
      const Node& node = nodes_[index];
      if (node.expr->rank == 0 && node.primitive != nullptr && !compute_scalar(index)) return false;
    }
    const Node& root = nodes_.back();
    if (root.expr->rank != 0) return compute_array(nodes_.size() - 1, result.data);
    write_bytes(result.data, dsl::size_of(root.expr->type), root.bits);
    return true;
  }

 private:
  struct Node {
    const dsl::Expr* expr;
    std::size_t first;  // Its operands, and theirs, lie between this node and itself.
    std::array<std::size_t, Primitive::kMostOperands> operands = {};
    const Primitive* primitive = nullptr;  // Null for a leaf.
    const void* elements = nullptr;        // Of an array that is whole in memory.
    dsl::Bits bits = 0;                    // Of a scalar.
    BlockBuffer* buffer = nullptr;         // Of any other array, until its block has been used.
    bool is_reduced = false;               // It only serves a reduction, which has been computed.
  };

  bool add(const dsl::Expr& expr, std::size_t depth) {
    if (nodes_.size() + depth >= kMostNodes) return false;
    Node node{&expr, nodes_.size()};
    if (expr.kind == dsl::ExprKind::Literal) {
      node.bits = expr.bits;
    } else if (expr.kind == dsl::ExprKind::Variable) {
      if (!bind_argument(node)) return false;
    } else if (!Primitive::suits(expr)) {
      return false;
    }
    for (std::size_t k = 0; k < expr.args.size(); ++k) {
      if (!add(expr.arg(k), depth + 1)) return false;
      node.operands[k] = nodes_.size() - 1;
    }
    nodes_.push_back(node);
    return true;
  }

  bool bind_argument(Node& node) {
    const auto parameter = std::ranges::find(formula_.parameters, node.expr->symbol, &dsl::Parameter::symbol);
    if (parameter == formula_.parameters.end() || parameter->symbol->type != node.expr->type) return false;
    const lw_value& argument = args_[parameter - formula_.parameters.begin()];
    if (argument.rank == 0) {
      node.bits = read_bytes(argument.data, dsl::size_of(node.expr->type));  // It may lie in the result.
      return true;
    }
    node.elements = argument.data;
    if (shape_ == nullptr) {
      shape_ = &argument;
      // Only an empty array's other sizes can wrap round.
      const std::uint64_t elements =
          std::accumulate(argument.shape, argument.shape + argument.rank, std::uint64_t{1}, std::multiplies());
      elements_ = static_cast<std::int64_t>(elements);
    }
    return has_the_shape(argument);
  }

  bool has_the_shape(const lw_value& array) const {
    return std::ranges::equal(std::span(array.shape, array.rank), std::span(shape_->shape, shape_->rank));
  }

  /// Of a scalar, or of an array's elements from `start` on.
  const void* address_of(const Node& node, std::int64_t start) const {
    if (node.expr->rank == 0) return &node.bits;
    if (node.elements == nullptr) return node.buffer;
    return static_cast<const std::byte*>(node.elements) + start * dsl::size_of(node.expr->type);
  }

  bool apply(const Node& node, std::int64_t start, std::int64_t count, void* result) const {
    std::array<const void*, Primitive::kMostOperands> operands{};
    const std::size_t operand_count = node.expr->args.size();
    for (std::size_t k = 0; k < operand_count; ++k) operands[k] = address_of(nodes_[node.operands[k]], start);
    return node.primitive->run(std::span(operands).first(operand_count), count, result);
  }

  bool compute_scalar(std::size_t index) {
    Node& node = nodes_[index];
    if (node.expr->kind != dsl::ExprKind::Reduce) return apply(node, 0, 1, &node.bits);
    // The order in which a sum rounds spans the whole vector, so that cannot go by blocks.
    Node& operand = nodes_[node.operands[0]];
    std::unique_ptr<dsl::Bits[]> elements;
    if (operand.primitive != nullptr) {
      elements = std::make_unique_for_overwrite<dsl::Bits[]>(elements_);
      if (!compute_array(node.operands[0], elements.get())) return false;
      operand.elements = elements.get();
    }
    for (std::size_t below = node.first; below < index; ++below) nodes_[below].is_reduced = true;
    return apply(node, 0, elements_, &node.bits);
  }

  bool compute_array(std::size_t root, void* result) {
    for (std::int64_t start = 0; start < elements_; start += kBlockElements) {
      const std::int64_t count = std::min(kBlockElements, elements_ - start);
      for (std::size_t index = nodes_[root].first; index <= root; ++index) {
        Node& node = nodes_[index];
        if (node.primitive == nullptr || node.expr->rank == 0 || node.is_reduced) continue;
        void* in_result = static_cast<std::byte*>(result) + start * dsl::size_of(nodes_[root].expr->type);
        if (index != root) node.buffer = take_buffer();
        if (!apply(node, start, count, index == root ? in_result : node.buffer)) return false;
        release_operands(node);
      }
    }
    return true;
  }

  BlockBuffer* take_buffer() {
    if (idle_buffers_.empty()) return buffers_.emplace_back(std::make_unique_for_overwrite<BlockBuffer>()).get();
    BlockBuffer* buffer = idle_buffers_.back();
    idle_buffers_.pop_back();
    return buffer;
  }

  void release_operands(const Node& node) {
    for (const std::size_t operand : std::span(node.operands).first(node.expr->args.size())) {
      if (BlockBuffer* buffer = std::exchange(nodes_[operand].buffer, nullptr)) idle_buffers_.push_back(buffer);
    }
  }

  const dsl::Function& formula_;
  std::span<const lw_value> args_;
  const lw_value* shape_ = nullptr;  // The first array.
  std::int64_t elements_ = 0;
  ir::SmallVector<Node, 32> nodes_;
  std::vector<std::unique_ptr<BlockBuffer>> buffers_;
  ir::SmallVector<BlockBuffer*, 8> idle_buffers_;
};

/// Takes the right to compile so many primitives, or else earns one for the formula that is now compiled whole.
bool may_compile_primitives(std::int64_t count) {
  if (primitives_earned.fetch_sub(count) >= count) return true;
  primitives_earned += count + 1;
  return false;
}

}  // namespace

bool run_unfused(const Kernel& formula, std::span<const lw_value> args, std::span<const lw_value> results) {
  const Unit& unit = formula.unit;
  const bool is_as_written = unit.is_formula && &formula.function == unit.program.kernels[0] && formula.known.empty();
  if (!is_as_written || !allows_primitives(unit)) return false;
  const lw_value& result = results.empty() ? args.back() : results[0];
  UnfusedCall call(formula.function, args);
  // This bound also keeps a call too brief to need stopping, and its memory small.
  if (!call.plan(result) || call.work() > kWorkOfCompiling) return false;

  const bool has_budgets = unit.options.fusion == Fusion::Auto;
  if (has_budgets && formula.add_unfused_work(call.work()) > kWorkOfCompiling) return false;
  if (const std::int64_t missing = call.find_primitives(); missing != 0) {
    if (Primitive::are_many() || (has_budgets && !may_compile_primitives(missing))) return false;
    call.compile_primitives();
  }
  return call.run(result);
}

}  // namespace lanewise::runtime
