#pragma once

#include "frontend/emit/emitter.h"

namespace lanewise::frontend {

/// A block where paths meet, each bringing the same list of values. It costs nothing until one is sent there.
class Merge {
 public:
  explicit Merge(Emitter& emitter) : emit_(emitter) {}

  bool is_used() const { return block_ != ir::BlockId::none; }
  /// A target for branches, after which `record` must be called.
  ir::BlockId block();
  /// Says what the edges made since the last call bring.
  void record(std::span<const ValueId> values);
  /// Ends the current block by going here.
  void arrive(std::span<const ValueId> values);
  /// Goes on here. If any path arrived, sets `values`, whose phis take the `names` if there are any.
  void start(std::span<ValueId> values, std::span<const std::int32_t> names = {});

 private:
  Emitter& emit_;
  ir::BlockId block_ = ir::BlockId::none;
  std::uint32_t rows_ = 0;
  ir::SmallVector<ValueId, 4> incoming_;
};

/// Loops inside one another, each counting up from 0, that carry the same values.
class LoopNest {
 public:
  /// `position` is that of the statement that the loops come from.
  LoopNest(Emitter& emitter, dsl::Position position) : emit_(emitter), position_(position) {}

  /// Adds to `carried`, which must hold only named values so far, one that remarks call `name`.
  void carry(ValueId initial, std::string_view name);
  /// Starts the body of one more loop of an array statement, and gives its counter.
  ValueId open(ValueId count) { return open(count, emit_.source_loop(position_, true)); }
  /// The same, for a loop that is our own doing and gets no remark.
  ValueId open_hidden(ValueId count) { return open(count, -1); }
  /// Ends the innermost loop.
  void close();
  void close_all();

  /// Initial values before a loop opens, this iteration's within it, and final ones once it is closed.
  Values carried;

 private:
  struct Level {
    ValueId counter;
    ir::BlockId exit;
  };

  ValueId open(ValueId count, std::int32_t source_loop);

  Emitter& emit_;
  dsl::Position position_;
  ir::SmallVector<Level, 2> levels_;
  ir::SmallVector<std::int32_t, 4> names_;  // Of the first of `carried`.
  Values phis_;                             // A row for each level.
};

}  // namespace lanewise::frontend
