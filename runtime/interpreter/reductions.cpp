#include "runtime/interpreter/reductions.h"

#include <bit>
#include <numeric>
#include <utility>

#include "runtime/interpreter/arrays.h"
#include "runtime/scalar.h"

namespace lanewise::runtime::interpreter {
namespace {

using dsl::Op;
using dsl::Reduction;

// The order of a float sum, as the language's manual states it.
constexpr std::int64_t kSumBlockElements = 16384;
constexpr std::size_t kPartialSumBytes = 256;
constexpr std::int64_t kShortestRowAlone = 256;
constexpr std::int64_t kFewestRowsAlone = 64;

/// The sum of a sequence of floats.
template <class Float>
class BlockSum {
 public:
  void add(Float term) {
    partials_[added_ % partials_.size()] += term;
    if (++added_ % kSumBlockElements == 0) finish_block();
  }

  Float finish() {
    finish_block();
    return total_;
  }

 private:
  void finish_block() {
    for (std::size_t width = partials_.size() / 2; width > 0; width /= 2) {
      for (std::size_t j = 0; j < width; ++j) partials_[j] += partials_[j + width];
    }
    total_ += partials_[0];
    partials_.fill(0);
  }

  std::array<Float, kPartialSumBytes / sizeof(Float)> partials_{};
  Float total_ = 0;
  std::int64_t added_ = 0;
};

template <class Float>
[[gnu::noinline]] Float float_sum(State& state, const Array& array, dsl::Position position) {
  if (array.empty()) return 0;
  const int last = array.rank - 1;
  const std::int64_t rows =
      std::accumulate(array.shape.begin(), array.shape.begin() + last, std::int64_t{1}, std::multiplies());
  const bool goes_by_rows = array.shape[last] >= kShortestRowAlone && rows >= kFewestRowsAlone;
  BlockSum<Float> all;
  BlockSum<Float> row;
  state.for_each_index(array, position, [&](const Extents& index) {
    (goes_by_rows ? row : all).add(*static_cast<const Float*>(array.at(index)));
    if (goes_by_rows && index[last] + 1 == array.shape[last]) all.add(std::exchange(row, {}).finish());
  });
  return all.finish();
}

[[gnu::noinline]] Bits fold(State& state, const Expr& expr, const Array& array) {
  const Op op = expr.reduction == Reduction::Sum ? Op::Add : expr.reduction == Reduction::Any ? Op::Or : Op::And;
  Bits result = op == Op::And ? 1 : 0;
  state.for_each_index(array, expr.position, [&](const Extents& index) {
    result = dsl::apply(op, expr.type, expr.type, std::array{result, load(array.type, array.at(index))});
  });
  return result;
}

[[gnu::noinline]] Bits find_extreme(State& state, const Expr& expr, const Array& array) {
  if (array.empty()) fail(FailureKind::EmptyReduction, expr.position);
  const Op beats = expr.reduction == Reduction::Min || expr.reduction == Reduction::ArgMin ? Op::Less : Op::Greater;
  Bits best = load(array.type, pointer_to(array.data));
  std::int64_t where = 0;
  const auto holds = [&](Op op, Bits a, Bits b) {
    return dsl::apply(op, dsl::Type::Bool, array.type, std::array{a, b}) != 0;
  };
  const auto is_nan = [&](Bits value) { return holds(Op::NotEqual, value, value); };
  state.for_each_index(array, expr.position, [&](const Extents& index) {
    const Bits candidate = load(array.type, array.at(index));
    if (holds(beats, candidate, best) || (is_nan(candidate) && !is_nan(best))) {
      best = candidate;
      where = index[0];
    }
  });
  return expr.reduction == Reduction::Min || expr.reduction == Reduction::Max ? best : where;
}

}  // namespace

Bits reduce(State& state, const Expr& expr) {
  const ArrayRef operand = array_of(state, expr.arg(0));
  switch (expr.reduction) {
    case Reduction::Sum:
      if (expr.type == dsl::Type::F32)
        return std::bit_cast<std::uint32_t>(float_sum<float>(state, *operand, expr.position));
      if (expr.type == dsl::Type::F64) return std::bit_cast<Bits>(float_sum<double>(state, *operand, expr.position));
      [[fallthrough]];
    case Reduction::Any:
    case Reduction::All: return fold(state, expr, *operand);
    default: return find_extreme(state, expr, *operand);
  }
}

}  // namespace lanewise::runtime::interpreter
