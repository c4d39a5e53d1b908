#include "runtime/compile/batch.h"

#include "dsl/text.h"

namespace lanewise::runtime {

std::vector<dsl::Batched> read_batch_flags(const Kernel& kernel, std::span<const std::int32_t> flags) {
  require_types(kernel.function);
  const auto refusal = [&](const std::string& why) {
    return Error(LW_ERROR_USAGE, dsl::concat("cannot make a batch of ", dsl::quoted(kernel.function.name), ": ", why));
  };
  if (kernel.unit.is_formula || kernel.tree != nullptr) throw refusal("it is a formula, or a batch already");
  const std::size_t wanted = kernel.parameters.size() + kernel.results.size();
  if (flags.size() != wanted)
    throw refusal(dsl::concat("it needs ", dsl::counted(wanted, "flag"), ", not ", flags.size()));

  std::vector<dsl::Batched> batched;
  batched.reserve(flags.size());
  for (const std::int32_t own : flags) {
    if ((own & ~(LW_BATCH_AXIS | LW_BATCH_CLEAR)) != 0) throw refusal(dsl::concat(own, " is not a set of its flags"));
    batched.push_back({(own & LW_BATCH_AXIS) != 0, (own & LW_BATCH_CLEAR) != 0});
  }
  for (std::size_t index = 0; index < kernel.parameters.size(); ++index) {
    const Port& port = kernel.parameters[index];
    const std::string name = dsl::quoted(kernel.function.parameters[index].symbol->name);
    if (batched[index].has_axis && (port.type == LW_BIT || port.rank == LW_MAX_RANK)) {
      throw refusal(name + " cannot have another dimension");
    }
    if (batched[index].is_cleared && !port.writable) throw refusal(name + " is read-only, and cannot be cleared");
  }
  return batched;
}

}  // namespace lanewise::runtime
