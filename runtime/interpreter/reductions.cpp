#include "runtime/interpreter/reductions.h"

#include <bit>
#include <cmath>
#include <utility>

#include "runtime/interpreter/arrays.h"
#include "runtime/interpreter/float_sum.h"
#include "runtime/interpreter/shapes.h"

namespace lanewise::runtime::interpreter {
namespace {

using dsl::Op;
using dsl::Reduction;

template <class Float>
using BitsOf = std::conditional_t<sizeof(Float) == 4, std::uint32_t, std::uint64_t>;

Bits combine(Op op, dsl::Type type, Bits a, Bits b) { return dsl::apply(op, type, type, std::array{a, b}); }

bool holds(Op op, dsl::Type type, Bits a, Bits b) {
  return dsl::apply(op, dsl::Type::Bool, type, std::array{a, b}) != 0;
}
bool is_nan(dsl::Type type, Bits value) { return holds(Op::NotEqual, type, value, value); }

/// Reduces all of one array of floats.
template <class Float>
class FloatReducer {
 public:
  FloatReducer(State& state, const Expr& expr, const Array& array) : state_(state), expr_(expr), array_(array) {}

  Bits reduce() const {
    Float result = 0;
    switch (expr_.reduction) {
      case Reduction::Sum: result = sum(std::identity()); break;
      case Reduction::Prod: result = product(); break;
      case Reduction::Mean: result = mean(); break;
      case Reduction::Var: result = variance(); break;
      default: result = std::sqrt(variance());
    }
    return std::bit_cast<BitsOf<Float>>(result);
  }

  /// Of `term_at` each index.
  template <class TermAt>
  Float sum_in_order(TermAt term_at) const {
    FloatSum<Float> sum(expr_, array_);
    state_.for_each_index(array_, expr_.position, [&](const Extents& index) { sum.add(term_at(index)); });
    return sum.total();
  }

  static Float at(const Array& array, const Extents& index) {
    return std::bit_cast<Float>(static_cast<BitsOf<Float>>(array.at(index).get()));
  }

 private:
  bool counts(Float element) const { return !expr_.along.skips_nan || !std::isnan(element); }

  template <class Term>
  Float sum(Term term) const {
    return sum_in_order([&](const Extents& index) {
      const Float element = at(array_, index);
      return counts(element) ? term(element) : 0;
    });
  }

  template <class Visit>
  void for_each_counted(Visit visit) const {
    state_.for_each_index(array_, expr_.position, [&](const Extents& index) {
      if (counts(at(array_, index))) visit(at(array_, index));
    });
  }

  Float product() const {
    Float result = 1;
    for_each_counted([&](Float element) { result *= element; });
    return result;
  }

  double count() const {
    double result = 0;
    for_each_counted([&](Float) { ++result; });
    return result;
  }

  Float mean() const { return static_cast<Float>(sum(std::identity()) / count()); }

  Float variance() const {
    const Float middle = mean();
    const Float squares = sum([&](Float element) { return (element - middle) * (element - middle); });
    const double freedom = std::max(count() - expr_.along.ddof, 0.0);
    return expr_.along.skips_nan && freedom == 0 ? NAN : static_cast<Float>(squares / freedom);
  }

