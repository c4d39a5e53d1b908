#pragma once

#include <initializer_list>
#include <map>
#include <memory>
#include <unordered_map>

#include "frontend/lower.h"
#include "ir/builder.h"

namespace lanewise::frontend {

using ir::ValueId;
using ir::Values;

ir::Type type_in_registers(dsl::Type type);
ir::Type type_in_memory(dsl::Type type);

/// The SSA builder, with the tables that a kernel's instructions refer to.
class Emitter : public ir::Builder {
 public:
  Emitter(LoweredKernel& kernel, const dsl::Function& source);

  ir::KernelInfo& info() const { return *info_; }
  std::optional<std::int64_t> known(ValueId value) const { return function().constant(value); }

  /// Fails at `site`, reporting `values`, unless `condition` holds.
  void require(ValueId condition, const dsl::FailureSite& site, std::initializer_list<ValueId> values = {});
  /// Calls the function whose address is in `slot` of the frame.
  ValueId call_slot(int slot, ir::Type result, std::span<const ValueId> args, std::uint8_t flags = 0);

  /// The index in `KernelInfo::loops`. Inlined copies of a loop share one.
  std::int32_t source_loop(dsl::Position position, bool is_array_statement);

  /// Indices in `KernelInfo::variables`. All the phis of one symbol share one.
  std::int32_t add_text(std::string_view text);
  std::int32_t name_of(const dsl::Symbol& symbol);
  /// Has remarks call `value` by this piece of the source, unless they have a word for it already.
  void spell(ValueId value, std::string_view text);

  /// Counts `work` that leaves no instruction, and throws `LimitError` once the kernel is too large.
  void charge(dsl::Position position, std::size_t work = 0);

 private:
  LoweredKernel& kernel_;
  std::shared_ptr<ir::KernelInfo> info_;
  std::map<std::pair<dsl::Position, bool>, std::int32_t> source_loops_;
  std::unordered_map<const dsl::Symbol*, std::int32_t> names_;
  std::size_t work_ = 0;
};

}  // namespace lanewise::frontend
