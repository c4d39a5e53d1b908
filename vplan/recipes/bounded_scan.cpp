// An integer that is added to and then bounded, as in an edit distance, a queue's length or the best sum
// of a run:
//
//     row[j] = min(row[j - 1] + 1, others)          length = max(length + arrivals - served, 0)
//
// Two maps `max(x + gain, bound)` in a row are one again, with the gain g1 + g2 and the bound max(b1 + g2, b2). So
// lanes combine theirs in rounds, as in scan.cpp. That is wrong where a sum wraps, so each lane checks its value
// against the lane before, and a step in which one disagrees is done again in order.

#include <bit>

#include "vplan/recipes/scan_parts.h"
#include "vplan/recipes/shuffles.h"

namespace lanewise::vplan {

using ir::kNoValue;
using ir::Op;
using ir::Type;
using ir::ValueId;
using ir::Values;

// BoundedScan (gain, bound, bonus, [limit]): the value x after each iteration, which makes it
// `op(x + gain, bound) + bonus`. In the lanes of the mask it becomes `bound + bonus`. With a limit, there is no mask,
// and `other_op` bounds it on the other side too, before the bonus.
namespace {

bool has_limit(const Recipe& scan) { return scan.operands.size() == 4; }

bool has_steady_gain(const Plan& plan, const Recipe& scan) {
  return plan.is_invariant(scan.operands[0]) && plan.is_invariant(scan.operands[2]);
}

void price_bounded_scan(Bill& bill, const Recipe& scan) {
  const Type type = bill.type_of(scan);
  const Type mask = bill.mask_type(type.lanes);
  const int pieces = bill.pieces_of(scan);
  const int rounds = std::countr_zero(static_cast<unsigned>(type.lanes));
  const int maps = (rounds + 2) * pieces;
  float applying = bill.emit({Op::Add, type}, maps) + bill.emit({scan.op, type}, maps);
  if (has_limit(scan)) {
    applying += bill.emit({scan.other_op, type}, maps);
    for (Op op : {Op::Add, scan.op}) bill.emit({op, type}, rounds * pieces);
    price_lower_halves(bill, type, pieces);
  }
  if (scan.is_masked()) {
    applying += bill.emit({Op::Select, type}, maps);
    bill.emit({Op::Shuffle, mask}, rounds * pieces);
    bill.emit({Op::Or, mask}, rounds * pieces);
  }
  bill.latency = price_lower_halves(bill, type, pieces) + static_cast<float>(rounds + 1) * applying;
  bill.carried_cycles = static_cast<float>(pieces) * (bill.emit({Op::Shuffle, type}, 2 * pieces) + applying);

  const float gains_vary = has_steady_gain(bill.plan, scan) ? 0 : 1;
  price_lower_halves(bill, type, 2 * pieces, gains_vary);
  bill.emit({Op::Add, type}, rounds * pieces, gains_vary);
  bill.emit({Op::Add, type}, (has_limit(scan) ? 4 : 3) * pieces, bill.plan.constant(scan.operands[2]) == 0 ? 0 : 1);
  bill.emit({Op::Ne, mask, type}, pieces);
  price_doubts(bill, type.lanes, pieces);
  if (bill.is_masked) bill.carried_cycles += price_last_value(bill, bill.recipe());
}

class BoundedScanner {
 public:
  BoundedScanner(Step& step, RecipeId id)
      : step_(step), out_(step.out), id_(id), scan_(step.plan[id]), type_(step.type_of(scan_)) {}

  void run() {
    const Values first(step_.state(id_));
    Scanned scanned{.pieces = {}, .carry = first};
    std::vector<Values> doubts;
    for (int piece = 0; piece < step_.pieces_of(scan_); ++piece) {
      const ValueId carry = scanned.carry[0];
      const ValueId after = apply(combine_lanes(with_bonus(piece)), carry);
      doubts.push_back({out_.binary(Op::Ne, after, iterate(piece, shift_in(out_, carry, after, 1)))});
      scanned.pieces.push_back({after});
      scanned.carry = {broadcast_last(out_, after)};
    }
    const auto iteration = [&](int piece, const Values& before) { return Values{iterate(piece, before[0])}; };
    set_scanned(step_, id_, in_order_if(step_, doubts, scanned, first, iteration));
  }

 private:
  struct Map {
    ValueId gain;
    ValueId bound;
    ValueId resets = kNoValue;
    ValueId limit = kNoValue;
  };

  ValueId operand(int k, int piece) { return step_.piece(scan_.operands[k], type_.lanes, piece); }

  Map own_map(int piece) {
    Map map{operand(0, piece), operand(1, piece)};
    if (scan_.is_masked()) map.resets = step_.piece(scan_.mask, type_.lanes, piece);
    if (has_limit(scan_)) map.limit = operand(3, piece);
    return map;
  }

  Map with_bonus(int piece) {
    Map map = own_map(piece);
    for (ValueId* part : {&map.gain, &map.bound, &map.limit}) {
      if (*part != kNoValue) *part = out_.binary(Op::Add, *part, operand(2, piece));
    }
    return map;
  }

  ValueId apply(const Map& map, ValueId value) {
    const ValueId bounded = out_.binary(scan_.op, out_.binary(Op::Add, value, map.gain), map.bound);
    if (map.limit != kNoValue) return out_.binary(scan_.other_op, bounded, map.limit);
    return map.resets == kNoValue ? bounded : out_.select(map.resets, map.bound, bounded);
  }

  /// Exactly as the source does it.
  ValueId iterate(int piece, ValueId before) {
    const ValueId bounded = apply(own_map(piece), before);
    return out_.binary(Op::Add, bounded, operand(2, piece));
  }

  /// Gives each lane the map of all the lanes up to it. In a round, a lower half meets its own bounds with no gain.
  Map combine_lanes(Map map) {
    const ValueId zero = out_.constant(type_, 0);
    for (int half = 1; half < type_.lanes; half *= 2) {
      ShuffleMask upper_halves;
      for (int lane = 0; lane < type_.lanes; ++lane) {
        upper_halves.push_back(static_cast<std::uint8_t>((lane & half) != 0 ? lane : type_.lanes + lane));
      }
      const ValueId gain = out_.shuffle(map.gain, zero, upper_halves);
      if (map.limit != kNoValue) {
        map.limit = apply({gain, map.bound, kNoValue, map.limit}, from_lower_half(out_, map.limit, half, map.limit));
      }
      map.bound = apply({gain, map.bound, map.resets}, from_lower_half(out_, map.bound, half, map.bound));
      map.gain = out_.binary(Op::Add, map.gain, from_lower_half(out_, map.gain, half, zero));
      if (map.resets == kNoValue) continue;
      map.resets = out_.binary(Op::Or, map.resets, from_lower_half(out_, map.resets, half, map.resets));
    }
    return map;
  }

  Step& step_;
  Emitter& out_;
  RecipeId id_;
  const Recipe& scan_;
  Type type_;
};

/// Its phi is a splice of it, and gives the live-out.
constexpr CarriedBehavior kCarriedBoundedScan{start_in_last_lane,
                                              [](Step& step, RecipeId id) { carry_last_active_lane(step, id, id); },
                                              nullptr, last_lane_setup_cycles};

}  // namespace
const Behavior behaviors::kBoundedScan{"vvv*", price_bounded_scan,
                                       [](Step& step, RecipeId id) { BoundedScanner(step, id).run(); }, nullptr,
                                       &kCarriedBoundedScan};

}  // namespace lanewise::vplan
