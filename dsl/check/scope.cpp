#include "dsl/check/scope.h"

#include "dsl/text.h"

namespace lanewise::dsl {

void Scope::close() {
  for (; latest_ != nullptr && latest_->level == level_; latest_ = latest_->previous) {
    visible_[latest_->name] = latest_->hidden;
  }
  --level_;
}

Local* Scope::temporary(const Symbol& symbol) {
  Local* local = module_.arena().make(Local{symbol});
  local->index = count_++;
  return local;
}

Local* Scope::declare(const Symbol& symbol, Local::Origin origin) {
  Local*& slot = visible_[symbol.name];
  if (slot != nullptr && slot->level == level_ && symbol.name != "_") {
    const bool is_dimension = slot->origin == Local::Origin::Dimension;
    module_.reporter().error(
        symbol.position, concat(quoted(symbol.name), " is already declared, on line ", slot->position.line),
        is_dimension ? "an array's dimension has bound it: drop this parameter, or move it before the array"
                     : "choose another name, or declare it once with `var` and assign to it");
  }
  Local* local = temporary(symbol);
  local->origin = origin;
  local->level = level_;
  local->hidden = slot;
  local->previous = latest_;
  slot = local;
  latest_ = local;
  return local;
}

const Local* Scope::find(std::string_view name) const {
  const auto found = visible_.find(name);
  return found == visible_.end() ? nullptr : found->second;
}

}  // namespace lanewise::dsl
