#include "dsl/reporter.h"

#include <algorithm>
#include <utility>

#include "dsl/limits.h"
#include "dsl/text.h"

namespace lanewise::dsl {

bool Reporter::add(Severity severity, Position position, std::string_view message, std::string_view hint) {
  const bool is_repeat = std::ranges::any_of(
      diagnostics_, [&](const Diagnostic& other) { return other.position == position && other.severity == severity; });
  if (!is_repeat) diagnostics_.push_back({severity, position, std::string(message) + instance, std::string(hint)});
  return !is_repeat;
}

void Reporter::error(Position position, std::string_view message, std::string_view hint) {
  if (errors_ == kMaxDiagnostics) throw GiveUp{};
  if (add(Severity::Error, position, message, hint)) ++errors_;
}

void Reporter::warning(Position position, std::string_view message, std::string_view hint) {
  if (warnings_ < kMaxDiagnostics && add(Severity::Warning, position, message, hint)) ++warnings_;
}

void Reporter::trap(Position position, std::string_view message, std::string_view hint) {
  if (traps_ == Severity::Error) return error(position, message, hint);
  warning(position, message, hint);
}

void Reporter::refuse(Position position, std::string_view message, std::string_view hint) {
  error(position, message, hint);
  throw GiveUp{};
}

void Reporter::refuse_depth(Position position) {
  refuse(position, concat("this is too deep: the limit is ", kMaxDepth, " levels, with calls and constants expanded"),
         "name parts of a deep expression with `let`, or flatten the calls");
}

std::vector<Diagnostic> Reporter::take() {
  std::ranges::stable_sort(diagnostics_, {}, &Diagnostic::position);
  errors_ = 0;
  warnings_ = 0;
  return std::exchange(diagnostics_, {});
}

}  // namespace lanewise::dsl
