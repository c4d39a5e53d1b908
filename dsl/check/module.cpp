#include "dsl/check/module.h"

#include "dsl/check/items.h"
#include "dsl/check/prelude.h"
#include "dsl/syntax/parser.h"
#include "dsl/text.h"

namespace lanewise::dsl {

Module::Entry* Module::add(std::string_view name, Position position, const Entry& entry) {
  const auto [found, is_new] = entries_.try_emplace(name, entry);
  if (is_new) return &found->second;
  reporter_.error(position, concat(quoted(name), " is already declared, on line ", found->second.line),
                  "there is no overloading: choose another name");
  return nullptr;
}

Module::Entry* Module::find(std::string_view name) {
  const auto found = entries_.find(name);
  return found == entries_.end() ? nullptr : &found->second;
}

const syntax::Item* Module::syntax_of(Entry& entry) {
  if (entry.syntax == nullptr) {
    const std::span<const syntax::Item> items = syntax::parse(entry.unparsed, arena_, reporter_, entry.line);
    if (!items.empty()) entry.syntax = items.data();
  }
  return entry.syntax;
}

void Module::resolve(Entry& entry, Position use) {
  if (entry.state == Entry::State::Checked) return;
  const syntax::Item* item = syntax_of(entry);
  if (item == nullptr || item->has_errors) return;
  if (entry.state == Entry::State::Checking) return report_cycle(*item, use);

  const Descent descent(*this, kCallDepth, use);
  entry.state = Entry::State::Checking;
  try {
    if (item->is_constant) {
      entry.value = check_constant(*this, *item);
    } else {
      entry.function = check_function(*this, *item);
    }
  } catch (...) {
    entry.state = Entry::State::Unchecked;  // The prelude outlives a failed allocation.
    throw;
  }
  entry.state = Entry::State::Checked;
}

[[gnu::noinline]] void Module::report_cycle(const syntax::Item& item, Position use) {
  if (item.is_constant) return reporter_.error(use, concat(quoted(item.name), " is defined in terms of itself"));
  reporter_.error(use, concat(quoted(item.name), " is recursive"), "every `fn` is inlined: write a loop instead");
}

[[gnu::noinline]] const Function* Module::math_function(std::string_view name, Type type, Position use) {
  const std::string full_name = concat(name, "_", type);
  const Function* function = nullptr;
  if (!is_prelude_) {
    function = prelude_function(full_name);
  } else if (Entry* entry = find(full_name)) {
    resolve(*entry, use);
    function = entry->function;
  }
  if (function == nullptr) reporter_.error(use, concat("the prelude has no working ", quoted(full_name)));
  return function;
}

void Module::refuse_size(Position position) {
  reporter_.refuse(position,
                   concat("the program is too large: the limit is ", kMaxExpandedSize,
                          " operations, with calls and constants expanded"),
                   "every `fn` is inlined at each call: replace repeated calls by a loop");
}

}  // namespace lanewise::dsl
