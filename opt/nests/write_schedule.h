#pragma once

#include "opt/nests/scope.h"

namespace lanewise::opt::nests {

/// Emits statements, for the counters and variables that a `Scope` has at that point.
class StatementWriter {
 public:
  virtual ~StatementWriter() = default;

  virtual void write(const analysis::Statement& statement) = 0;
  /// Several independent runs of one block that assigns nothing, with each instruction for all of them before the next.
  /// `enter` turns to one of them.
  virtual void write_interleaved(const analysis::Statement& statement, int copies,
                                 const std::function<void(int)>& enter) = 0;
};

/// With hints, its loops tell later passes what is known of them.
void write_schedule(Scope& scope, StatementWriter& statements, const Schedule& schedule, bool has_hints);

}  // namespace lanewise::opt::nests
