#include "opt/nests/tiler.h"

#include "opt/nests/locality.h"
#include "opt/nests/partial_sums.h"
#include "opt/nests/product.h"
#include "opt/nests/scheduler.h"

namespace lanewise::opt::nests {
namespace {

using Use = Product::Term::Use;

/// Each tiled statement takes several loops to compile.
constexpr int kMostTilings = 4;
constexpr std::size_t kMostArrays = 60'000;

/// What one statement wants, for which the others of its group make way.
struct Tiling {
  enum class Kind : std::uint8_t { Product, Columns, Transpose };

  Kind kind;
  int statement;
  int lanes;  // The loop that is to be the innermost.
  StripSize of_lanes;
  int rows = -1;  // Another that is cut into strips.
  StripSize of_rows;
  LoopSet outside;  // Those to open before the strips.
  std::optional<Product> product;
  std::vector<SizeTest> sizes;

  LoopSet stripped() const { return LoopSet::of(lanes) | (rows >= 0 ? LoopSet::of(rows) : LoopSet{}); }
};

std::int64_t round_down(std::int64_t value, std::int64_t unit) {
  return std::max<std::int64_t>(value / unit, 1) * unit;
}

/// A loop along which the far accesses of the innermost one are contiguous, or -1.
int loop_along_far_accesses(const Nest& nest, int statement, LoopSet loops) {
  const int innermost = loops.last();
  for (const int loop : loops - LoopSet::of(innermost)) {
    const auto serves = [&](ValueId access) {
      return waste_of(nest, access, innermost) >= 1 && stride_of(nest, access, loop).is_unit();
    };
    if (std::ranges::any_of(nest.statements[statement].accesses, serves)) return loop;
  }
  return -1;
}

class Tiler : public Scheduler {
 public:
  Tiler(Nest& nest, analysis::NestDependences& dependences, const Model& model)
      : Scheduler(nest, dependences), model_(model) {}

 private:
  Node arrange(StatementSet group, const State& state) override {
    if (tiling_ != nullptr) return group.contains(tiling_->statement) ? follow(group, state) : make_way(group, state);
    for (const int statement : is_in_fallback_ || tilings_ == kMostTilings ? StatementSet{} : group) {
      for (const auto plan : {&Tiler::plan_product, &Tiler::plan_columns, &Tiler::plan_transpose}) {
        std::optional<Tiling> tiling = (this->*plan)(statement, group, state);
        if (!tiling) continue;
        tiling_ = &*tiling;
        has_failed_ = false;
        Node node = follow(group, state);
        tiling_ = nullptr;
        if (has_failed_ || !ends_in_lanes(*tiling, node)) continue;
        ++tilings_;
        return with_fallback(*tiling, std::move(node), group, state);
      }
    }
    return open_outermost(group, state);
  }

  bool ends_in_lanes(const Tiling& tiling, const Node& node) const {
    if (tiling.kind != Tiling::Kind::Columns) return true;
    const Node* inner = &node;
    while (!inner->is_innermost_loop()) {
      const auto next = std::ranges::find_if(
          inner->body, [&](const Node& each) { return each.statements.contains(tiling.statement); });
      if (next == inner->body.end()) return false;
      inner = &*next;
    }
    return inner->loops.contains(tiling.lanes) && inner->is_independent;
  }

  Node with_fallback(const Tiling& tiling, Node tiled, StatementSet group, const State& state) {
    Node versions{.kind = Node::Kind::Versions, .statements = group, .sizes = tiling.sizes};
    if (tiling.product) versions.checks = tiling.product->checks;
    if (versions.sizes.empty() && versions.checks.empty()) return tiled;
    versions.body.push_back(std::move(tiled));
    is_in_fallback_ = true;
    versions.otherwise.push_back(open_outermost(group, state));
    is_in_fallback_ = false;
    // What is too small for register tiles is not worth more shapes either.
    for_each_node(versions.otherwise, [&](Node& node) { node.is_arranged = tiling.product.has_value(); });
    return versions;
  }

