#include "dsl/check/prelude.h"

#include <mutex>

#include "dsl/check/module.h"

namespace lanewise::dsl {
namespace {

constexpr char kText[] = {
#include "prelude_text.inc"
};
constexpr std::string_view kSource(kText, sizeof kText - 1);

class Prelude {
 public:
  /// Finds the items without parsing them: each starts a line with `fn` or `const`.
  Prelude() {
    Module::Entry* last = nullptr;
    std::uint32_t line = 1;
    for (std::string_view rest = kSource; !rest.empty(); ++line) {
      if (rest.starts_with("fn ") || rest.starts_with("const ")) {
        if (last != nullptr) last->unparsed.remove_suffix(rest.size());
        const Token name = Lexer(rest.substr(rest.find(' ')), line).next();
        last = module_.add(name.text, name.position, {.unparsed = rest, .line = line});
      }
      rest.remove_prefix(std::min(rest.find('\n'), rest.size() - 1) + 1);
    }
  }

  const Function* function(std::string_view name, Type type) {
    const std::scoped_lock lock(mutex_);
    return module_.find(name, {&type, 1}) != nullptr ? module_.math_function(name, type, {}) : nullptr;
  }

  std::vector<std::string> errors() {
    try {
      for (const auto& [name, unchecked] : module_.entries()) {
        Module::Entry& entry = *module_.find(name);
        const syntax::Item* item = module_.syntax_of(entry);
        if (item == nullptr || item->type_variables.empty()) {
          module_.resolve(entry, {});
        } else {
          for (const Type type : {Type::F32, Type::F64}) module_.instantiate(entry, {&type, 1}, {});
        }
      }
    } catch (const Reporter::GiveUp&) {  // NOLINT(bugprone-empty-catch): the reason is among the diagnostics
    }
    std::vector<std::string> errors;
    for (const Diagnostic& diagnostic : reporter_.take()) errors.push_back(render(diagnostic, kSource, "prelude"));
    return errors;
  }

 private:
  std::mutex mutex_;
  Arena arena_;
  Reporter reporter_;
  Module module_{arena_, reporter_, true};
};

}  // namespace

const Function* prelude_function(std::string_view name, Type type) {
  static auto* const prelude = new Prelude;  // Never destroyed: other threads may run kernels while the process exits.
  return prelude->function(name, type);
}

std::vector<std::string> prelude_errors() { return Prelude().errors(); }

}  // namespace lanewise::dsl
