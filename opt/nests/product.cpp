#include "opt/nests/product.h"

#include "opt/nests/locality.h"
#include "opt/nests/product_step.h"
#include "opt/nests/product_terms.h"
#include "opt/nests/range.h"

namespace lanewise::opt::nests {
namespace {

using ir::Op;
using ir::ValueId;
using Term = Product::Term;
using Use = Term::Use;

/// Past this the loads hardly count, or the tile's code would be too large.
constexpr int kHeaviestStatement = 600;
constexpr int kMostDepthLoops = 3;

/// Fills in which loops are the depth, the rows and the columns.
class LoopFinder {
 public:
  LoopFinder(const Nest& nest, LoopSet loops, Product& product)
      : nest_(nest),
        function_(nest.function),
        statement_(nest.statements[product.statement]),
        loops_(loops),
        product_(product) {}

  bool run() {
    if (loops_.size() < 3 || statement_.holds_loop || statement_.weight > kHeaviestStatement) return false;
    return find_depth() && find_rows_and_columns();
  }

 private:
  LoopSet varies(ValueId access) const { return nest_[function_[access].args[1]].varies; }

  bool find_depth() {
    LoopSet depth = loops_;
    for (const analysis::Assignment& assignment : statement_.assignments) {
      depth = depth & nest_.variables[assignment.variable].carriers;
    }
    for (ValueId access : statement_.accesses) {
      if (function_[access].op == Op::Store) depth = depth - varies(access);
    }
    product_.depth = depth;
    const auto is_irregular = [&](int loop) {
      const analysis::NestLoop& own = nest_.loops[loop];
      return !own.has_affine_bounds || own.guard.step != 1 || own.mentions.meets(loops_);
    };
    const auto follows_depth = [&](int loop) {
      return (nest_.loops[loop].mentions | nest_.loops[loop].needs).meets(depth);
    };
    return !depth.empty() && depth.size() <= kMostDepthLoops && !depth.any(is_irregular) && !loops_.any(follows_depth);
  }

  /// Whether some load serves all rows, another all columns, and none only one cell.
  bool has_reuse(int rows, int columns) const {
    bool has_row_operand = false;
    bool has_column_operand = false;
    for (ValueId access : statement_.accesses) {
      const LoopSet own = varies(access);
      if (function_[access].op != Op::Load || !own.meets(product_.depth)) continue;
      if (own.contains(rows) && own.contains(columns)) return false;
      has_row_operand |= own.contains(rows);
      has_column_operand |= own.contains(columns);
    }
    return has_row_operand && has_column_operand;
  }

  /// The columns get the lanes, so all that is done for a cell should walk along them.
  bool find_rows_and_columns() {
    const LoopSet free = (loops_ - product_.depth).where([&](int loop) {
      return nest_.loops[loop].has_affine_bounds && nest_.loops[loop].guard.step == 1;
    });
    float least = 0;
    for (const int columns : free) {
      float waste = 0;
      for (const int statement : nest_.loops[columns].statements) waste += waste_in(nest_, statement, columns);
      for (const int rows : free - LoopSet::of(columns)) {
        if ((product_.rows >= 0 && waste > least) || !has_reuse(rows, columns)) continue;
        least = waste;
        product_.rows = rows;
        product_.columns = columns;
      }
    }
    return product_.rows >= 0;
  }

  const Nest& nest_;
  const ir::Function& function_;
  const analysis::Statement& statement_;
  LoopSet loops_;
  Product& product_;
};

class Recognizer {
 public:
  Recognizer(Nest& nest, analysis::NestDependences& dependences, int statement, LoopSet loops)
      : nest_(nest),
        function_(nest.function),
        dependences_(dependences),
        statement_(nest.statements[statement]),
        loops_(loops) {
    product_.statement = statement;
  }

  std::optional<Product> run() {
    if (!LoopFinder(nest_, loops_, product_).run()) return std::nullopt;
    const std::optional<Obligations> obligations = flatten(nest_, product_);
    if (!obligations || !assign_uses() || !are_operands_unwritten(*obligations)) return std::nullopt;
    if (is_better_along_depth(*obligations) || !hoist(*obligations)) return std::nullopt;
    choose_packing();
    describe_step(product_);
    return std::move(product_);
  }

