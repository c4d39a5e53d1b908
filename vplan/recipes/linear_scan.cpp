// Linear recurrences of any small order: each iteration makes the carried values `scale * values + offset`, where the
// scale is a square matrix.
//
//     y = a * last + b * before + x[i]        | last   |     | a b |   | last   |   | x[i] |
//     before = last; last = y                 | before |  =  | 1 0 | * | before | + | 0    |
//
// Two such maps in a row are one again, so lanes combine theirs in rounds, as in scan.cpp. Whatever is invariant in
// that is hoisted: with a constant scale its powers, and with a constant offset too, as in a congruential generator,
// all but one map for each piece, which jumps ahead from the start of the step. Follows Kogge and Stone, 1973.

#include "vplan/recipes/linear_scan.h"

#include <bit>

#include "vplan/recipes/reduction.h"
#include "vplan/recipes/scan_parts.h"
#include "vplan/recipes/shuffles.h"

namespace lanewise::vplan {

using ir::Op;
using ir::Type;
using ir::ValueId;
using ir::Values;

// LinearScan (offsets, the scale row by row): the `fields` values after each iteration, one whole row after another.
namespace {

struct Hoisted {
  Hoisted(const Plan& plan, const Recipe& scan) {
    const auto is_invariant = [&](RecipeId operand) { return plan.is_invariant(operand); };
    scale = std::ranges::all_of(std::span(scan.operands).subspan(scan.fields), is_invariant);
    all = std::ranges::all_of(scan.operands, is_invariant);
  }

  bool scale;
  bool all;
};

/// A value that only takes over another, as `before` does `last`, has that one's offsets a lane later. So it needs no
/// arithmetic in the rounds.
struct Lags {
  Lags(const Plan& plan, const Recipe& scan) {
    const int order = scan.fields;
    const std::int64_t one = neutral_element(scan.element.is_float() ? Op::FMul : Op::Mul, scan.element);
    for (int row = 0; row < order; ++row) {
      const auto factors = std::span(scan.operands).subspan(static_cast<std::size_t>(row + 1) * order, order);
      const auto is_zero = [&](RecipeId operand) { return plan.constant(operand) == 0; };
      const auto source = std::ranges::find_if_not(factors, is_zero);
      const bool copies = is_zero(scan.operands[row]) && std::ranges::count_if(factors, is_zero) == order - 1;
      const bool lags = copies && plan.constant(*source) == one && !Hoisted(plan, scan).all;
      const auto column = static_cast<int>(source - factors.begin());
      // Values that only go round in a ring need a leader too.
      int end = column;
      while (lags && end < row && parent[end] != end) end = parent[end];
      parent[row] = lags && end != row ? column : row;
    }
    for (int row = 0; row < order; ++row) {
      for (leader[row] = row; parent[leader[row]] != leader[row]; ++distance[row]) leader[row] = parent[leader[row]];
      leaders += distance[row] == 0 ? 1 : 0;
    }
  }

  std::array<int, kHighestOrder> parent{};    // The value that it takes over, or itself.
  std::array<int, kHighestOrder> leader{};    // At the end of that line.
  std::array<int, kHighestOrder> distance{};  // From the leader, in iterations.
  int leaders = 0;
};

float price_multiply_adds(Bill& bill, Type type, int count) {
  if (type.is_float()) return bill.emit({Op::Fma, type}, count);
  return bill.emit({Op::Mul, type}, count) + bill.emit({Op::Add, type}, count);
}

int rounds_of(Type type) { return std::countr_zero(static_cast<unsigned>(type.lanes)); }

void price_linear_scan(Bill& bill, const Recipe& scan) {
  const Type type = bill.type_of(scan);
  const int order = scan.fields;
  const int entries = order * order;
  const int pieces = bill.lanes / type.lanes;
  const int rounds = rounds_of(type) * pieces;
  const Hoisted hoisted(bill.plan, scan);
  const int leaders = Lags(bill.plan, scan).leaders;

  const int carries = hoisted.all ? 1 : pieces;
  const float applying =
      static_cast<float>(order) * price_multiply_adds(bill, type, order * (leaders * pieces + order * carries));
  bill.emit({Op::Shuffle, type}, (order - leaders) * pieces, bill.is_masked ? 1 : 0);
  bill.carried_cycles = static_cast<float>(carries) * applying;
  bill.latency = applying;
  if (!hoisted.all) {
    price_multiply_adds(bill, type, leaders * order * rounds);
    bill.latency += price_lower_halves(bill, type, order * pieces) + static_cast<float>(rounds_of(type)) * applying;
    bill.emit({Op::Shuffle, type}, order * pieces);
  }
  if (!hoisted.scale) {
    price_lower_halves(bill, type, entries * pieces);
    bill.emit({type.is_float() ? Op::FMul : Op::Mul, type}, entries * rounds);
    price_multiply_adds(bill, type, entries * (order - 1) * rounds);
    bill.emit({Op::Shuffle, type}, entries * pieces);
  }
  if (type.is_float()) price_nan_test(bill, type, leaders * pieces);
  if (!bill.is_masked) return;
  float fetching = 0;
  for (int k = 0; k < order; ++k) fetching = price_lane_of(bill, type, pieces);
  bill.carried_cycles += fetching;
}

/// What some iterations in a row do, in each lane.
struct Map {
  Values offset;  // Those of values that lag are not kept up to date.
  Values scale;   // Row by row.
};

class LinearScanner {
 public:
  LinearScanner(Step& step, RecipeId id)
      : step_(step),
        out_(step.out),
        id_(id),
        scan_(step.plan[id]),
        type_(step.type_of(scan_)),
        order_(scan_.fields),
        pieces_(step.lanes / type_.lanes),
        hoisted_(step.plan, scan_),
        lags_(step.plan, scan_) {}