  /// For the group that holds the tiled statement.
  Node follow(StatementSet group, const State& state) {
    const LoopSet loops = unopened(group, state);
    for (const int loop : loops & tiling_->outside) {
      if (std::optional<Range> range = legal_range(loop, state)) return open_loop(std::move(*range), group, state);
    }
    for (const int loop : {tiling_->rows, tiling_->lanes}) {
      if (loop < 0 || !(loops - state.place.stripped).contains(loop)) continue;
      std::optional<Range> range = legal_range(loop, state);
      if (!range) continue;
      Node node =
          open_strips(std::move(*range), loop == tiling_->lanes ? tiling_->of_lanes : tiling_->of_rows, group, state);
      node.is_lane_strip = loop == tiling_->lanes;
      return node;
    }
    const bool is_ready = state.place.stripped == tiling_->stripped() && !loops.meets(tiling_->outside);
    if (is_ready && tiling_->kind == Tiling::Kind::Transpose) return open_outermost(group, state);
    if (is_ready && tiling_->kind == Tiling::Kind::Columns) return make_way(group, state);
    if (std::optional<Node> node = is_ready ? product_node(group, state) : std::nullopt) return std::move(*node);
    has_failed_ = true;
    return {.statements = group};
  }

  /// The lanes' loop goes as far in as it can.
  Node make_way(StatementSet group, const State& state) {
    const LoopSet loops = unopened(group, state);
    const bool is_in_strip = state.place.stripped.contains(tiling_->lanes);
    for (const int loop :
         is_in_strip&& loops.first() == tiling_->lanes ? loops - LoopSet::of(tiling_->lanes) : LoopSet{}) {
      const bool suits = loop == tiling_->rows || group.contains(tiling_->statement) || !group.any([&](int each) {
        return waste_in(nest_, each, tiling_->lanes) > waste_in(nest_, each, loop);
      });
      if (std::optional<Range> range = suits ? legal_range(loop, state) : std::nullopt)
        return open_loop(std::move(*range), group, state);
    }
    return open_outermost(group, state);
  }

  std::optional<Node> product_node(StatementSet group, const State& state) const {
    Product product = *tiling_->product;
    if (group.size() != 1 || unopened(group, state) != (tiling_->stripped() | product.depth)) return std::nullopt;
    if (!is_parallel(product.rows, state) || !is_parallel(product.columns, state)) return std::nullopt;
    Place in_row = state.place;
    in_row.open.insert(product.rows);
    const std::optional<Range> rows = range_at(nest_, product.rows, state.place);
    const std::optional<Range> columns = range_at(nest_, product.columns, in_row);
    if (!rows || !rows->bounds.empty() || !columns) return std::nullopt;
    product.column_range = *columns;
    return Node{.kind = Node::Kind::Product,
                .statements = group,
                .product = std::make_shared<const Product>(std::move(product))};
  }

  /// For each iteration, of the variables that strips of `loop` may have to expand; or nothing if one cannot be.
  std::optional<std::int64_t> bytes_to_expand(int loop, bool allows_sums) const {
    std::int64_t bytes = 0;
    for (const analysis::Variable& variable : nest_.variables) {
      if (!variable.scope.contains(loop)) continue;
      const ir::Inst& inst = nest_.function[variable.value];
      const bool is_sums = is_partial_sums(nest_, variable.value);
      if (analysis::reserves_memory(inst) && !(is_sums && allows_sums)) return std::nullopt;
      bytes += is_sums ? ir::kPartialSumBytes : std::max(inst.type.lane_bytes(), 1);
    }
    return bytes;
  }

  /// Says whether the loops can be long enough.
  bool add_size_test(Tiling& tiling, LoopSet loops, std::int64_t least, const State& state) const {
    SizeTest test{.least = model_.forced_size != 0 ? 1 : least};
    std::optional<double> known = 1;
    for (const int loop : loops) {
      const std::optional<Range> range = range_at(nest_, loop, state.place);
      if (!range || !nest_.loops[loop].has_affine_bounds) return false;
      test.ranges.push_back(*range);
      const std::optional<std::int64_t> trips = nest_.analyses.trip_counts[nest_.loops[loop].id]->constant;
      known = known && trips ? std::optional(*known * static_cast<double>(*trips)) : std::nullopt;
    }
    if (!known) tiling.sizes.push_back(std::move(test));
    return !known || *known >= static_cast<double>(model_.forced_size != 0 ? 1 : least);
  }

