#include "opt/nests/product_step.h"

namespace lanewise::opt::nests {
namespace {

using ir::Op;
using Term = Product::Term;
using Use = Term::Use;

constexpr int kMostRows = 8;
constexpr int kMostOperationsForOneVector = 400;

class ProductStepWriter {
 public:
  explicit ProductStepWriter(Product& product)
      : product_(product),
        terms_(product.terms),
        step_(product.step),
        last_use_(terms_.size(), -1),
        users_(terms_.size()) {}

  void run() {
    find_uses();
    for (const Term& term : terms_) {
      if (term.use != Use::Unused || term.kind == Term::Kind::Accumulator)
        step_.widest = std::max(step_.widest, term.inst.type.lane_bytes());
    }
    list_operations();
    cut_into_runs();
    count_registers();
    const auto operations = static_cast<int>(std::max<std::size_t>(step_.of_cell.size(), 1));
    step_.most_copies = std::clamp(kMostOperationsForOneVector / operations, 1, kMostRows);
  }

 private:
  bool is_mixed_operation(int index) const {
    return terms_[index].use == Use::Mixed && terms_[index].kind == Term::Kind::Operation;
  }

  ir::SmallVector<int> args_of(int index) const {
    ir::SmallVector<int> args;
    for (ir::ValueId arg : std::span(terms_[index].inst.args).first(terms_[index].inst.arg_count)) {
      args.push_back(static_cast<int>(arg));
    }
    return args;
  }

  int count() const { return static_cast<int>(terms_.size()); }
  /// A condition may take a whole register.
  int bytes(int index) const {
    return terms_[index].inst.type.is_bool() ? step_.widest : terms_[index].inst.type.lane_bytes();
  }

  void find_uses() {
    for (int index = 0; index < count(); ++index) {
      for (const int arg : is_mixed_operation(index) ? args_of(index) : ir::SmallVector<int>{}) {
        last_use_[arg] = index;
        ++users_[arg];
      }
    }
    for (const Product::Accumulator& accumulator : product_.accumulators) last_use_[accumulator.next] = count();
  }

  /// Whether it becomes part of the addition that uses it.
  bool is_fused(int index) const {
    const ir::Inst& inst = terms_[index].inst;
    if (inst.op != Op::FMul || (inst.flags & ir::kFast) == 0 || users_[index] != 1 || last_use_[index] == count())
      return false;
    const Op user = terms_[last_use_[index]].inst.op;
    return user == Op::FAdd || user == Op::FSub;
  }

  void list_operations() {
    std::vector<bool> is_carried(terms_.size());
    for (int index = 0; index < count(); ++index) {
      const Term& term = terms_[index];
      const ir::Type type = term.inst.type;
      is_carried[index] = term.kind == Term::Kind::Accumulator;
      if (term.use == Use::Column) step_.of_vector.push_back({Op::Load, type});
      if (term.use == Use::Row && term.varies.meets(product_.depth)) step_.of_copy.push_back({Op::Load, type});
      if (!is_mixed_operation(index)) continue;
      const ir::SmallVector<int> args = args_of(index);
      is_carried[index] = std::ranges::any_of(args, [&](int arg) { return is_carried[arg]; });
      const bool is_fma = std::ranges::any_of(args, [&](int arg) { return is_mixed_operation(arg) && is_fused(arg); });
      if (!is_fused(index))
        step_.of_cell.push_back({is_fma ? Op::Fma : term.inst.op, type, terms_[args[0]].inst.type, is_carried[index]});
    }
  }

  /// A run ends where the column operands so far are done with, and another is needed.
  void cut_into_runs() {
    int needed_until = -1;
    for (int index = 0; index < count(); ++index) {
      if (!is_mixed_operation(index)) continue;
      const int earlier = needed_until;
      for (const int arg : args_of(index)) {
        if (terms_[arg].use == Use::Column) needed_until = std::max(needed_until, last_use_[arg]);
      }
      const bool starts_run = earlier >= 0 && earlier < index && needed_until > earlier;
      if (product_.runs.empty() || starts_run) product_.runs.emplace_back();
      product_.runs.back().push_back(index);
    }
  }

  /// Of the mixed terms before `point` that are needed from there on.
  int live_bytes(int point) const {
    int sum = 0;
    for (int index = 0; index < point; ++index) {
      if (terms_[index].use == Use::Mixed && last_use_[index] >= point) sum += bytes(index);
    }
    return sum;
  }

  void count_registers() {
    const int in_cells = product_.bytes_of(Use::Cell);
    step_.cell_bytes = in_cells;
    for (const std::vector<int>& run : product_.runs) {
      step_.cell_bytes = std::max(step_.cell_bytes, live_bytes(run[0]) + in_cells - accumulator_bytes());
      count_registers_in(run);
    }
    for (int index = 0; index < count(); ++index) {
      const Term& term = terms_[index];
      if (term.use == Use::Fixed) step_.fixed_bytes += bytes(index);
      if (term.use == Use::Row && !term.varies.meets(product_.depth)) step_.copy_bytes += bytes(index);
    }
  }

  int accumulator_bytes() const {
    int sum = 0;
    for (const Product::Accumulator& accumulator : product_.accumulators)
      sum += terms_[accumulator.term].inst.type.lane_bytes();
    return sum;
  }

  /// One row at a time holds its operands and temporaries.
  void count_registers_in(const std::vector<int>& run) {
    ir::SmallVector<int> operands;
    int temporaries = 0;
    for (const int index : run) {
      for (const int arg : args_of(index)) {
        if (!operands.contains(arg)) operands.push_back(arg);
      }
      int live = 0;
      for (const int made : run) {
        // What outlives the run takes the place of an accumulator.
        if (made <= index && last_use_[made] > index && last_use_[made] <= run.back() && !is_fused(made))
          live += bytes(made);
      }
      temporaries = std::max(temporaries, live);
    }
    int columns = 0;
    int rows = 0;
    for (const int operand : operands) {
      if (terms_[operand].use == Use::Column) columns += bytes(operand);
      if (terms_[operand].use == Use::Row) rows += bytes(operand);
    }
    step_.vector_bytes = std::max(step_.vector_bytes, columns + temporaries);
    step_.fixed_bytes = std::max(step_.fixed_bytes, rows);
  }

  Product& product_;
  const std::vector<Term>& terms_;
  Step& step_;
  std::vector<int> last_use_;  // By a mixed term; past the end for an accumulator's next value.
  std::vector<int> users_;
};

}  // namespace

void describe_step(Product& product) { ProductStepWriter(product).run(); }

}  // namespace lanewise::opt::nests
