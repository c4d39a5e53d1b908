#include "runtime/kernel.h"

#include <algorithm>

#include "dsl/derived.h"
#include "dsl/text.h"
#include "ir/kernel_info.h"
#include "runtime/compile/scope.h"
#include "runtime/scalar.h"

namespace lanewise::runtime {
namespace {

/// The ways to lay out and overlap arrays grow exponentially with their number; the code that is kept must not.
constexpr std::size_t kManyVariants = 64;

Port port_for(dsl::Type type, int rank, int slot, bool writable) {
  const auto number = static_cast<std::int32_t>(type);
  return {.type = number,
          .rank = rank,
          .slot = static_cast<std::uint16_t>(slot),
          .writable = writable,
          .is_vector = rank == 1 && type != dsl::Type::Bit,
          .size = lw_type_size(number),
          .wrong_address_bits = std::uint64_t{1} << 63 | (lw_type_size(number) - 1)};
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

Kernel::Kernel(const Unit& unit, const dsl::Function& function, std::vector<frontend::KnownValue> known,
               std::shared_ptr<const dsl::Arena> tree)
    : unit(unit), tree(std::move(tree)), function(function), known(std::move(known)), signature(function) {
  const frontend::FrameLayout layout = frontend::lay_out_frame(function);
  parameters.reserve(function.parameters.size());
  for (const dsl::Parameter& parameter : function.parameters) {
    parameters.push_back(port_for(parameter.symbol->type, parameter.symbol->rank, layout.parameters[parameters.size()],
                                  parameter.access != dsl::Access::Read));
  }
  for (const dsl::Type type : function.results) {
    results.push_back(port_for(type, 0, layout.results + static_cast<int>(results.size()), true));
  }
  for (const bool writable : {true, false}) {
    for (std::size_t index = 0; index < parameters.size(); ++index) {
      if (parameters[index].rank == 0 || parameters[index].writable != writable) continue;
      parameters[index].array = static_cast<std::uint16_t>(arrays.size());
      arrays.push_back(static_cast<std::uint16_t>(index));
      written_arrays += writable ? 1 : 0;
    }
  }
  for (const frontend::KnownValue& value : this->known) {
    const auto found = std::ranges::find(function.parameters, value.symbol, &dsl::Parameter::symbol);
    if (found == function.parameters.end()) continue;
    fixed_scalars.push_back({static_cast<std::size_t>(found - function.parameters.begin()), value.bits});
  }
  externs_slot = layout.externs;
  frame_slots = externs_slot + static_cast<int>(unit.externs.size());
}

Kernel::~Kernel() = default;

void Kernel::prepare(Phases& phases) const {
  if (!is_generic()) add_variant({.interruptible = unit.is_interruptible()}, phases);
}

const lw_kernel& Kernel::instance(std::span<const dsl::Type> types) const {
  const auto suits = [&](const Relative& relative) { return std::ranges::equal(relative.types, types); };
  if (const Relative* found = relatives_.find(suits)) return *found->kernel;
  const CompileScope scope;
  const auto own = std::make_shared<Unit>(
      ProgramText{.text = unit.source.text, .generic_kernel = function.name, .types = types}, unit.options);
  auto kernel = std::make_unique<lw_kernel>(*own, *own->program.kernels[0], known);
  return *relatives_.add({{types.begin(), types.end()}, nullptr, own, std::move(kernel)}, suits).kernel;
}

const Kernel& Kernel::counter_of(const dsl::Expr& mask) const {
  const auto suits = [&](const Relative& relative) { return relative.mask == &mask; };
  if (const Relative* found = relatives_.find(suits)) return *found->kernel;
  const auto arena = std::make_shared<dsl::Arena>();
  const dsl::Function& counter = dsl::counter_of(function, parameters.size() - 1, mask, *arena);
  return *relatives_.add({{}, &mask, nullptr, std::make_unique<lw_kernel>(unit, counter, known, arena)}, suits).kernel;
}

const Compiled& Kernel::variant(const VariantKey& key) const {
  if (const Compiled* found = find_variant(key)) return *found;
  Phases unreported;
  return add_variant(key, unreported);
}

const Compiled& Kernel::sized_variant(const Compiled& general, const VariantKey& general_key) const {
  const ShortSizes::Key sizes = general.short_sizes.key_for(general_key.frame);
  if (sizes == 0) return general;
  VariantKey key = general_key;
  key.sizes = {&general, sizes};
  const Compiled* sized = find_variant(key);
  // The bits of a `fast` kernel must not depend on earlier calls. `ShortSizes` keeps its variants few instead.
  if (sized == nullptr && (function.fast || variants_.count_of_sizes() < kManyVariants)) {
    Phases unreported;
    sized = &add_variant(key, unreported, general.short_sizes.values_of(sizes));
  }
  // It has no code if the process has forbidden executable memory meanwhile.
  return sized != nullptr && sized->code.entry() != nullptr ? *sized : general;
}

bool Kernel::overwrites(std::size_t index) const {
  constexpr std::size_t kKnown = 63;
  std::uint64_t bits = overwritten_.load(std::memory_order_relaxed);
  if (bits == 0) {
    bits = std::uint64_t{1} << kKnown;
    for (const std::size_t parameter :
         overwritten_parameters(unit, function, {.known = known, .suits_all_sizes = true})) {
      if (parameter < kKnown) bits |= std::uint64_t{1} << parameter;
    }
    overwritten_.store(bits, std::memory_order_relaxed);
  }
  return index < kKnown && (bits >> index & 1) != 0;
}

bool Kernel::has_many_variants() const { return variants_.count_of_layouts() >= kManyVariants; }

frontend::Variant Kernel::assumptions_of(const VariantKey& key, std::vector<frontend::KnownValue> sizes) const {
  sizes.insert(sizes.begin(), known.begin(), known.end());
  frontend::Variant variant{.known = std::move(sizes),
                            .example = key.frame,
                            .suits_all_sizes = key.suits_all_sizes || !unit.options.short_sizes};
  if (!key.arrays.listed().empty()) variant.arrays.resize(parameters.size());
  for (const std::size_t parameter : key.arrays.listed()) variant.arrays[parameter] = key.arrays[parameter].unpacked();
  return variant;
}

const Compiled& Kernel::add_variant(const VariantKey& key, Phases& phases,
                                    std::vector<frontend::KnownValue> sizes) const {
  return variants_.add(key, compile(unit, function, assumptions_of(key, std::move(sizes)), key.interruptible, phases));
}

const lw_kernel& instance_for(const Kernel& kernel, std::span<const lw_value> args, std::span<const lw_value> results) {
  std::array<dsl::Type, dsl::kMaxTypeVariables> room;
  room.fill(dsl::Type::Void);
  const std::span<dsl::Type> types = std::span(room).first(kernel.function.type_variables.size());
  std::size_t missing = types.size();
  // Says whether all are then bound.
  const auto take = [&](std::span<const Port> ports, std::span<const lw_value> values, bool only_arrays) {
    for (std::size_t index = 0; index < std::min(ports.size(), values.size()); ++index) {
      const auto declared = static_cast<dsl::Type>(ports[index].type);
      const bool is_array = ports[index].rank != 0 && values[index].shape != nullptr;
      if (!dsl::is_variable(declared) || (only_arrays && !is_array)) continue;
      dsl::Type& type = types[dsl::index_of_variable(declared)];
      if (type != dsl::Type::Void || lw_type_size(values[index].type) == 0) continue;
      type = static_cast<dsl::Type>(values[index].type);
      if (--missing == 0) return true;
    }
    return false;
  };
  if (take(kernel.parameters, args, true) || take(kernel.parameters, args, false) ||
      take(kernel.results, results, false)) {
    return kernel.instance(types);
  }
  const auto unbound = std::ranges::find(types, dsl::Type::Void);
  throw Error(LW_ERROR_ARGUMENT,
              dsl::concat("no argument of ", dsl::quoted(kernel.signature.get().text), " gives the type ",
                          dsl::quoted(kernel.function.type_variables[unbound - types.begin()])));
}

std::vector<frontend::KnownValue> bind(const Kernel& kernel, std::span<const lw_binding> bindings) {
  require_types(kernel.function);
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
