#include "opt/nests/write_schedule.h"

#include "opt/nests/partial_sums.h"
#include "opt/nests/write_product.h"

namespace lanewise::opt::nests {
namespace {

using ir::Op;
using ir::Values;
using Kind = Node::Kind;
using Slots = ir::SmallVector<ValueId*, 8>;

constexpr std::int64_t kLongestInSizeTest = 1 << 20;  // Three such lengths multiply without overflow.

/// Whether one loop of `loop` holds all the statements.
bool is_in_one_loop(const Schedule& nodes, int loop, StatementSet statements) {
  return std::ranges::any_of(nodes, [&](const Node& node) {
    if (!node.statements.contains(statements)) return false;
    return (node.kind == Kind::Loop && node.loops.contains(loop)) || is_in_one_loop(node.body, loop, statements);
  });
}

/// Whether strips further in, of a loop in the variable's scope, hold all its statements.
bool is_in_inner_strips(const Schedule& nodes, const analysis::Variable& variable) {
  return std::ranges::any_of(nodes, [&](const Node& node) {
    if (!node.statements.contains(variable.statements())) return false;
    return (node.kind == Kind::Strips && variable.scope.meets(node.loops)) || is_in_inner_strips(node.body, variable);
  });
}

class ScheduleWriter {
 public:
  ScheduleWriter(Scope& scope, StatementWriter& statements, bool has_hints)
      : scope_(scope), nest_(scope.nest), builder_(scope.builder), statements_(statements), has_hints_(has_hints) {}

  void write(std::span<const Node> nodes) {
    for (const Node& node : nodes) {
      if (!builder_.reachable()) return;
      switch (node.kind) {
        case Kind::Statement: statements_.write(nest_.statements[node.statements.first()]); break;
        case Kind::Loop:
          write_if(scope_.are_not_negative(node.range.conditions), node, [&] { write_loop(node); });
          break;
        case Kind::Strips:
          write_if(scope_.are_not_negative(node.range.conditions), node, [&] { write_strips(node); });
          break;
        case Kind::Product: write_product(scope_, *node.product); break;
        case Kind::Versions: write_versions(node); break;
      }
    }
  }

 private:
  /// The variables that a node changes, and that were there before it.
  ir::SmallVector<int> changed_by(const Node& node) const {
    ir::SmallVector<int> changed;
    for (int index = 0; index < std::ssize(nest_.variables); ++index) {
      const analysis::Variable& variable = nest_.variables[index];
      if (variable.writers.meets(node.statements) && !node.statements.contains(variable.writers))
        changed.push_back(index);
    }
    return changed;
  }

  Slots slots_changed_by(const Node& node) {
    Slots slots;
    for (const int variable : changed_by(node)) {
      if (scope_.is_in_memory(variable)) continue;
      scope_.slot(variable) = scope_.read(variable);
      slots.push_back(&scope_.slot(variable));
    }
    return slots;
  }

  static Values values_in(const Slots& slots) {
    Values values;
    for (const ValueId* slot : slots) values.push_back(*slot);
    return values;
  }

  static void fill(const Slots& slots, const Values& values) {
    for (std::size_t k = 0; k < values.size(); ++k) *slots[k] = values[k];
  }

  void write_if(ValueId condition, const Node& node, const std::function<void()>& then,
                const Schedule& otherwise = {}) {
    if (const std::optional<bool> known = builder_.outcome(condition)) {
      *known ? then() : write(otherwise);
      return;
    }
    const Slots slots = slots_changed_by(node);
    const Values before = values_in(slots);
    ir::Join skipped(builder_);
    ir::Join done(builder_);
    (otherwise.empty() ? done : skipped)
        .arrive_if(builder_.unary(Op::Not, condition), otherwise.empty() ? before : Values{});
    then();
    done.arrive(values_in(slots));
    if (!otherwise.empty()) {
      fill(slots, before);
      skipped.start();
      write(otherwise);
      done.arrive(values_in(slots));
    }
    fill(slots, done.start());
  }