  State& state_;
  const Expr& expr_;
  const Array& array_;
};

Bits fold(State& state, const Expr& expr, const Array& array, Op op) {
  Bits result = op == Op::And || op == Op::Multiply ? 1 : 0;
  state.for_each_index(array, expr.position,
                       [&](const Extents& index) { result = combine(op, expr.type, result, array.at(index).get()); });
  return result;
}

Bits find_extreme(State& state, const Expr& expr, const Array& array) {
  const dsl::Type type = expr.arg(0).type;
  const bool is_least = expr.reduction == Reduction::Min || expr.reduction == Reduction::ArgMin;
  const auto worst = std::bit_cast<Bits>(is_least ? HUGE_VAL : -HUGE_VAL);
  Bits best = 0;
  std::int64_t where = -1;
  std::int64_t position = 0;
  bool has_number = false;
  state.for_each_index(array, expr.position, [&](const Extents& index) {
    Bits candidate = array.at(index).get();
    has_number |= !is_nan(type, candidate);
    if (expr.along.skips_nan && is_nan(type, candidate))
      candidate = dsl::apply(Op::Convert, type, dsl::Type::F64, {&worst, 1});
    const bool beats = holds(is_least ? Op::Less : Op::Greater, type, candidate, best);
    if (where < 0 || beats || (is_nan(type, candidate) && !is_nan(type, best))) {
      best = candidate;
      where = position;
    }
    ++position;
  });
  if (expr.reduction == Reduction::Min || expr.reduction == Reduction::Max)
    return has_number ? best : array.at({}).get();
  if (expr.along.skips_nan && !has_number) fail(FailureKind::OnlyNans, expr.position);
  return where;
}

Bits reduce_all(State& state, const Expr& expr, const Array& array) {
  if (finds_extreme(expr.reduction)) return find_extreme(state, expr, array);
  if (expr.type == dsl::Type::F32) return FloatReducer<float>(state, expr, array).reduce();
  if (expr.type == dsl::Type::F64) return FloatReducer<double>(state, expr, array).reduce();
  if (expr.type == dsl::Type::Bool)
    return fold(state, expr, array, expr.reduction == Reduction::Any ? Op::Or : Op::And);
  return fold(state, expr, array, expr.reduction == Reduction::Sum ? Op::Add : Op::Multiply);
}

/// The axes of `array` that are among those `along`, or else the others.
Array axes_of(const Array& array, dsl::Along along, bool are_among) {
  Array part = array.origin();
  for (int axis = 0; axis < array.rank; ++axis) {
    if (along.has(axis) == are_among) part.add_axis(array.shape[axis], array.strides[axis]);
  }
  return part;
}

template <class Float>
Bits sum_of_products(State& state, const Expr& expr, const Array& a, const Array& b) {
  using Reducer = FloatReducer<Float>;
  const auto product = [&](const Extents& index) { return Reducer::at(a, index) * Reducer::at(b, index); };
  return std::bit_cast<BitsOf<Float>>(Reducer(state, expr, a).sum_in_order(product));
}

/// Of a row and a column.
Bits dot_product(State& state, const Expr& expr, const Array& row, const Array& column) {
  const dsl::Type type = expr.type;
  if (dsl::is_float(type) && expr.arg(1).rank == 1) {
    return (type == dsl::Type::F32 ? sum_of_products<float> : sum_of_products<double>)(state, expr, row, column);
  }
  Bits total = 0;
  state.for_each_index(row, expr.position, [&](const Extents& index) {
    const std::array args{row.at(index).get(), column.at(index).get(), total};
    total = dsl::is_float(type) ? dsl::apply(Op::Fma, type, type, args) : dsl::wrap(type, args[0] * args[1] + total);
  });
  return total;
}

}  // namespace

ArrayRef reduce(State& state, const Expr& expr, const Array& operand) {
  Array part = axes_of(operand, expr.along, true);
  if (finds_extreme(expr.reduction) && part.empty()) fail(FailureKind::EmptyReduction, expr.position);
  Array starts = reduced_model(expr, operand);
  starts.data = operand.data;
  ArrayRef result = allocate_like(state, starts, expr);
  state.for_each_index(*result, expr.position, [&](const Extents& index) {
    part.data = starts.at(index).address;
    result->at(index).set(reduce_all(state, expr, part));
  });
  return result;
}

ArrayRef running_sum(State& state, const Expr& expr, const Array& terms) {
  ArrayRef result = allocate_like(state, running_sum_model(expr, terms), expr);
  Array totals = *result;  // In the shape of the terms.
  totals.rank = terms.rank;
  totals.shape = terms.shape;
  totals.make_dense();
  const Address step = expr.rank == 1 ? dsl::size_of(expr.type) : totals.strides[std::countr_zero(expr.along.axes)];
  state.for_each_index(terms, expr.position, [&](const Extents& index) {
    Bits term = terms.at(index).get();
    if (expr.along.skips_nan && is_nan(expr.type, term)) term = 0;
    bool is_first = true;
    for (int axis = 0; axis < terms.rank; ++axis) is_first &= !expr.along.has(axis) || index[axis] == 0;
    const Cell total = totals.at(index);
    total.set(is_first ? term : combine(Op::Add, expr.type, Cell{expr.type, total.address - step}.get(), term));
  });
  return result;
}

ArrayRef matrix_product(State& state, const Expr& expr, const Array& a, const Array& b) {
  ArrayRef result = allocate_like(state, product_model(expr, a, b), expr);
  // Each operand is split into the axis along which it is multiplied, and the others, which are lined up with the
  // result's.
  const dsl::Along depth_of_a{.axes = static_cast<std::uint8_t>(1 << (a.rank - 1))};
  const dsl::Along depth_of_b{.axes = static_cast<std::uint8_t>(1 << std::max(b.rank - 2, 0))};
  Array row = axes_of(a, depth_of_a, true);
  Array column = axes_of(b, depth_of_b, true);
  Array rows = axes_of(a, depth_of_a, false);
  Array columns = axes_of(b, depth_of_b, false);
  if (b.rank > 1) rows.add_axis(1, 0);
  if (a.rank > 1 && b.rank > 1) {
    const int last = --columns.rank;
    const Address stride = columns.strides[last];
    columns.add_axis(1, 0);
    columns.add_axis(b.shape[b.rank - 1], stride);
  }
  rows = broadcast_to(rows, *result);
  columns = broadcast_to(columns, *result);
  state.for_each_index(*result, expr.position, [&](const Extents& index) {
    row.data = rows.at(index).address;
    column.data = columns.at(index).address;
    result->at(index).set(dot_product(state, expr, row, column));
  });
  return result;
}

}  // namespace lanewise::runtime::interpreter
