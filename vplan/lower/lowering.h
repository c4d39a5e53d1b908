#pragma once

#include "analysis/ranges.h"
#include "ir/builder.h"
#include "vplan/lower/rules.h"

namespace lanewise::vplan {

/// The last step on the way into the emitted code: each operation becomes ones that every target has.
class Lowering {
 public:
  Lowering(ir::Builder& builder, const LoweringRules& rules) : builder_(builder), rules_(rules) {}

  /// Emits `inst`, whose operands are emitted already. It adds no blocks. `first` and `second` bound its operands.
  ir::ValueId emit(ir::Inst inst, analysis::Interval first = {}, analysis::Interval second = {});
  ir::ValueId binary(ir::Op op, ir::ValueId a, ir::ValueId b);

  /// `mask` may be none.
  ir::ValueId load(ir::Type type, ir::ArrayId array, ir::ValueId base, ir::ValueId index,
                   ir::ValueId mask = ir::ValueId::none);
  void store(ir::ArrayId array, ir::ValueId base, ir::ValueId index, ir::ValueId value,
             ir::ValueId mask = ir::ValueId::none, std::uint8_t flags = 0);
  /// The address of element `index`.
  ir::ValueId address(ir::ValueId base, ir::ValueId index, int element_bytes);

  /// Takes masks too.
  ir::ValueId shuffle(ir::ValueId a, ir::ValueId b, std::span<const std::uint8_t> pattern);
  /// Combines the lanes of a vector pairwise, half against half, into a scalar.
  ir::ValueId reduce(ir::Op op, ir::ValueId vector);
  /// `count` lanes from lane `first`; one lane is a scalar.
  ir::ValueId slice(ir::ValueId vector, int first, int count);

 private:
  ir::ValueId access(ir::Inst inst);
  void split_index(ir::Inst& access, int element_bytes);
  ir::ValueId multiply(ir::ValueId a, ir::ValueId b);
  ir::ValueId divide(const ir::Inst& inst, analysis::Interval dividend, analysis::Interval divisor);
  ir::ValueId contract(const ir::Inst& sum);
  ir::ValueId partial_sums(const ir::Inst& inst);

  ir::Builder& builder_;
  const LoweringRules& rules_;
  // Two, so that a load never waits for a store that did not happen.
  ir::ValueId spare_for_loads_ = ir::ValueId::none;
  ir::ValueId spare_for_stores_ = ir::ValueId::none;
};

}  // namespace lanewise::vplan
