#pragma once

#include <functional>

#include "opt/copier.h"
#include "opt/nests/schedule.h"
#include "opt/nests/workspace.h"

namespace lanewise::opt::nests {

/// From `begin` up to `end`.
struct Span {
  ValueId begin = ValueId::none;
  ValueId end = ValueId::none;
};

/// A dense array in the workspace.
struct Buffer {
  ir::ArrayId array = ir::ArrayId::none;
  ValueId base = ValueId::none;
  ir::Type type;  // Of its values. A condition is kept as a byte.
  ir::SmallVector<std::int64_t> extents;
};

/// A loop to emit.
struct Counting {
  Span span;
  std::int64_t step = 1;
  int loop = -1;  // The nest's loop that remarks take it for, if any.
  ir::LoopHints hints;
};

/// What the values of a nest stand for at the point where its schedule is being written.
class Scope {
 public:
  struct Strip {
    int loop;
    Span span;
    StripSize size;
    bool is_for_lanes;
  };

  Scope(const Nest& nest, Copier& copier, ir::Builder& builder, std::optional<Workspace> workspace);

  ValueId value_of(ValueId source);
  ValueId emit(const Polynomial& polynomial);
  ValueId are_not_negative(std::span<const Polynomial> polynomials);
  /// Within the loop's strip, if one is open.
  Span span_of(const Range& range);

  void bind(int loop, ValueId counter) { counters_[loop] = counter; }
  /// From now on, the variables that belong to an iteration of `loop` are those of this copy.
  void select_copy(int loop, int copy);

  ValueId read(int variable);
  void write(int variable, ValueId value);
  /// Where a variable that is not in memory is kept.
  ValueId& slot(int variable);
  bool is_in_memory(int variable) const { return is_expanded(variable) && !homes_[variable].is_resident; }
  bool is_expanded(int variable) const { return homes_[variable].buffer.array != ir::ArrayId::none; }
  /// Gives a variable an element for each iteration of the open strips in its scope, and so many rows of those.
  void expand(int variable, ir::Type type, std::int64_t rows = 1);
  void forget_expansion(int variable) { homes_[variable] = {}; }
  const Buffer& buffer_of(int variable) const { return homes_[variable].buffer; }
  /// The loops that pick an expanded variable's element.
  LoopSet axes_of(int variable) const;
  /// That element's subscripts.
  ir::Values place_of(int variable, ValueId row = ValueId::none);
  /// Keeps that element in a register for a while.
  void make_resident(int variable);
  void evict(int variable);

  /// With an element for each iteration of the open strips among `loops`.
  Buffer allocate_for_strips(std::string name, ir::Type type, LoopSet loops, std::int64_t rows = 1);
  ir::Values place_in_strips(LoopSet loops);
  Buffer allocate(std::string name, ir::Type type, ir::SmallVector<std::int64_t> extents);
  ValueId load(const Buffer& buffer, const ir::Values& subscripts);
  void store(const Buffer& buffer, const ir::Values& subscripts, ValueId value);

  void open_strip(const Strip& strip) { strips_.push_back(strip); }
  /// The workspace is free again after the outermost.
  void close_strip();
  const Strip* strip_of(int loop) const;
  bool is_in_strip() const { return !strips_.empty(); }

  /// Emits a loop, whose `body` may change the `carried` values. Gives the counter's last value.
  ValueId count(const Counting& counting, std::span<ValueId* const> carried, const std::function<void(ValueId)>& body);

  const Nest& nest;
  ir::Builder& builder;
  ValueId partial_sum = ValueId::none;  // The one that all terms go to for now, if that is known.

 private:
  struct Home {
    Buffer buffer;
    bool is_resident = false;
  };

  ir::SmallVector<const Strip*> strips_among(LoopSet loops) const;
  ValueId index_in(const Buffer& buffer, const ir::Values& subscripts);
  /// For the phi of a carried variable that is kept there; or -1.
  std::int64_t name_in(const ValueId* slot) const;

  Copier& copier_;
  std::optional<Workspace> workspace_;
  ValueId workspace_base_ = ValueId::none;
  std::int64_t workspace_used_ = 0;
  std::vector<ValueId> counters_;
  std::vector<ValueId> slots_;  // For each copy, one for each variable.
  std::vector<Home> homes_;
  ir::SmallVector<Strip> strips_;
  int copied_loop_ = -1;
  int copy_ = 0;
};

/// Elements after each row of a tile, so that rows of a power of two do not share cache sets.
inline constexpr std::int64_t kRowPadding = 16;

}  // namespace lanewise::opt::nests
