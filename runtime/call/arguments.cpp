#include "runtime/call/arguments.h"

#include "runtime/scalar.h"

namespace lanewise::runtime {
namespace {

/// Compares the types and the ranks at once.
bool is_as_declared(const lw_value& value, const Port& port) {
  static_assert(offsetof(lw_value, rank) == offsetof(lw_value, type) + 4 && offsetof(Port, rank) == 4);
  const char* type = reinterpret_cast<const char*>(&value) + offsetof(lw_value, type);
  return read_word<std::uint64_t>(type) == read_word<std::uint64_t>(&port);
}

/// What `place_argument` does for a valid array of one axis, in far fewer steps. False leaves it to that.
[[gnu::always_inline]] inline bool place_vector(const Port& port, const lw_value& array, std::uint64_t* slots,
                                                ByteRange& range, bool& is_strided) {
  constexpr int kSafeBits = 47;
  static_assert((std::int64_t{1} << kSafeBits) + 1 <= ir::kMaxExtent);
  if (array.shape == nullptr) [[unlikely]] {
    return false;
  }
  const auto address = reinterpret_cast<std::uintptr_t>(array.data);
  const auto size = static_cast<std::uint64_t>(array.shape[0]);
  slots[0] = address;
  slots[1] = size;
  if ((size - 2) >> kSafeBits != 0) [[unlikely]] {
    slots[2] = 0;
    range = {};
    if (size == 0) return true;
    range = {address, address + port.size};
    return size == 1 && flaw_of_address(port, address) == Flaw::None;
  }
  // Null wraps around, and no alignment is lost.
  if (((address - 8) & port.wrong_address_bits) != 0) [[unlikely]] {
    return false;
  }
  if (array.strides == nullptr || array.strides[0] == 1) [[likely]] {
    slots[2] = 1;
    range = {address, address + size * port.size};
    return true;
  }
  const std::int64_t stride = array.strides[0];
  std::int64_t reach = 0;
  if (stride == 0 || __builtin_mul_overflow(stride, static_cast<std::int64_t>(size - 1), &reach)) return false;
  if (reach <= -ir::kMaxExtent || reach >= ir::kMaxExtent) return false;
  const std::uintptr_t last = address + reach * port.size;
  slots[2] = stride;
  range = {stride > 0 ? address : last, (stride > 0 ? last : address) + port.size};
  is_strided = true;
  return true;
}

/// Likewise for one of several axes that is dense, row-major and not empty.
template <int kRank>
[[gnu::always_inline]] inline bool place_dense(const Port& port, const lw_value& array, std::uint64_t* slots,
                                               ByteRange& range) {
  const auto address = reinterpret_cast<std::uintptr_t>(array.data);
  if (array.shape == nullptr || flaw_of_address(port, address) != Flaw::None) return false;
  const std::ptrdiff_t rank = kRank != kAnyRank ? kRank : port.rank;
  std::uint64_t count = 1;
#pragma GCC unroll 2
  for (std::ptrdiff_t axis = rank - 1; axis >= 0; --axis) {
    const auto size = static_cast<std::uint64_t>(array.shape[axis]);
    if (array.strides != nullptr && static_cast<std::uint64_t>(array.strides[axis]) != count && size != 1) return false;
    slots[1 + axis] = size;
    slots[1 + rank + axis] = size != 1 ? count : 0;
    if (__builtin_mul_overflow(count, size, &count)) return false;
  }
  slots[0] = address;
  range = {address, address + count * port.size};
  return count != 0 && count <= ir::kMaxExtent;
}

}  // namespace

// It calls nothing and is not inlined, so that its loop has all the registers.
[[gnu::noinline]] std::size_t place_simple_arguments(const Kernel& kernel, const lw_value* args, std::size_t index,
                                                     Placement& placement) noexcept {
  const Port* port = &kernel.parameters[index];
  const Port* const end = std::to_address(kernel.parameters.end());
  const lw_value* arg = &args[index];
  std::uint64_t* slots = placement.frame + port->slot;
  ByteRange* const ranges = placement.ranges;
  ArrayForm* form = placement.forms.to_clear() + index;
  do {
    *form = ArrayForm{};
    if (!is_as_declared(*arg, *port)) [[unlikely]] {
      break;
    }
    if (port->is_vector) [[likely]] {
      bool is_strided = false;
      if (!place_vector(*port, *arg, slots, ranges[port->array], is_strided)) [[unlikely]] {
        break;
      }
      if (is_strided) placement.forms.set(port - kernel.parameters.data(), ArrayForm(frontend::Layout::Strided));
      slots += 3;
    } else if (port->rank == 0 && arg->data != nullptr) {
      *slots++ = read_bytes(arg->data, port->size);
    } else if (port->rank == 2 && place_dense<2>(*port, *arg, slots, ranges[port->array])) {
      slots += 5;
    } else if (port->rank > 2 && place_dense<kAnyRank>(*port, *arg, slots, ranges[port->array])) {
      slots += 1 + 2 * port->rank;
    } else {
      break;
    }
    ++arg;
    ++form;
  } while (++port != end);
  return arg - args;
}

bool place_argument(const Port& port, const lw_value& arg, std::size_t index, Placement& placement,
                    Refusal& refusal) noexcept {
  Flaw flaw = is_as_declared(arg, port) ? Flaw::NullData : Flaw::WrongType;
  ArrayForm form{};
  if (is_as_declared(arg, port) && port.rank != 0) {
    std::uint64_t* const slots = placement.frame + port.slot;
    ByteRange& range = placement.ranges[port.array];
    flaw = port.rank == 2 ? place_array<2>(port, arg, slots, range, form)
                          : place_array<kAnyRank>(port, arg, slots, range, form);
  }
  if (flaw != Flaw::None) {
    refusal = Refusal::of(flaw, index, arg);
    return false;
  }
  if (form != ArrayForm{}) placement.forms.set(index, form);
  return true;
}

bool check_fixed_scalars(const Kernel& kernel, const std::uint64_t* frame, Refusal& refusal) noexcept {
  for (const FixedScalar& fixed : kernel.fixed_scalars) {
    const Port& scalar = kernel.parameters[fixed.parameter];
    if (unpack(static_cast<dsl::Type>(scalar.type), frame[scalar.slot]) == fixed.bits) continue;
    refusal = {Flaw::NotAsSpecialised, fixed.parameter};
    return false;
  }
  return true;
}

void check_unsized_arguments(const Kernel& kernel, std::span<const lw_value> args) {
  static constexpr std::int64_t kEmpty[LW_MAX_RANK] = {};
  ir::SmallVector<lw_value, 16> sized(args);
  for (std::size_t index = 0; index < std::min(args.size(), kernel.parameters.size()); ++index) {
    const Port& port = kernel.parameters[index];
    const bool may_be_unsized = port.type == LW_BIT || kernel.function.parameters[index].access == dsl::Access::Out;
    if (may_be_unsized && args[index].shape == nullptr) sized[index] = {nullptr, port.type, port.rank, kEmpty};
  }
  PlacementOnHeap room(kernel);
  Placement placement = room.get();
  if (Refusal refusal; !place_arguments(kernel, sized, placement, refusal)) refuse(kernel, refusal);
}

}  // namespace lanewise::runtime
