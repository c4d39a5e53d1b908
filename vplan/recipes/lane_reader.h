#pragma once

#include "vplan/cost/bill.h"
#include "vplan/execute/step.h"

/// A varying integer as one scalar for each lane, for accesses that scalar instructions make.
///
/// Going through the stack would take twice as long as the accesses themselves. So the lanes come from 64-bit words,
/// which are taken out of the vectors, or better, loaded again from where the vectors were. A short way from there, or
/// from a strided value, is gone again in scalar code:
///
///     3 * index[i]      word = load i64 index[i]       lane 0: 3 * i32(word)      lane 1: 3 * (word >> 32)
///     phase >> 21       lane 0: phase >> 21            phase += increment         lane 1: phase >> 21
namespace lanewise::vplan {

/// As many bits as are moved between vectors and scalars without crossing from one part of a register to another.
inline constexpr int kBlockBits = 128;

class LaneReader {
 public:
  /// Of a recipe, in a step without idle lanes.
  LaneReader(Step& step, RecipeId id);
  /// Of a row of pieces.
  LaneReader(Step& step, ir::Values pieces) : step_(step), pieces_(std::move(pieces)) {}

  /// The next lane's value, extended by its sign to 64 bits.
  ir::ValueId next();

 private:
  ir::ValueId extend(ir::ValueId value);
  ir::ValueId compute(RecipeId id);
  ir::ValueId unpack(ir::Type element, RecipeId load);
  ir::ValueId extract_word();

  Step& step_;
  RecipeId root_ = RecipeId::none;  // None if the lanes come from `pieces_`.
  ir::Values pieces_;
  int lane_ = 0;
  ir::ValueId word_ = ir::ValueId::none;
  ir::ValueId block_ = ir::ValueId::none;
  ir::ValueId strided_ = ir::ValueId::none;  // The strided source, in the lane before.
};

/// The price of reading all lanes with each of the two. They give the latency.
float price_lanes_of(Bill& bill, RecipeId id);
float price_lanes_of(Bill& bill, ir::Type piece);

}  // namespace lanewise::vplan
