#pragma once

#include <string>
#include <vector>

#include "dsl/diagnostic.h"

namespace lanewise::dsl {

/// Collects the diagnostics of one program, at most one of each severity for a position.
class Reporter {
 public:
  /// Thrown once there is no point in going on. The reason has been reported.
  struct GiveUp {};

  explicit Reporter(Severity traps = Severity::Error) : traps_(traps) {}

  void error(Position position, std::string_view message, std::string_view hint = {});
  void warning(Position position, std::string_view message, std::string_view hint);
  /// Code that has a meaning, though hardly the one that its author had in mind.
  void trap(Position position, std::string_view message, std::string_view hint);
  /// Reports that the program is past a limit, and gives up.
  [[noreturn]] void refuse(Position position, std::string_view message, std::string_view hint = {});
  [[noreturn]] void refuse_depth(Position position);

  /// Ends each message, to say which instance of a generic function it is about.
  std::string instance;

  std::size_t error_count() const { return errors_; }
  /// In source order.
  std::vector<Diagnostic> take();

 private:
  bool add(Severity severity, Position position, std::string_view message, std::string_view hint);

  Severity traps_;
  std::vector<Diagnostic> diagnostics_;
  std::size_t errors_ = 0;
  std::size_t warnings_ = 0;
};

}  // namespace lanewise::dsl