 private:
  LoopSet varies(ValueId access) const { return nest_[function_[access].args[1]].varies; }

  Use use_of(const Term& term) const {
    const bool by_row = term.varies.contains(product_.rows);
    const bool by_column = term.varies.contains(product_.columns);
    const bool by_depth = term.varies.meets(product_.depth);
    if (!by_row && !by_column && !by_depth) return Use::Fixed;
    // A condition would have to be packed as a number and tested again.
    if ((by_row && by_column && by_depth) || term.inst.type.is_bool()) return Use::Mixed;
    return !by_column ? Use::Row : by_row ? Use::Cell : Use::Column;
  }

  bool assign_uses() {
    std::vector<Term>& terms = product_.terms;
    for (const Product::Accumulator& accumulator : product_.accumulators) {
      terms[accumulator.next].use = use_of(terms[accumulator.next]);
    }
    for (std::size_t k = terms.size(); k-- > 0;) {
      const Term& term = terms[k];
      if (term.use != Use::Mixed || term.kind == Term::Kind::Accumulator) continue;
      if (term.kind == Term::Kind::Source || !ir::has(term.inst.op, ir::kLanewise) || ir::is_division(term.inst.op))
        return false;
      for (ValueId arg : function_.args(term.inst)) terms[ir::index_of(arg)].use = use_of(terms[ir::index_of(arg)]);
    }
    return std::ranges::count(terms, Use::Column, &Term::use) != 0;
  }

  /// Operands are read ahead of the statement's stores, and accumulators kept from one another.
  bool are_operands_unwritten(const Obligations& obligations) {
    ir::SmallVector<analysis::LoopPair, analysis::kDeepestNest> levels;
    for (const int loop : statement_.loops - loops_) levels.push_back({loop, loop});
    const auto may_meet = [&](ValueId store, ValueId other) {
      const bool is_own =
          function_[store].array == function_[other].array && function_[store].args[1] == function_[other].args[1];
      if (is_own || !analysis::may_conflict(function_, store, other)) return false;
      const auto is_here = [&](const analysis::DirectionVector& directions) {
        return std::ranges::all_of(std::span(directions).first(levels.size()), &analysis::Direction::same);
      };
      return std::ranges::any_of(dependences_.compare({statement_.loops, store}, {statement_.loops, other}, levels),
                                 is_here);
    };
    return std::ranges::none_of(obligations.accesses, [&](const TermAccess& store) {
      return function_[store.value].op == Op::Store &&
             std::ranges::any_of(statement_.accesses, [&](ValueId other) { return may_meet(store.value, other); });
    });
  }

  /// Narrow integers that lie along the depth have instructions which multiply and add several at once.
  bool is_better_along_depth(const Obligations& obligations) const {
    return std::ranges::all_of(obligations.accesses, [&](const TermAccess& access) {
      const ir::Inst& inst = function_[access.value];
      if (inst.op != Op::Load || !varies(access.value).meets(product_.depth)) return true;
      const ir::Type sum = product_.terms[product_.accumulators[0].term].inst.type;
      return sum.is_integer() && inst.type.bits() < sum.bits() &&
             stride_of(nest_, access.value, product_.depth.last()).is_unit();
    });
  }

  /// Has `high - low - gap >= 0` tested for all iterations at once.
  bool require(std::optional<Polynomial> low, std::optional<Polynomial> high, int gap) {
    if (!low || !high || !nest_.make_exact(*low) || !nest_.make_exact(*high)) return false;
    const auto least = least_value(nest_, (*high - *low).add(-gap), loops_, product_.checks);
    if (!least || !nest_.make_exact(*least)) return false;
    if (least->as_constant().value_or(-1) < 0 && std::ranges::count(product_.checks, *least) == 0) {
      product_.checks.push_back(*least);
    }
    return true;
  }