  void run() {
    for (int piece = 0; piece < pieces_; ++piece) maps_.push_back(map_of_piece(piece));
    const Values carry(step_.state(id_));
    Scanned scanned = hoisted_.all ? jumping_ahead(carry) : piece_by_piece(carry);
    if (type_.is_float()) {
      const auto iteration = [&](int piece, const Values& before) { return iterate(maps_[piece], before); };
      scanned = in_order_if(step_, are_nan(scanned), scanned, carry, iteration, /*keeps_nan=*/true);
    }
    set_scanned(step_, id_, scanned);
  }

 private:
  enum class Rows : std::uint8_t { All, Leaders };

  Map map_of_piece(int piece) {
    Map map;
    for (int k = 0; k < std::ssize(scan_.operands); ++k) {
      (k < order_ ? map.offset : map.scale).push_back(step_.piece(scan_.operands[k], type_.lanes, piece));
    }
    return map;
  }

  std::vector<Values> are_nan(const Scanned& scanned) {
    std::vector<Values> tests(pieces_);
    for (int piece = 0; piece < pieces_; ++piece) {
      for (int row = 0; row < order_; ++row) {
        const ValueId vector = scanned.pieces[piece][row];
        if (lags_.distance[row] == 0) tests[piece].push_back(out_.binary(Op::FNe, vector, vector));
      }
    }
    return tests;
  }

  /// The values after each lane.
  Values outcome(const Map& prefix, const Values& carry) {
    Values after = apply(prefix, carry, Rows::Leaders);
    for (int distance = 1; distance < order_; ++distance) {
      for (int row = 0; row < order_; ++row) {
        const int parent = lags_.parent[row];
        if (lags_.distance[row] == distance) after[row] = shift_in(out_, carry[parent], after[parent], 1);
      }
    }
    return after;
  }

  /// The next carry has a map of its own, so that it need not wait for a shuffle.
  Scanned piece_by_piece(Values carry) {
    Scanned scanned;
    for (const Map& own : maps_) {
      const Map prefix = combine_lanes(own);
      scanned.pieces.push_back(outcome(prefix, carry));
      carry = apply(last_lane(prefix), carry);
    }
    scanned.carry = carry;
    return scanned;
  }

  Scanned jumping_ahead(const Values& carry) {
    Scanned scanned;
    const Map own = combine_lanes(maps_[0]);
    Map prefix = own;
    for (int piece = 0; piece < pieces_; ++piece) {
      if (piece > 0) prefix = compose(own, last_lane(prefix));
      scanned.pieces.push_back(apply(prefix, carry));
    }
    scanned.carry = apply(last_lane(prefix), carry);
    return scanned;
  }

  /// Hoisted work is priced with the set-up.
  Emitter::Account account_for(bool is_hoisted) { return {out_, is_hoisted ? RecipeId::none : id_}; }

  /// Moves each vector of a map, given its lag, and the value that its place has in the map that changes nothing.
  template <class Move>
  Map moved(const Map& map, Move move) {
    const ValueId zero = out_.constant(type_, 0);
    const ValueId one = type_.is_float() ? out_.builder.float_constant(type_, 1) : out_.constant(type_, 1);
    Map result;
    const Emitter::Account offsets = account_for(hoisted_.all);
    for (int row = 0; row < order_; ++row) {
      result.offset.push_back(move(map.offset[lags_.leader[row]], lags_.distance[row], zero));
    }
    const Emitter::Account scales = account_for(hoisted_.scale);
    for (int k = 0; k < order_ * order_; ++k) {
      result.scale.push_back(move(map.scale[k], 0, k / order_ == k % order_ ? one : zero));
    }
    return result;
  }

  Map last_lane(const Map& map) {
    return moved(map, [&](ValueId vector, int lag, ValueId neutral) {
      const int lane = lag < type_.lanes ? type_.lanes - 1 - lag : type_.lanes;
      return out_.shuffle(vector, lag < type_.lanes ? vector : neutral,
                          ShuffleMask(type_.lanes, static_cast<std::uint8_t>(lane)));
    });
  }