  void write_versions(const Node& node) {
    ValueId holds = scope_.are_not_negative(node.checks);
    for (const SizeTest& test : node.sizes) {
      ValueId size = builder_.i64(1);
      for (const Range& range : test.ranges) {
        const Span span = scope_.span_of(range);
        ValueId length = builder_.binary(Op::Sub, span.end, span.begin);
        if (test.ranges.size() > 1)
          length = builder_.binary(Op::SMax, builder_.binary(Op::SMin, length, kLongestInSizeTest), 0);
        size = builder_.binary(Op::Mul, size, length);
      }
      holds = builder_.binary(Op::And, holds, builder_.binary(Op::SLe, builder_.i64(test.least), size));
    }
    write_if(
        holds, node, [&] { write(node.body); }, node.otherwise);
  }

  ir::LoopHints hints_for(const Node& node) const {
    if (!has_hints_) return {};
    bool holds_strips = false;
    for_each_node(node.body, [&](const Node& inner) {
      holds_strips |= inner.kind == Kind::Strips || inner.kind == Kind::Product;
    });
    const bool needs_workspace = holds_strips || node.kind == Kind::Strips;
    const bool stays_scalar = needs_workspace || node.jam.copies > 1;
    // Within a strip, the iterations would all get the workspace of the thread that runs the strip.
    return {.is_independent = node.is_independent && !(needs_workspace && scope_.is_in_strip()),
            .is_arranged = stays_scalar || node.is_arranged,
            .lanes = static_cast<std::uint8_t>(stays_scalar ? 1 : 0)};
  }

  void write_loop(const Node& node) {
    ir::SmallVector<int> residents;
    for (const int variable : changed_by(node)) {
      const bool stays_put = scope_.is_in_memory(variable) && open_.contains(scope_.axes_of(variable));
      if (stays_put && node.jam.copies == 1) residents.push_back(variable);
    }
    for (const int variable : residents) scope_.make_resident(variable);

    const Span span = scope_.span_of(node.range);
    open_ |= node.loops;
    if (node.jam.stride == 1) {
      write_iterations(node, span, nest_.loops[node.range.loop].guard.step);
    } else {
      const Span residues{builder_.i64(0), builder_.binary(Op::SMin, span.end, node.jam.stride)};
      scope_.count({residues, 1, -1, {.is_arranged = true, .lanes = 1}}, {}, [&](ValueId residue) {
        scope_.partial_sum = residue;
        write_iterations(node, {residue, span.end}, node.jam.stride);
        scope_.partial_sum = ValueId::none;
      });
    }
    open_ = open_ - node.loops;
    for (const int variable : residents) scope_.evict(variable);
  }

  void write_iterations(const Node& node, Span span, std::int64_t step) {
    const Slots carried = slots_changed_by(node);
    if (const int copies = node.jam.copies; copies > 1) {
      const Span groups{span.begin, builder_.binary(Op::Add, span.end, (1 - copies) * step)};
      span.begin = scope_.count({groups, copies * step, node.range.loop, hints_for(node)}, carried,
                                [&](ValueId first) { write_jammed(node, first); });
    }
    scope_.count({span, step, node.range.loop, hints_for(node)}, carried, [&](ValueId counter) {
      for (const int loop : node.loops) scope_.bind(loop, counter);
      write(node.body);
    });
  }