  std::optional<Tiling> plan_product(int statement, StatementSet /*group*/, const State& state) {
    constexpr int kMostVectors = 4;
    // Below these, packing and the cells' trips through memory cost more than the tiles save.
    constexpr std::int64_t kFewestRows = 4;
    constexpr std::int64_t kFewestRowsToTranspose = 12;
    constexpr std::int64_t kLeastDepth = 16;
    const LoopSet loops = nest_.statements[statement].loops - state.place.open;
    std::optional<Product> product = as_product(nest_, dependences_, statement, loops);
    if (!product) return std::nullopt;
    const std::optional<std::int64_t> of_rows = bytes_to_expand(product->rows, /*allows_sums=*/false);
    const std::optional<std::int64_t> of_columns = bytes_to_expand(product->columns, /*allows_sums=*/false);
    if (!of_rows || !of_columns) return std::nullopt;

    product->tile = model_.best_tile(product->step, kMostVectors);
    Tiling tiling{
        .kind = Tiling::Kind::Product, .statement = statement, .lanes = product->columns, .rows = product->rows};
    tiling.outside = loops - product->depth - tiling.stripped();
    if (!size_product(tiling, *product, std::max(*of_rows, *of_columns) + product->bytes_of(Use::Cell)))
      return std::nullopt;
    const bool may_pay =
        add_size_test(tiling, LoopSet::of(product->rows),
                      product->packs_along_depth ? kFewestRowsToTranspose : kFewestRows, state) &&
        add_size_test(tiling, LoopSet::of(product->columns), product->tile.width() * 3 / 4, state) &&
        add_size_test(tiling, product->depth,
                      std::max<std::int64_t>(1, kLeastDepth / std::ssize(product->step.of_vector)), state);
    // The steps of several loops are counted in one integer.
    for (const int loop : product->depth.size() > 1 ? product->depth : LoopSet{}) {
      const analysis::Guard& guard = nest_.loops[loop].guard;
      const std::optional<Polynomial> begin = nest_.affine(guard.start);
      const std::optional<Polynomial> end = nest_.affine(guard.bound);
      if (!begin || !end) return std::nullopt;
      product->checks.push_back((*begin - *end).add(1 << 20));
    }
    tiling.product = std::move(product);
    return may_pay ? std::optional(std::move(tiling)) : std::nullopt;
  }

  /// A tile's operands take most of L1, and the panels half of L2. Says whether all fits the workspace.
  bool size_product(Tiling& tiling, Product& product, std::int64_t cell_bytes) const {
    constexpr std::int64_t kLongestStretch = 384;
    constexpr std::int64_t kLongestStrip = 512;
    constexpr std::int64_t kMostRows = 256;  // More would save little packing, and leave threads fewer tiles.
    const std::int64_t width = product.tile.width();
    const std::int64_t copies = product.tile.copies;
    const std::int64_t column_bytes = std::max(product.bytes_of(Use::Column), 1);
    const std::int64_t row_bytes = product.bytes_of(Use::Row);
    const std::int64_t l2_bytes = std::min(model_.l2_bytes, Workspace::kBytes / 2);
    product.stretch =
        std::min(round_down(model_.l1_bytes / (width * column_bytes + copies * row_bytes), 8), kLongestStretch);
    std::int64_t columns = round_down(std::min(l2_bytes / 2 / (product.stretch * column_bytes), kLongestStrip), width);
    std::int64_t rows = round_down(
        std::min(Workspace::kBytes / 2 / ((columns + kRowPadding) * cell_bytes), kMostRows) + copies - 1, copies);
    if (model_.forced_size != 0) {
      product.stretch = model_.forced_size;
      columns = round_down(model_.forced_size, width);
      rows = round_down(model_.forced_size, copies);
    }
    tiling.of_lanes = {columns, width};
    tiling.of_rows = {rows, copies};
    const std::int64_t bytes = (rows + kRowPadding) * (columns + kRowPadding) * cell_bytes +
                               (product.stretch + 1) * columns * column_bytes +
                               (product.stretch + kRowPadding) * copies * row_bytes;
    return fits_workspace(bytes, product.terms.size());
  }

  bool fits_workspace(std::int64_t bytes, std::size_t other_buffers) const {
    const std::size_t buffers = other_buffers + nest_.variables.size();
    return bytes + static_cast<std::int64_t>(buffers) * kCacheLineBytes <= Workspace::kBytes &&
           nest_.function.info->arrays.size() + buffers < kMostArrays;
  }

  bool can_strip(int loop) const { return nest_.loops[loop].has_affine_bounds && nest_.loops[loop].guard.step == 1; }