  /// Gives each lane the map of all the lanes up to it.
  Map combine_lanes(Map map) {
    for (int half = 1; half < type_.lanes; half *= 2) {
      const auto move = [&](ValueId vector, int lag, ValueId neutral) {
        return from_lower_half(out_, vector, half, neutral, 1, lag);
      };
      map = compose(map, moved(map, move));
    }
    return map;
  }

  Map compose(const Map& later, const Map& earlier) {
    const Emitter::Account offsets = account_for(hoisted_.all);
    Map both{apply(later, earlier.offset, Rows::Leaders), {}};
    const Emitter::Account scales = account_for(hoisted_.scale);
    for (int row = 0; row < order_; ++row) {
      for (int column = 0; column < order_; ++column) {
        ValueId sum =
            out_.binary(type_.is_float() ? Op::FMul : Op::Mul, entry(later, row, 0), entry(earlier, 0, column));
        for (int k = 1; k < order_; ++k) sum = multiply_add(entry(later, row, k), entry(earlier, k, column), sum);
        both.scale.push_back(sum);
      }
    }
    return both;
  }

  Values apply(const Map& map, const Values& values, Rows rows = Rows::All) {
    Values sums = map.offset;
    for (int row = 0; row < order_; ++row) {
      if (rows == Rows::Leaders && lags_.distance[row] != 0) continue;
      for (int k = 0; k < order_; ++k) sums[row] = multiply_add(entry(map, row, k), values[k], sums[row]);
    }
    return sums;
  }

  /// The same for one iteration's own map, in which a value that the source does not read must not bring its infinity.
  Values iterate(const Map& map, const Values& values) {
    Values sums = map.offset;
    for (int row = 0; row < order_; ++row) {
      for (int k = 0; k < order_; ++k) {
        if (step_.plan.constant(scan_.operands[order_ + row * order_ + k]) == 0) continue;
        sums[row] = multiply_add(entry(map, row, k), values[k], sums[row]);
      }
    }
    return sums;
  }

  ValueId entry(const Map& map, int row, int column) const { return map.scale[row * order_ + column]; }

  ValueId multiply_add(ValueId a, ValueId b, ValueId addend) {
    if (type_.is_float()) return out_.op(Op::Fma, type_, {a, b, addend});
    return out_.binary(Op::Add, out_.binary(Op::Mul, a, b), addend);
  }

  Step& step_;
  Emitter& out_;
  RecipeId id_;
  const Recipe& scan_;
  Type type_;
  int order_;
  int pieces_;  // Of each value.
  Hoisted hoisted_;
  Lags lags_;
  std::vector<Map> maps_;  // Of each piece's own iterations.
};

Values start_linear_scan(Step& step, RecipeId id, ValueId /*initial*/) {
  const Recipe& scan = step.plan[id];
  Values carry;
  for (int k = 0; k < scan.fields; ++k) {
    ValueId initial = step.initial[(scan.imm >> (kBitsPerPhi * k)) % (1 << kBitsPerPhi)];
    // Only the low bits of an integer may matter.
    if (scan.element.is_integer()) initial = step.out.resize(scan.element, initial, false);
    carry.push_back(step.out.broadcast(initial, step.lanes_of(id)));
  }
  return carry;
}

void advance_linear_scan(Step& step, RecipeId id) {
  if (!step.is_masked()) return;
  const int lanes = step.lanes_of(id);
  const Values rows = step.pieces(id);
  const std::size_t pieces = step.lanes / lanes;
  const ValueId last = step.out.binary(Op::Add, step.count(), -1);
  for (int k = 0; k < step.plan[id].fields; ++k) {
    const ValueId value = lane_of(step.out, std::span(rows).subspan(k * pieces, pieces), last);
    step.next_state(id)[k] = step.out.broadcast(value, lanes);
  }
}

float linear_scan_setup_cycles(const Bill& bill, const Recipe& scan) {
  if (!Hoisted(bill.plan, scan).scale) return 0;
  const Type type = bill.type_of(scan);
  const float multiplying = bill.prices.cost({type.is_float() ? Op::Fma : Op::Mul, type}).latency;
  const float round = bill.prices.cost({Op::Shuffle, type}).latency + static_cast<float>(scan.fields) * multiplying;
  return static_cast<float>(rounds_of(type)) * round;
}

/// The phis are splices of its components, and give the live-outs.
constexpr CarriedBehavior kCarriedLinearScan{start_linear_scan, advance_linear_scan, nullptr, linear_scan_setup_cycles};

}  // namespace
const Behavior behaviors::kLinearScan{"vv*", price_linear_scan,
                                      [](Step& step, RecipeId id) { LinearScanner(step, id).run(); }, nullptr,
                                      &kCarriedLinearScan};

// Component (linear scan): its value number `imm`.
namespace {

ValueId component(Step& step, RecipeId id, int lanes, int index) {
  const Recipe& recipe = step.plan[id];
  return step.piece(recipe.operands[0], lanes, static_cast<int>(recipe.imm) * step.pieces_of(recipe) + index);
}

}  // namespace
const Behavior behaviors::kComponent{"v", costs_nothing, nullptr, component};

}  // namespace lanewise::vplan
