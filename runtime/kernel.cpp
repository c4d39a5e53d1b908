#include "runtime/kernel.h"

#include <algorithm>

#include "dsl/text.h"
#include "ir/kernel_info.h"
#include "runtime/scalar.h"

namespace lanewise::runtime {
namespace {

/// The ways to lay out and overlap arrays grow exponentially with their number; the code that is kept must not.
constexpr std::size_t kManyVariants = 64;

Port port_for(dsl::Type type, int rank, int slot, bool writable) {
  return {static_cast<std::int32_t>(type), rank, slot, static_cast<std::int16_t>(dsl::size_of(type)), writable};
}

frontend::KnownValue resolve(const dsl::Function& kernel, const lw_binding& binding) {
  require(binding.name, "a binding's name");
  require(binding.value.data, "a binding's data");
  const auto refusal = [&](const std::string& why) {
    return Error(LW_ERROR_ARGUMENT, dsl::concat("cannot bind ", dsl::quoted(binding.name), ": ", why));
  };
  const auto value_for = [&](const dsl::Symbol* symbol) {
    if (binding.value.rank != 0 || binding.value.type != static_cast<std::int32_t>(symbol->type)) {
      throw refusal(dsl::concat("its value must be a scalar of type ", symbol->type));
    }
    return frontend::KnownValue{symbol, load(symbol->type, binding.value.data)};
  };

  for (const dsl::Parameter& parameter : kernel.parameters) {
    if (parameter.symbol->rank == 0 && parameter.symbol->name == binding.name) return value_for(parameter.symbol);
    for (const dsl::Dimension& dimension : parameter.dimensions) {
      if (dimension.binds == nullptr || dimension.binds->name != binding.name) continue;
      const frontend::KnownValue value = value_for(dimension.binds);
      if (value.bits > static_cast<dsl::Bits>(ir::kMaxExtent)) throw refusal("a dimension lies from 0 to 2^48");
      return value;
    }
  }
  throw refusal(dsl::quoted(kernel.name) + " has no scalar parameter or dimension of that name");
}

}  // namespace

Kernel::Kernel(const Unit& unit, const dsl::Function& function, std::vector<frontend::KnownValue> known)
    : unit(unit), function(function), known(std::move(known)), signature(function) {
  const frontend::FrameLayout layout = frontend::lay_out_frame(function);
  parameters.reserve(function.parameters.size());
  for (const dsl::Parameter& parameter : function.parameters) {
    parameters.push_back(port_for(parameter.symbol->type, parameter.symbol->rank, layout.parameters[parameters.size()],
                                  parameter.access != dsl::Access::Read));
  }
  for (const dsl::Type type : function.results) {
    results.push_back(port_for(type, 0, layout.results + static_cast<int>(results.size()), true));
  }
  externs_slot = layout.externs;
  frame_slots = externs_slot + static_cast<int>(unit.externs.size());
}

void Kernel::prepare(Phases& phases) const { add_variant({.interruptible = unit.is_interruptible()}, phases); }

const Compiled& Kernel::variant(const VariantKey& key) const {
  if (const Compiled* found = find_variant(key)) return *found;
  Phases unreported;
  return add_variant(key, unreported);
}

const Compiled& Kernel::sized_variant(const Compiled& general, const VariantKey& general_key,
                                      const std::uint64_t* frame) const {
  const ShortSizes::Key sizes = general.short_sizes.key_for(frame);
  if (sizes == 0) return general;
  const VariantKey key{general_key.arrays, general_key.interruptible, sizes};
  const Compiled* sized = find_variant(key);
  // The bits of a `fast` kernel must not depend on earlier calls. `ShortSizes` keeps its variants few instead.
  if (sized == nullptr && (function.fast || variants_.counts().of_sizes < kManyVariants)) {
    Phases unreported;
    sized = &add_variant(key, unreported, general.short_sizes.values_of(key.sizes));
  }
  // It has no code if the process has forbidden executable memory meanwhile.
  return sized != nullptr && sized->code.entry() != nullptr ? *sized : general;
}

bool Kernel::overwrites(std::size_t index) const {
  constexpr std::size_t kKnown = 63;
  std::uint64_t bits = overwritten_.load(std::memory_order_relaxed);
  if (bits == 0) {
    bits = std::uint64_t{1} << kKnown;
    for (const std::size_t parameter : overwritten_parameters(unit, function, {.known = known})) {
      if (parameter < kKnown) bits |= std::uint64_t{1} << parameter;
    }
    overwritten_.store(bits, std::memory_order_relaxed);
  }
  return index < kKnown && (bits >> index & 1) != 0;
}

bool Kernel::has_many_variants() const { return variants_.counts().of_layouts >= kManyVariants; }

const Compiled& Kernel::add_variant(const VariantKey& key, Phases& phases,
                                    std::vector<frontend::KnownValue> sizes) const {
  sizes.insert(sizes.begin(), known.begin(), known.end());
  const frontend::Variant variant{{key.arrays.begin(), key.arrays.end()}, std::move(sizes)};
  const Compiled& compiled = variants_.add(key, compile(unit, function, variant, key.interruptible, phases));
  const bool is_direct =
      key.arrays.empty() && key.sizes == 0 && unit.options.timeout.count() == 0 && compiled.code.entry() != nullptr;
  if (is_direct) direct_[key.interruptible] = &compiled;
  return compiled;
}

std::vector<frontend::KnownValue> bind(const Kernel& kernel, std::span<const lw_binding> bindings) {
  std::vector<frontend::KnownValue> known = kernel.known;
  for (const lw_binding& binding : bindings) {
    const frontend::KnownValue value = resolve(kernel.function, binding);
    if (std::ranges::find(known, value.symbol, &frontend::KnownValue::symbol) != known.end()) {
      throw Error(LW_ERROR_ARGUMENT, dsl::quoted(binding.name) + " is bound twice");
    }
    known.push_back(value);
  }
  return known;
}

}  // namespace lanewise::runtime