  /// The iterations of `node` from `first` on, one for each copy.
  void write_jammed(const Node& node, ValueId first) {
    const Jam& jam = node.jam;
    const auto inner = std::ranges::find(node.body, Kind::Loop, &Node::kind);
    const int lanes = inner->range.loop;
    const auto select = [&](int copy) {
      scope_.bind(node.range.loop, builder_.binary(Op::Add, first, copy * jam.stride));
      scope_.select_copy(node.range.loop, copy);
    };
    const auto shifted = [&](ValueId counter, int copies) {
      return builder_.binary(Op::Add, counter, copies * jam.lag);
    };
    const auto write_alone = [&](Span span) {
      scope_.count({span, 1, -1, {.is_arranged = true, .lanes = 1}}, slots_changed_by(*inner), [&](ValueId counter) {
        scope_.bind(lanes, counter);
        write(inner->body);
      });
    };

    // In terms of the first copy's counter.
    std::array<Span, kMostCopies> spans;
    for (int copy = 0; copy < jam.copies; ++copy) {
      select(copy);
      spans[copy] = scope_.span_of(inner->range);
    }
    Span common = spans[0];
    for (int copy = 1; copy < jam.copies; ++copy) {
      if (jam.has_prefix) common.begin = builder_.binary(Op::SMax, common.begin, shifted(spans[copy].begin, copy));
      if (jam.has_suffix) common.end = builder_.binary(Op::SMin, common.end, shifted(spans[copy].end, copy));
    }
    if (jam.has_suffix) common.end = builder_.binary(Op::SMax, common.end, common.begin);

    Slots carried;
    for (int copy = 0; copy < jam.copies; ++copy) {
      select(copy);
      write({node.body.begin(), inner});
      if (jam.has_prefix)
        write_alone({spans[copy].begin, builder_.binary(Op::SMin, shifted(common.begin, -copy), spans[copy].end)});
      for (ValueId* slot : slots_changed_by(*inner)) {
        if (!carried.contains(slot)) carried.push_back(slot);
      }
    }
    ir::LoopHints hints = hints_for(*inner);
    hints.is_independent &= !jam.crosses_lanes;
    hints.is_arranged = true;
    scope_.count({common, 1, lanes, hints}, carried, [&](ValueId counter) {
      const auto enter = [&](int copy) {
        select(copy);
        scope_.bind(lanes, shifted(counter, -copy));
      };
      const analysis::Statement& only = nest_.statements[inner->statements.first()];
      if (node.is_independent && inner->body.size() == 1 && only.blocks.size() == 1 && only.assignments.empty() &&
          !only.may_fail) {
        statements_.write_interleaved(only, jam.copies, enter);
        return;
      }
      for (int copy = 0; copy < jam.copies; ++copy) {
        enter(copy);
        write(inner->body);
      }
    });
    for (int copy = 0; copy < jam.copies; ++copy) {
      select(copy);
      if (jam.has_suffix) write_alone({shifted(common.end, -copy), spans[copy].end});
      write({inner + 1, node.body.end()});
    }
    scope_.select_copy(-1, 0);
  }

  /// Even strips of a range.
  struct Cut {
    Span whole;
    ValueId count;
    ValueId length;
  };

  ValueId divide_up(ValueId a, ValueId b) {
    return builder_.binary(Op::UDiv, builder_.binary(Op::Add, a, builder_.binary(Op::Add, b, -1)), b);
  }

  Cut cut(const Node& node) {
    const Span whole = scope_.span_of(node.range);
    const ValueId extent = builder_.binary(Op::SMax, builder_.binary(Op::Sub, whole.end, whole.begin), 0);
    const ValueId count = divide_up(extent, builder_.i64(node.strip.most));
    if (node.strip.unit == node.strip.most) return {whole, count, builder_.i64(node.strip.most)};
    const ValueId units =
        divide_up(divide_up(extent, builder_.binary(Op::SMax, count, 1)), builder_.i64(node.strip.unit));
    return {whole, count, builder_.binary(Op::UMin, builder_.binary(Op::Mul, units, node.strip.unit), node.strip.most)};
  }