  bool require_condition(const ir::Inst& test) {
    const bool is_unsigned = test.op == Op::ULt || test.op == Op::ULe;
    if ((!is_unsigned && test.op != Op::SLt && test.op != Op::SLe) || function_[test.args[0]].type != ir::kI64)
      return false;
    const std::optional<Polynomial> low = nest_.affine(test.args[0]);
    return (!is_unsigned || require(Polynomial{}, low, 0)) &&
           require(low, nest_.affine(test.args[1]), test.op == Op::ULt || test.op == Op::SLt ? 1 : 0);
  }

  /// In a rectangle, every load that always runs is one that the program makes too.
  bool hoist(const Obligations& obligations) {
    const bool is_rectangle = !loops_.any([&](int loop) { return nest_.loops[loop].mentions.meets(loops_); });
    const auto fails_before = [&](int other) {
      return other < product_.statement && nest_.statements[other].may_fail &&
             nest_.statements[other].loops.meets(loops_);
    };
    if (!is_rectangle && nest_.loops[loops_.first()].statements.any(fails_before)) return false;
    for (const auto [access, is_conditional] : obligations.accesses) {
      if (is_rectangle && !is_conditional) continue;
      for (const ir::Inst* link = &function_[function_[access].args[1]]; link->op == Op::Subscript;
           link = &function_[link->args[0]]) {
        const std::optional<Polynomial> subscript = nest_.affine(link->args[1]);
        if (!require(Polynomial{}, subscript, 0) || !require(subscript, nest_.affine(link->args[3]), 1)) return false;
      }
    }
    return std::ranges::all_of(obligations.conditions,
                               [&](ValueId test) { return require_condition(function_[test]); });
  }

  /// Columns are always packed, which also pads them. A row stays where it is if the depth walks along it.
  void choose_packing() {
    constexpr int kMostRowsInPlace = 1;  // Arrays, each of which takes an address register for each row.
    ir::SmallVector<ir::ArrayId> in_place;
    float waste_along_depth = 0;
    float waste_along_columns = 0;
    for (Term& term : product_.terms) {
      const bool is_load = term.kind == Term::Kind::Operation && term.inst.op == Op::Load;
      if (is_load && term.varies.contains(product_.columns) && term.varies.meets(product_.depth)) {
        waste_along_depth += waste_of(nest_, term.value, product_.depth.last());
        waste_along_columns += waste_of(nest_, term.value, product_.columns);
      }
      term.is_packed = term.use == Use::Column || (term.use == Use::Row && term.varies.meets(product_.depth));
      if (term.use != Use::Row || !term.is_packed || product_.depth.size() > 1) continue;
      const bool walks_along = is_load && waste_of(nest_, term.value, product_.depth.first()) < 1 &&
                               stride_of(nest_, term.value, product_.depth.first()).kind == Stride::Kind::Constant;
      const bool has_address = !term.varies.contains(product_.rows) || in_place.contains(term.inst.array);
      if (walks_along && !has_address && in_place.size() < kMostRowsInPlace) in_place.push_back(term.inst.array);
      term.is_packed = !walks_along || !(has_address || in_place.contains(term.inst.array));
    }
    product_.packs_along_depth = waste_along_depth < waste_along_columns;
  }

  Nest& nest_;
  const ir::Function& function_;
  analysis::NestDependences& dependences_;
  const analysis::Statement& statement_;
  LoopSet loops_;
  Product product_;
};

}  // namespace

int Product::bytes_of(Use use) const {
  int bytes = 0;
  for (const Term& term : terms) {
    const bool is_cell = use == Use::Cell && term.kind == Term::Kind::Accumulator;
    if (term.use == use || is_cell) bytes += std::max(term.inst.type.lane_bytes(), 1);
  }
  return bytes;
}

bool may_be_product(const Nest& nest, int statement, LoopSet loops) {
  Product product{.statement = statement};
  return LoopFinder(nest, loops, product).run();
}

std::optional<Product> as_product(Nest& nest, analysis::NestDependences& dependences, int statement, LoopSet loops) {
  return Recognizer(nest, dependences, statement, loops).run();
}

}  // namespace lanewise::opt::nests
