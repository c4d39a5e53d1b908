#include "vplan/recipes/scan_parts.h"

#include "vplan/recipes/arithmetic.h"
#include "vplan/recipes/shuffles.h"

namespace lanewise::vplan {

using ir::kNoValue;
using ir::Op;
using ir::Type;
using ir::ValueId;
using ir::Values;

namespace {

/// Each round hands every lane's values on to the next lane, so after k rounds the first k are final.
Values piece_in_order(Emitter& out, int piece, const Values& carry, const Iteration& iteration) {
  ir::Builder& builder = out.builder;
  ir::Join done(builder);
  builder.begin_loop();
  builder.function()[builder.current()].is_brief = true;
  const ValueId round = builder.loop_phi(builder.i64(1));
  Values phis;
  for (ValueId value : carry) phis.push_back(builder.loop_phi(value));
  Values before;
  for (std::size_t k = 0; k < phis.size(); ++k) before.push_back(shift_in(out, carry[k], phis[k], 1));
  const Values next = iteration(piece, before);
  done.arrive_if(builder.binary(Op::Eq, round, out.type_of(carry[0]).lanes), next);
  builder.set_next(round, builder.binary(Op::Add, round, 1));
  for (std::size_t k = 0; k < phis.size(); ++k) builder.set_next(phis[k], next[k]);
  builder.end_loop();
  return done.start();
}

/// Gives the pieces, and then the next carry.
Values step_in_order(Emitter& out, int pieces, Values carry, const Iteration& iteration) {
  Values redone;
  for (int piece = 0; piece < pieces; ++piece) {
    carry = piece_in_order(out, piece, carry, iteration);
    redone.append(carry);
    for (ValueId& value : carry) value = broadcast_last(out, value);
  }
  redone.append(carry);
  return redone;
}

ValueId are_all_nan(Emitter& out, const Values& vectors) {
  Values are_numbers;
  for (ValueId vector : vectors) are_numbers.push_back(out.binary(Op::FEq, vector, vector));
  return out.unary(Op::Not, any(out, are_numbers));
}

}  // namespace

ValueId from_lower_half(Emitter& out, ValueId vector, int half, ValueId neutral, int stride, int lag) {
  const int lanes = out.type_of(vector).lanes;
  ShuffleMask pattern;
  for (int lane = 0; lane < lanes; ++lane) {
    const int past_middle = lane % half;
    const int source = lane - (past_middle / stride + 1) * stride - lag;
    const bool has_source = (lane & half) != 0 && source >= lane - past_middle - half;
    pattern.push_back(static_cast<std::uint8_t>(has_source ? source : lanes + lane));
  }
  return out.shuffle(vector, neutral, pattern);
}

float price_lower_halves(Bill& bill, Type type, int count, float repeats, int first_half) {
  // Within 16 bytes, a shuffle is a cheap one.
  const Type cheap = type.is_bool() ? type : type.with_lanes(std::min<int>(type.lanes, 16 / type.lane_bytes()));
  float latency = 0;
  for (int half = first_half; half < type.lanes; half *= 2) {
    latency += bill.emit({Op::Shuffle, half < cheap.lanes ? cheap : type}, count, repeats);
  }
  return repeats * latency;
}

void price_doubts(Bill& bill, int lanes, int vectors) {
  if (bill.active(RecipeId::none, lanes)) bill.emit({Op::And, bill.mask_type(lanes)}, vectors);
  price_any(bill, lanes, vectors);
  bill.branch();
}

Scanned in_order_if(Step& step, const std::vector<Values>& doubts, const Scanned& scanned, const Values& carry,
                    const Iteration& iteration, bool keeps_nan) {
  Emitter& out = step.out;
  const auto pieces = static_cast<int>(scanned.pieces.size());
  Values usual;
  Values active_doubts;
  for (int piece = 0; piece < pieces; ++piece) {
    const ValueId active = step.active(RecipeId::none, out.type_of(carry[0]).lanes, piece);
    for (ValueId doubt : doubts[piece])
      active_doubts.push_back(active == kNoValue ? doubt : out.binary(Op::And, doubt, active));
    usual.append(scanned.pieces[piece]);
  }
  usual.append(scanned.carry);
  const Values merged = unless_rare(out, any(out, active_doubts), [&](bool is_usual) {
    if (is_usual) return usual;
    ir::Join done(out.builder);
    if (keeps_nan) done.arrive_if(are_all_nan(out, carry), usual);
    done.arrive(step_in_order(out, pieces, carry, iteration));
    return done.start();
  });

  const auto group = [&](int k) { return Values(std::span(merged).subspan(k * carry.size(), carry.size())); };
  Scanned result{.pieces = {}, .carry = group(pieces)};
  for (int piece = 0; piece < pieces; ++piece) result.pieces.push_back(group(piece));
  return result;
}

void price_nan_test(Bill& bill, Type type, int vectors) {
  bill.emit({Op::FNe, bill.mask_type(type.lanes), type}, vectors);
  price_doubts(bill, type.lanes, vectors);
}

void set_scanned(Step& step, RecipeId id, const Scanned& scanned) {
  std::ranges::copy(scanned.carry, step.next_state(id).begin());
  Values rows;
  for (std::size_t k = 0; k < scanned.carry.size(); ++k) {
    for (const Values& piece : scanned.pieces) rows.push_back(piece[k]);
  }
  step.set_pieces(id, rows);
}

}  // namespace lanewise::vplan