  void enter_strip(const Node& node, const Cut& cut, ValueId index) {
    // The clamps change nothing, but keep the ranges of the ends known.
    ValueId begin = builder_.binary(Op::Add, cut.whole.begin, builder_.binary(Op::Mul, index, cut.length));
    begin = builder_.binary(Op::SMax, builder_.binary(Op::SMin, begin, cut.whole.end), cut.whole.begin);
    const ValueId left = builder_.binary(Op::SMax, builder_.binary(Op::Sub, cut.whole.end, begin), 0);
    const ValueId length = builder_.binary(Op::SMin, left, cut.length);
    scope_.open_strip(
        {node.range.loop, {begin, builder_.binary(Op::Add, begin, length)}, node.strip, node.is_lane_strip});
    for (int index_of_variable = 0; index_of_variable < std::ssize(nest_.variables); ++index_of_variable) {
      if (must_expand(index_of_variable, node)) expand_variable(scope_, index_of_variable);
    }
  }

  bool must_expand(int index, const Node& strips) const {
    const analysis::Variable& variable = nest_.variables[index];
    if (!variable.scope.meets(strips.loops) || !strips.statements.contains(variable.statements())) return false;
    return !is_in_inner_strips(strips.body, variable) && scope_.axes_of(index).any([&](int loop) {
      return !open_.contains(loop) && !is_in_one_loop(strips.body, loop, variable.statements());
    });
  }

  void leave_strip(const Node& node) {
    for (int index = 0; index < std::ssize(nest_.variables); ++index) {
      if (must_expand(index, node)) scope_.forget_expansion(index);
    }
    scope_.close_strip();
  }

  /// Strips of strips become one loop over tiles, which gives threads more to share.
  void write_strips(const Node& node) {
    const Node* inner = node.body.size() == 1 && node.body[0].kind == Kind::Strips ? node.body.data() : nullptr;
    if (inner != nullptr && !(node.is_independent && inner->is_independent && inner->range.conditions.empty()))
      inner = nullptr;
    const Cut outer_cut = cut(node);
    const Cut inner_cut = inner != nullptr ? cut(*inner) : Cut{};
    // The inner strip takes the low bits of a tile's number, and is empty past the last one.
    ValueId bits = builder_.i64(0);
    if (inner != nullptr) {
      const ValueId last = builder_.binary(Op::SMax, builder_.binary(Op::Add, inner_cut.count, -1), 0);
      bits = builder_.binary(Op::Sub, builder_.i64(64), builder_.unary(Op::Clz, last));
    }
    // More tiles than that would take longer than anyone waits.
    const ValueId most = builder_.binary(Op::LShr, builder_.i64(INT64_MAX), bits);
    const ValueId tiles = builder_.binary(Op::Shl, builder_.binary(Op::UMin, outer_cut.count, most), bits);
    scope_.count(
        {{builder_.i64(0), tiles}, 1, node.range.loop, hints_for(node)}, slots_changed_by(node), [&](ValueId tile) {
          const ValueId outer_index = builder_.binary(Op::LShr, tile, bits);
          enter_strip(node, outer_cut, outer_index);
          if (inner != nullptr)
            enter_strip(*inner, inner_cut, builder_.binary(Op::Sub, tile, builder_.binary(Op::Shl, outer_index, bits)));
          if (inner == nullptr) {
            write(node.body);
          } else {
            const Span span = scope_.strip_of(inner->range.loop)->span;
            write_if(builder_.binary(Op::SLt, span.begin, span.end), node, [&] { write(inner->body); });
          }
          if (inner != nullptr) leave_strip(*inner);
          leave_strip(node);
        });
  }

  Scope& scope_;
  const Nest& nest_;
  ir::Builder& builder_;
  StatementWriter& statements_;
  bool has_hints_;
  LoopSet open_;
};

}  // namespace

void write_schedule(Scope& scope, StatementWriter& statements, const Schedule& schedule, bool has_hints) {
  ScheduleWriter(scope, statements, has_hints).write(schedule);
}

}  // namespace lanewise::opt::nests
