#include "opt/scalar/eliminate_loads.h"

#include "opt/copier.h"
#include "opt/scalar/early_loads.h"
#include "opt/scalar/known_elements.h"

namespace lanewise::opt {
namespace {

using ir::Op;

class LoadEliminator : public Copier {
 public:
  LoadEliminator(Kernel& kernel, ir::Builder& builder)
      : Copier(kernel.analyses(), builder), kernel_(kernel), accesses_(kernel.accesses()), known_(builder) {}

 private:
  ValueId translate(ValueId value) override {
    ir::Inst inst = with_mapped_args(value);
    if (inst.op == Op::Load || inst.op == Op::Store) drop_true_mask(builder_.function(), inst);
    if (inst.op == Op::Load) return load(value, inst);
    if (const auto outcome = inst.op == Op::Select ? builder_.outcome(inst.args[0]) : std::nullopt)
      return inst.args[*outcome ? 1 : 2];
    if (is_free_product(inst)) group_invariant_factors(inst);
    if (ir::has(inst.op, ir::kWrites)) known_.overwrite(inst);
    const ValueId copy = builder_.emit(inst);
    if (is_plain_access(inst)) known_.remember(inst, inst.args[2], builder_.current());
    return copy;
  }

  static bool is_free_product(const ir::Inst& inst) {
    return inst.op == Op::Mul || (inst.op == Op::FMul && (inst.flags & ir::kFast) != 0);
  }

  /// Turns `a * x * b` into `x * (a * b)` where only `x` changes, as hoisting the loads of `a` and `b` may have shown.
  void group_invariant_factors(ir::Inst& product) {
    const auto changes = [&](ValueId value) { return builder_.loop_depth_of(value) == builder_.loop_depth(); };
    if (builder_.loop_depth() == 0 || changes(product.args[0]) == changes(product.args[1])) return;
    const int side = changes(product.args[0]) ? 0 : 1;
    const ir::Inst inner = builder_[product.args[side]];
    if (inner.op != product.op || !is_free_product(inner) || changes(inner.args[0]) == changes(inner.args[1])) return;
    const int inner_side = changes(inner.args[0]) ? 0 : 1;
    product.args[1 - side] = builder_.binary(product.op, inner.args[1 - inner_side], product.args[1 - side]);
    product.args[side] = inner.args[inner_side];
  }

  void copy_loop(LoopId loop, ir::Values initial) override {
    for (ir::ArrayId storage : accesses_.written_by(loop)) known_.forget(storage);
    open_loops_.push_back(loop);
    Copier::copy_loop(loop, initial);
    open_loops_.pop_back();
  }

  ValueId load(ValueId source, ir::Inst inst) {
    // A load that is masked off reads any bits, so a known value will do for a masked one too.
    if (const ValueId known = known_.find(inst); known != ValueId::none) return known;
    if (!is_plain_access(inst)) return builder_.emit(inst);
    if (const ValueId constant = table_element(inst); constant != ValueId::none) return constant;

    ValueId value = ValueId::none;
    if (const int depth = loops_that_vary(source, inst); depth == builder_.loop_depth()) {
      value = builder_.emit(inst);
    } else {
      mask_unless_in_bounds(kernel_, source, open_loops_[depth], builder_, inst);
      value = builder_.emit_before_loop(inst, depth);
    }
    known_.remember(inst, value, builder_[value].block);
    return value;
  }

  /// How many of the open loops, from the outermost, the load must stay in. A cold one stays in all.
  int loops_that_vary(ValueId source, const ir::Inst& load) const {
    int depth = builder_.loop_depth();
    if (builder_.function()[builder_.current()].cold) return depth;
    const int of_address = std::max(builder_.loop_depth_of(load.args[0]), builder_.loop_depth_of(load.args[1]));
    while (depth > of_address && !accesses_.writes(open_loops_[depth - 1], accesses_.storage_of(source))) --depth;
    return depth;
  }

  /// An element of a constant table, at a constant index; or none.
  ValueId table_element(const ir::Inst& load) {
    const ir::Function& function = builder_.function();
    const ir::Inst& link = function[load.args[1]];
    if (function[load.args[0]].op != Op::DataAddress || link.op != Op::Subscript) return ValueId::none;
    const std::int64_t index = function.constant(link.args[1]).value_or(-1);
    if (index < 0 || index >= function.constant(link.args[3]).value_or(0)) return ValueId::none;
    std::int64_t bits = 0;
    const int bytes = load.type.lane_bytes();
    std::copy_n(&function.data[function[load.args[0]].imm + index * bytes], bytes, reinterpret_cast<char*>(&bits));
    return builder_.constant(load.type, bits);
  }

  Kernel& kernel_;
  const LoopAccesses& accesses_;
  KnownElements known_;
  ir::SmallVector<LoopId> open_loops_;
};

}  // namespace

void eliminate_loads(Kernel& kernel) { kernel.replace(copy_with<LoadEliminator>(kernel)); }

}  // namespace lanewise::opt
