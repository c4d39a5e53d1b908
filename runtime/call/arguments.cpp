#include "runtime/call/arguments.h"

#include <algorithm>

#include "dsl/text.h"
#include "ir/kernel_info.h"
#include "runtime/call/footprint.h"
#include "runtime/scalar.h"

namespace lanewise::runtime {
namespace {

using dsl::concat;
using frontend::ArrayVariant;

[[noreturn]] void refuse(const Kernel& kernel, dsl::Position position, std::string message) {
  throw Error(LW_ERROR_ARGUMENT, dsl::Diagnostic{.position = position, .message = std::move(message)},
              kernel.unit.source);
}

[[noreturn]] void refuse_argument(const Kernel& kernel, std::size_t index, const std::string& problem) {
  const dsl::Parameter& parameter = kernel.function.parameters[index];
  refuse(kernel, parameter.symbol->position,
         concat("the argument for ", dsl::quoted(declaration_of(kernel.function, parameter)), " ", problem));
}

void check_count(const Kernel& kernel, std::size_t given, std::size_t expected, const char* noun) {
  if (given == expected) return;
  refuse(kernel, kernel.function.position,
         concat(dsl::quoted(kernel.signature.get().text), " needs ", dsl::counted(expected, noun), ", not ", given));
}

std::string describe(const lw_value& value) {
  const char* name = lw_type_name(value.type);
  const std::string type = name != nullptr ? name : concat("unknown type ", value.type);
  return value.rank == 0 ? "a scalar of " + type : concat("an array of ", type, " with rank ", value.rank);
}

void check_array(const Kernel& kernel, std::size_t index, const lw_value& array) {
  const Port& port = kernel.parameters[index];
  if (array.shape == nullptr) refuse_argument(kernel, index, "has a NULL shape");
  for (const std::int64_t size : std::span(array.shape, array.rank)) {
    if (size < 0) refuse_argument(kernel, index, concat("has a negative dimension, ", size));
    if (size > ir::kMaxExtent)
      refuse_argument(kernel, index, concat("has a dimension of ", size, ", past the limit of 2^48"));
  }
  if (array.type == LW_BIT && array.strides != nullptr && array.strides[0] != 1 && array.shape[0] > 1) {
    refuse_argument(kernel, index, "has a stride, but bits must lie side by side");
  }
  const std::optional<Footprint> footprint = footprint_of(array);
  if (!footprint) refuse_argument(kernel, index, "holds or spans more elements than the limit of 2^48");
  if (footprint->range.begin == footprint->range.end) return;

  if (array.data == nullptr) refuse_argument(kernel, index, "has NULL data");
  if ((reinterpret_cast<std::uintptr_t>(array.data) & (port.size - 1)) != 0) {
    refuse_argument(kernel, index, concat("is not aligned to its element size of ", port.size, " bytes"));
  }
  if (port.writable && may_overlap_itself(array, *footprint)) {
    refuse_argument(kernel, index, "is written, but its strides make its own elements overlap");
  }
}

struct PlacedArray {
  std::uint16_t parameter;
  Footprint footprint;
};

bool identical(const lw_value& a, const Footprint& of_a, const lw_value& b, const Footprint& of_b) {
  return a.data == b.data && a.type == b.type && of_a.strides == of_b.strides &&
         std::ranges::equal(std::span(a.shape, a.rank), std::span(b.shape, b.rank));
}

/// Puts two arrays, and the groups that they are in, into one group. It is named for its first member.
void join(ArrayVariants& variants, std::uint16_t a, std::uint16_t b, bool are_identical) {
  if (variants[a].group == ArrayVariant::kAlone) variants[a].group = a;
  if (variants[b].group == ArrayVariant::kAlone) variants[b].group = b;
  const ArrayVariant first = variants[a];
  const ArrayVariant second = variants[b];
  for (ArrayVariant& variant : variants) {
    if (variant.group != first.group && variant.group != second.group) continue;
    variant.group = std::min(first.group, second.group);
    variant.overlaps = first.overlaps || second.overlaps || !are_identical;
  }
}

}  // namespace

void check_arguments(const Kernel& kernel, std::span<const lw_value> args, bool shapes_may_be_missing) {
  check_count(kernel, args.size(), kernel.parameters.size(), "argument");
  for (std::size_t i = 0; i < args.size(); ++i) {
    const lw_value& arg = args[i];
    const Port& port = kernel.parameters[i];
    const bool is_unsized = port.type == LW_BIT || kernel.function.parameters[i].access == dsl::Access::Out;
    if (shapes_may_be_missing && is_unsized && arg.shape == nullptr) continue;
    if (arg.type != port.type || arg.rank != port.rank) refuse_argument(kernel, i, "is " + describe(arg));
    if (port.rank != 0) {
      check_array(kernel, i, arg);
    } else if (arg.data == nullptr) {
      refuse_argument(kernel, i, "has NULL data");
    }
  }
  if (const int index = find_unexpected_scalar(kernel, args.data()); index >= 0) {
    refuse_argument(kernel, index, "is not the value that the kernel was specialised for");
  }
}

void check_results(const Kernel& kernel, std::span<const lw_value> results) {
  check_count(kernel, results.size(), kernel.results.size(), "result");
  for (std::size_t i = 0; i < results.size(); ++i) {
    const lw_value& result = results[i];
    if (result.type == kernel.results[i].type && result.rank == 0 && result.data != nullptr) continue;
    refuse(kernel, kernel.function.position,
           concat("result ", i + 1, " of ", dsl::quoted(kernel.function.name), " needs a scalar of ",
                  kernel.function.results[i], ", not ", result.data == nullptr ? "NULL data" : describe(result)));
  }
}

int find_unexpected_scalar(const Kernel& kernel, const lw_value* args) {
  const auto parameters = kernel.function.parameters;
  for (const frontend::KnownValue& known : kernel.known) {
    const auto parameter = std::ranges::find(parameters, known.symbol, &dsl::Parameter::symbol);
    if (parameter == parameters.end()) continue;
    const auto index = static_cast<int>(parameter - parameters.begin());
    if (load(known.symbol->type, args[index].data) != known.bits) return index;
  }
  return -1;
}

ArrayVariants place_arguments(const Kernel& kernel, std::span<const lw_value> args, std::uint64_t* frame) {
  ArrayVariants variants(args.size(), {});
  ir::SmallVector<PlacedArray, 12> placed;
  for (std::size_t i = 0; i < args.size(); ++i) {
    const lw_value& arg = args[i];
    const Port& port = kernel.parameters[i];
    std::uint64_t* slots = frame + port.slot;
    if (port.rank == 0) {
      *slots = read_bytes(arg.data, port.size);
      continue;
    }
    const PlacedArray array{static_cast<std::uint16_t>(i), footprint_of(arg).value()};
    *slots = reinterpret_cast<std::uintptr_t>(arg.data);
    std::copy_n(arg.shape, port.rank, slots + 1);
    std::copy_n(array.footprint.strides.begin(), port.rank, slots + 1 + port.rank);
    variants[i].layout = array.footprint.layout;
    variants[i].order = array.footprint.order;

    for (const PlacedArray& other : placed) {
      const bool written = port.writable || kernel.parameters[other.parameter].writable;
      if (!written || !may_share_bytes(array.footprint, other.footprint)) continue;
      join(variants, other.parameter, array.parameter,
           identical(arg, array.footprint, args[other.parameter], other.footprint));
    }
    placed.push_back(array);
  }
  if (std::ranges::all_of(variants, [](const ArrayVariant& each) { return each == ArrayVariant{}; })) variants.clear();
  return variants;
}

ArrayVariants most_general(const Kernel& kernel) {
  ArrayVariants variants;
  std::uint16_t group = ArrayVariant::kAlone;
  for (const Port& port : kernel.parameters) {
    if (port.rank != 0) group = std::min(group, static_cast<std::uint16_t>(variants.size()));
    variants.push_back(port.rank != 0 ? ArrayVariant{frontend::Layout::Strided, group, true} : ArrayVariant{});
  }
  return variants;
}

}  // namespace lanewise::runtime
