#pragma once

#include "vplan/lower/lowering.h"
#include "vplan/plan/skeleton.h"

namespace lanewise::vplan {

/// What recipes emit through. It lowers each operation, and under `verify` notes which recipe asked for it, so that the
/// plan's prices can be held to its code.
///
/// Prices count the operations on vectors and memory, outside cold blocks, before the builder folds or merges any.
/// Broadcasts, constants and scalar arithmetic are not counted one by one.
class Emitter {
 public:
  Emitter(ir::Builder& builder, const Lowering& lowering) : builder(builder), lowering_(lowering) {}

  ir::Type type_of(ir::ValueId value) const { return builder.type_of(value); }
  ir::ValueId i64(std::int64_t value) { return builder.i64(value); }
  ir::ValueId constant(ir::Type type, std::int64_t bits) { return builder.constant(type, bits); }

  /// `first` and `second` bound the operands.
  ir::ValueId emit(const ir::Inst& inst, analysis::Interval first = {}, analysis::Interval second = {});
  ir::ValueId op(ir::Op op, ir::Type type, std::initializer_list<ir::ValueId> args, std::int64_t imm = 0);
  ir::ValueId unary(ir::Op op, ir::ValueId a) { return this->op(op, type_of(a), {a}); }
  ir::ValueId binary(ir::Op op, ir::ValueId a, ir::ValueId b);
  ir::ValueId binary(ir::Op op, ir::ValueId a, std::int64_t b) { return binary(op, a, constant(type_of(a), b)); }
  ir::ValueId select(ir::ValueId condition, ir::ValueId a, ir::ValueId b);
  /// These two emit nothing if the lanes are of that type already.
  ir::ValueId convert(ir::Op op, ir::Type element, ir::ValueId a);
  ir::ValueId resize(ir::Type element, ir::ValueId a, bool is_signed);

  /// `mask` may be none.
  ir::ValueId load(ir::Type type, ir::ArrayId array, ir::ValueId base, ir::ValueId index,
                   ir::ValueId mask = ir::ValueId::none);
  void store(ir::ArrayId array, ir::ValueId base, ir::ValueId index, ir::ValueId value,
             ir::ValueId mask = ir::ValueId::none, std::uint8_t flags = 0);
  ir::ValueId address(ir::ValueId base, ir::ValueId index, int element_bytes);
  ir::ValueId call(ir::Type result, std::span<const ir::ValueId> operands, std::uint8_t flags);

  ir::ValueId broadcast(ir::ValueId scalar, int lanes);
  /// first, first + step, and so on.
  ir::ValueId ramp(ir::Type type, std::int64_t first, std::int64_t step);
  /// These three take masks too, and each counts as one shuffle.
  ir::ValueId shuffle(ir::ValueId a, ir::ValueId b, std::span<const std::uint8_t> pattern);
  ir::ValueId slice(ir::ValueId vector, int first, int count);
  ir::ValueId join(ir::ValueId low, ir::ValueId high);
  /// Combines the lanes of a vector into a scalar.
  ir::ValueId reduce(ir::Op op, ir::ValueId vector) { return lowering_.reduce(op, vector); }

  /// While one of these lives, operations go on the account of `recipe`, or on nobody's if that is none.
  class Account {
   public:
    Account(Emitter& out, RecipeId recipe) : out_(out), outer_(std::exchange(out.account_, recipe)) {}
    Account(const Account&) = delete;
    Account& operator=(const Account&) = delete;
    ~Account() { out_.account_ = outer_; }

   private:
    Emitter& out_;
    RecipeId outer_;
  };

  ir::Builder& builder;
  std::vector<PricedOperations>* journal = nullptr;

 private:
  void note(ir::Op op, bool is_counted) {
    if (journal != nullptr && is_counted) record(op);
  }
  void record(ir::Op op);

  Lowering lowering_;
  RecipeId account_ = RecipeId::none;
};

}  // namespace lanewise::vplan
