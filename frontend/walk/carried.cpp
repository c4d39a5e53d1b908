#include "frontend/walk/carried.h"

namespace lanewise::frontend {

Carried::Carried(Context& context, const Stmt& stmt) : context_(context) {
  for (const dsl::Symbol* symbol : assigned_variables(stmt.blocks)) {
    Binding& slot = context.slot(*symbol);
    const bool is_declared_inside = slot.value == ValueId::none;
    if (is_declared_inside) continue;
    slots_.push_back(&slot);
    names_.push_back(context.name_of(*symbol));
  }
}

Values Carried::values() const {
  context_.emit.charge(context_.position(), slots_.size());
  Values values;
  for (const Binding* slot : slots_) values.push_back(slot->value);
  return values;
}

void Carried::set_values(std::span<const ValueId> values) const {
  for (std::size_t k = 0; k < values.size(); ++k) slots_[k]->value = values[k];
}

void Carried::start(Merge& merge) const {
  Values merged = values();
  merge.start(merged, names_);
  set_values(merged);
}

}  // namespace lanewise::frontend
