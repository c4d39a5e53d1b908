#include "dsl/check/module.h"

#include <utility>

#include "dsl/check/items.h"
#include "dsl/check/prelude.h"
#include "dsl/syntax/parser.h"
#include "dsl/text.h"

namespace lanewise::dsl {
namespace {

/// `outer` describes the instance that needs this one, of which the outermost is kept.
[[gnu::noinline]] std::string describe_instance(const syntax::Item& item, std::span<const Type> types,
                                                std::string_view outer) {
  std::string text = concat(" (in ", quoted(item.name), " with ");
  for (std::size_t index = 0; index < types.size(); ++index) {
    text += concat(index == 0 ? "" : ", ", item.type_variables[index], " = ", types[index]);
  }
  return concat(text, ")", outer.substr(std::min(outer.rfind(" (in "), outer.size())));
}

}  // namespace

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

Module::Entry* Module::find(std::string_view name, std::span<const Type> types) {
  Entry* entry = find(name);
  if (entry != nullptr || !is_prelude_ || types.empty()) return entry;
  std::string twin = concat(name, "_", types[0]);
  if (name[0] <= 'Z') twin[name.size() + 1] = 'F';
  return find(twin);
}

const syntax::Item* Module::syntax_of(Entry& entry) {
  if (entry.syntax == nullptr) {
    const std::span<const syntax::Item> items = syntax::parse(entry.unparsed, arena_, reporter_, entry.line);
    if (!items.empty()) entry.syntax = items.data();
  }
  return entry.syntax;
}

/// Runs `check`, unless the item is broken or leads back to itself.
template <class Check>
void Module::check_item(Entry& entry, std::string instance, Position use, Check check) {
  const syntax::Item* item = syntax_of(entry);
  if (item == nullptr || item->has_errors) return;
  if (entry.state == Entry::State::Checking) return report_cycle(*item, use);

  // The prelude outlives a failed allocation.
  struct Restorer {
    ~Restorer() {
      entry.state = state;
      reporter.instance = std::move(instance);
    }
    Entry& entry;
    Entry::State state;
    Reporter& reporter;
    std::string instance;
  };
  const Descent descent(*this, kCallDepth, use);
  const Restorer restorer{entry, std::exchange(entry.state, Entry::State::Checking), reporter_,
                          std::exchange(reporter_.instance, std::move(instance))};
  check(*item);
}

void Module::resolve(Entry& entry, Position use) {
  if (entry.state == Entry::State::Checked) return;
  bool is_checked = false;
  check_item(entry, {}, use, [&](const syntax::Item& item) {
    if (item.is_constant) {
      entry.value = check_constant(*this, item);
    } else {
      entry.function = item.type_variables.empty() ? check_function(*this, item) : check_generic(*this, item);
    }
    is_checked = true;
  });
  if (is_checked) entry.state = Entry::State::Checked;
}

const Function* Module::instantiate(Entry& entry, std::span<const Type> types, Position use) {
  const std::pair<const Entry*, std::vector<Type>> key(&entry, {types.begin(), types.end()});
  if (const auto found = instances_.find(key); found != instances_.end()) return found->second;
  const Function* function = nullptr;
  check_item(entry, describe_instance(*syntax_of(entry), types, reporter_.instance), use,
             [&](const syntax::Item& item) {
               types = arena_.copy(types);
               function = check_function(*this, item, types);
               instances_.emplace(key, function);
             });
  return function;
}

[[gnu::noinline]] void Module::report_cycle(const syntax::Item& item, Position use) {
  if (item.is_constant) return reporter_.error(use, concat(quoted(item.name), " is defined in terms of itself"));
  reporter_.error(use, concat(quoted(item.name), " is recursive"), "every `fn` is inlined: write a loop instead");
}

[[gnu::noinline]] const Function* Module::math_function(std::string_view name, Type type, Position use) {
  const Function* function = nullptr;
  if (!is_prelude_) {
    function = prelude_function(name, type);
  } else if (Entry* entry = find(name, {&type, 1}); entry != nullptr && syntax_of(*entry) != nullptr) {
    if (entry->syntax->type_variables.empty()) resolve(*entry, use);
    function = entry->syntax->type_variables.empty() ? entry->function : instantiate(*entry, {&type, 1}, use);
  }
  if (function == nullptr) reporter_.error(use, concat("the prelude has no working ", quoted(name), " for ", type));
  return function;
}

void Module::refuse_size(Position position) {
  reporter_.refuse(position,
                   concat("the program is too large: the limit is ", kMaxExpandedSize,
                          " operations, with calls and constants expanded"),
                   "every `fn` is inlined at each call: replace repeated calls by a loop");
}

}  // namespace lanewise::dsl