  /// Only a variable can have kept such a statement from being interchanged.
  std::optional<Tiling> plan_columns(int statement, StatementSet group, const State& state) {
    constexpr std::int64_t kLongestStrip = 1024;
    constexpr std::int64_t kUnit = 16;
    const LoopSet loops = nest_.statements[statement].loops - state.place.open;
    const int lanes = unopened(group, state).first();
    if (loops.size() < 2 || !can_strip(lanes) || nest_.statements[statement].holds_loop) return std::nullopt;
    const float down_columns = waste_in(nest_, statement, loops.last());
    const auto is_along_lanes = [&](ValueId access) { return stride_of(nest_, access, lanes).is_unit(); };
    if (down_columns < 1 || waste_in(nest_, statement, lanes) > 0.4F * down_columns) return std::nullopt;
    const ValueId* contiguous = std::ranges::find_if(nest_.statements[statement].accesses, is_along_lanes);
    const std::optional<std::int64_t> bytes = bytes_to_expand(lanes, /*allows_sums=*/true);
    if (contiguous == nest_.statements[statement].accesses.end() || !bytes) return std::nullopt;

    Tiling tiling{.kind = Tiling::Kind::Columns, .statement = statement, .lanes = lanes};
    const bool has_sums = *bytes >= ir::kPartialSumBytes;
    const std::int64_t room = has_sums ? model_.l2_bytes / 2 : model_.l1_bytes / 2;
    tiling.of_lanes = {round_down(std::min(room / std::max<std::int64_t>(*bytes, 1), kLongestStrip), kUnit), kUnit};
    if (model_.forced_size != 0) tiling.of_lanes = {model_.forced_size, 1};
    if (!fits_workspace((tiling.of_lanes.most + kRowPadding) * *bytes, 0)) return std::nullopt;

    // Lanes from the outer loop keep the variables in registers, which is better while the columns stay in the cache.
    const LoopSet inner = loops - LoopSet::of(lanes);
    const bool has_lanes_anyway =
        !has_sums && !inner.any([&](int loop) { return nest_.loops[loop].mentions.contains(lanes); });
    if (!has_lanes_anyway)
      return add_size_test(tiling, LoopSet::of(lanes), kUnit / 2, state) ? std::optional(std::move(tiling))
                                                                         : std::nullopt;
    const int element_bytes = nest_.function.info->arrays[nest_.function[*contiguous].array].element.lane_bytes();
    const bool may_pay =
        add_size_test(tiling, LoopSet::of(lanes), 8 * kCacheLineBytes / element_bytes, state) &&
        add_size_test(tiling, LoopSet::of(lanes) | LoopSet::of(inner.last()), model_.l2_bytes / element_bytes, state);
    return may_pay ? std::optional(std::move(tiling)) : std::nullopt;
  }

  std::optional<Tiling> plan_transpose(int statement, StatementSet group, const State& state) {
    constexpr StripSize kSide{256, 256};
    const LoopSet loops = unopened(group, state);
    const int rows = group.size() == 1 ? loop_along_far_accesses(nest_, statement, loops) : -1;
    if (rows < 0 || !nest_.statements[statement].assignments.empty() || !can_strip(rows) || !can_strip(loops.last()))
      return std::nullopt;
    const auto is_short = [&](int loop) {
      return nest_.analyses.trip_counts[nest_.loops[loop].id]->constant.value_or(INT64_MAX) <= kSide.most;
    };
    if (model_.forced_size == 0 && (is_short(loops.last()) || waste_in(nest_, statement, rows) == 0))
      return std::nullopt;
    const StripSize side = model_.forced_size != 0 ? StripSize{model_.forced_size, model_.forced_size} : kSide;
    Tiling tiling{.kind = Tiling::Kind::Transpose,
                  .statement = statement,
                  .lanes = loops.last(),
                  .of_lanes = side,
                  .rows = rows,
                  .of_rows = side};
    tiling.outside = loops - tiling.stripped();
    return tiling;
  }

  const Model& model_;
  const Tiling* tiling_ = nullptr;  // That is being tried.
  bool has_failed_ = false;
  bool is_in_fallback_ = false;
  int tilings_ = 0;
};

}  // namespace

bool may_gain_by_tiles(const Nest& nest) {
  for (int statement = 0; statement < std::ssize(nest.statements); ++statement) {
    const LoopSet loops = nest.statements[statement].loops;
    if (loops.size() >= 2 && loop_along_far_accesses(nest, statement, loops) >= 0) return true;
    if (may_be_product(nest, statement, loops)) return true;
  }
  return false;
}

Schedule tile(Nest& nest, analysis::NestDependences& dependences, const Model& model) {
  return Tiler(nest, dependences, model).run();
}

}  // namespace lanewise::opt::nests
