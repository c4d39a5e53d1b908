#include "dsl/program.h"

#include "dsl/check/module.h"
#include "dsl/formula/formula.h"
#include "dsl/syntax/parser.h"
#include "dsl/text.h"

namespace lanewise::dsl {
namespace {

constexpr Position kStart{1, 1};

/// Which kernel to check for which types. Without a name, every item is checked.
struct Choice {
  std::string_view kernel;
  std::span<const Type> types;
};

void check_items(std::span<const syntax::Item> items, const Choice& choice, Program& program, Reporter& reporter) {
  Module module(*program.arena, reporter, false);
  ArenaList<Module::Entry*> entries(*program.arena);
  for (const syntax::Item& item : items) {
    Module::Entry* entry = module.add(item.name, item.position, {.syntax = &item, .line = item.position.line});
    if (entry != nullptr) entries.push_back(entry);
  }
  if (!choice.kernel.empty()) program.kernels = {module.instantiate(*module.find(choice.kernel), choice.types, kStart)};

  std::uint64_t size = 0;
  for (Module::Entry* entry : entries.span()) {
    if (choice.kernel.empty()) module.resolve(*entry, entry->syntax->position);
    const Function* function = entry->function;
    if (function == nullptr) continue;
    if (function->kind == FunctionKind::Extern) {
      program.externs.resize(std::max<std::size_t>(program.externs.size(), function->extern_index + 1));
      program.externs[function->extern_index] = function;
    } else if (function->kind == FunctionKind::Kernel) {
      program.kernels.push_back(function);
      size += function->size;
      module.enforce_limits(size, 0, function->position);
    }
  }
}

std::span<const syntax::Item> parse_kernels(std::string_view text, Arena& arena, Reporter& reporter) {
  return syntax::parse(text, arena, reporter);
}

template <class Parse>
Program check_with(std::string_view source, Severity traps, Parse parse, const Choice& choice = {}) {
  Program program;
  program.arena = std::make_shared<Arena>();
  Reporter reporter(traps);
  try {
    if (source.size() > kMaxSourceBytes) {
      reporter.refuse(kStart, concat("the source is too large: the limit is ", kMaxSourceBytes >> 20, " MiB"));
    }
    program.source = program.arena->copy(source);
    check_items(parse(program.source, *program.arena, reporter), choice, program, reporter);
  } catch (const Arena::Full&) {
    if (reporter.error_count() == 0) {
      reporter.error(kStart,
                     concat("the program is too large: the limit for its tree is ", kMaxTreeBytes >> 20, " MiB"));
    }
  } catch (const Reporter::GiveUp&) {  // NOLINT(bugprone-empty-catch): the reason is among the diagnostics
  }
  program.ok = reporter.error_count() == 0;
  program.diagnostics = reporter.take();
  if (!program.ok) {
    program.kernels.clear();
    program.externs.clear();
  }
  return program;
}

}  // namespace

Program check(std::string_view source, Severity traps) { return check_with(source, traps, parse_kernels); }

Program check_instance(std::string_view source, Severity traps, std::string_view kernel, std::span<const Type> types) {
  return check_with(source, traps, parse_kernels, {kernel, types});
}

Program check_formula(std::string_view source, std::span<const formula::Operand> operands) {
  // Only typed constants can still wrap unasked, as in `u8(200) + u8(100)`. NumPy too gives that value, and warns.
  return check_with(source, Severity::Warning, [&](std::string_view text, Arena& arena, Reporter& reporter) {
    return formula::translate(text, operands, arena, reporter);
  });
}

}  // namespace lanewise::dsl
