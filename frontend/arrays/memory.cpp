#include "frontend/arrays/memory.h"

#include "frontend/emit/control.h"
#include "frontend/emit/storage.h"
#include "frontend/frame_layout.h"

namespace lanewise::frontend {
namespace {

using ir::Op;

constexpr std::int64_t kLargestOnStack = 4096;
constexpr std::int64_t kStackBudget = 16384;

}  // namespace

ArrayId Memory::add(std::string_view name, dsl::Position position, Buffer buffer) {
  if (buffers_.size() == ir::index_of(ArrayId::none)) {
    throw LimitError(position, "this kernel has too many arrays once its calls are expanded");
  }
  const ir::Type element = type_in_memory(buffer.type);
  const ArrayId array = buffers_.add(std::move(buffer));
  emit_.info().arrays.add({std::string(name), element, array});
  return array;
}

Shape Memory::dense_strides(const Shape& extents, const AxisOrder& order) {
  Shape strides(extents.size(), emit_.i64(1));
  for (std::size_t k = extents.size() - 1; k > 0; --k) {
    strides[order[k - 1]] = emit_.binary(Op::Mul, strides[order[k]], extents[order[k]]);
  }
  return strides;
}

ValueId Memory::element_count(const Shape& shape) {
  ValueId count = shape.back();
  for (std::size_t axis = shape.size() - 1; axis-- > 0;) count = emit_.binary(Op::Mul, count, shape[axis]);
  return count;
}

ArrayId Memory::add_parameter(const dsl::Symbol& symbol, int slot, const Shape& extents, const ArrayVariant& variant,
                              ArrayId shares_with) {
  Buffer buffer{symbol.type, emit_.argument(ir::kI64, slot), extents, dense_strides(extents, variant.order)};
  buffer.is_dense = variant.layout == Layout::Dense;
  buffer.order = variant.order;
  const int given_strides = buffer.is_dense ? 0 : symbol.rank - (variant.layout == Layout::UnitStride ? 1 : 0);
  for (const int axis : std::span(variant.order).first(given_strides)) {
    buffer.strides[axis] = emit_.argument(ir::kI64, slot + 1 + symbol.rank + axis);
  }

  const ArrayId array = add(symbol.name, symbol.position, std::move(buffer));
  ir::Array& info = emit_.info().arrays[array];
  if (shares_with != ArrayId::none) info.storage = shares_with;
  info.overlaps = variant.overlaps;
  return array;
}

ArrayId Memory::table(const dsl::Table& table) {
  const auto [entry, is_new] = tables_.try_emplace(&table);
  if (is_new) {
    constexpr std::size_t kAlignment = 64;
    const ValueId base = emit_.op(Op::DataAddress, ir::kI64, {}, emit_.function().add_data(table.bytes, kAlignment));
    entry->second = add(table.name, {}, {table.type, base, {emit_.i64(table.length)}, {emit_.i64(1)}});
  }
  return entry->second;
}

std::optional<std::int64_t> Memory::bytes_on_stack(dsl::Type type, const Shape& extents) const {
  std::int64_t bytes = dsl::size_of(type);
  for (ValueId extent : extents) {
    const std::int64_t length = emit_.known(extent).value_or(0);
    if (length <= 0 || length > kLargestOnStack / bytes) return std::nullopt;
    bytes *= length;
  }
  return stack_bytes_ + bytes <= kStackBudget ? std::optional(bytes) : std::nullopt;
}

ValueId Memory::checked_element_count(const Shape& extents, const dsl::FailureSite& site) {
  // The count saturates just past the limit, so that a later extent of 0 still empties it.
  const ValueId too_many = emit_.i64(ir::kMaxExtent + 1);
  ValueId count = extents[0];
  ValueId largest = extents[0];
  for (ValueId extent : std::span(extents).subspan(1)) {
    const ValueId overflows = emit_.binary(Op::Ne, emit_.binary(Op::UMulHi, count, extent), 0);
    count = emit_.select(overflows, too_many, emit_.binary(Op::Mul, count, extent));
    largest = emit_.binary(Op::UMax, largest, extent);
  }
  emit_.require(emit_.binary(Op::ULt, emit_.binary(Op::UMax, count, largest), too_many), site);
  return count;
}

ValueId Memory::allocate_on_heap(dsl::Type type, const Shape& extents, bool zeroed, const dsl::FailureSite& site) {
  const ValueId count = checked_element_count(extents, site);
  const Values args{emit_.argument(ir::kI64, ir::frame::kContext), emit_.binary(Op::Mul, count, dsl::size_of(type)),
                    emit_.i64(zeroed ? 1 : 0)};
  const ValueId base = emit_.call_slot(helper::kAllocate, ir::kI64, args);
  emit_.require(emit_.binary(Op::Ne, base, 0), site);
  held_.push_back(base);
  return base;
}

ArrayId Memory::allocate(dsl::Type type, const Shape& extents, bool zeroed, std::string_view name,
                         dsl::Position position, const AxisOrder& order) {
  const Shape units = type == dsl::Type::Bit ? Shape{bytes_for_bits(extents[0])} : extents;
  const std::optional<std::int64_t> bytes = bytes_on_stack(type, units);
  stack_bytes_ += bytes.value_or(0);
  const ValueId base = bytes ? emit_.op(Op::Scratch, ir::kI64, {}, *bytes)
                             : allocate_on_heap(type, units, zeroed, {dsl::FailureKind::OutOfMemory, position, name});
  const ArrayId array = add(name.empty() ? "temporary" : name, position,
                            {type, base, extents, dense_strides(extents, order), true, order});
  if (bytes && zeroed) clear(array, position);
  return array;
}

ArrayId Memory::allocate_on_stack(dsl::Type type, std::int64_t length, std::string_view name, dsl::Position position) {
  const ValueId base = emit_.op(Op::Scratch, ir::kI64, {}, length * dsl::size_of(type));
  return add(name, position, {type, base, {emit_.i64(length)}, {emit_.i64(1)}});
}

std::pair<ArrayId, ValueId> Memory::allocate_partials(dsl::Type type, dsl::Position position) {
  const ValueId base = emit_.op(Op::Scratch, ir::kI64, {}, ir::kPartialSumScratchBytes);
  return {add("sum", position, {type, base}), base};
}

void Memory::clear(ArrayId array, dsl::Position position) {
  LoopNest nest(emit_, position);
  Shape subscripts;
  for (ValueId extent : (*this)[array].extents) subscripts.push_back(nest.open_hidden(extent));
  store(address(array, subscripts), emit_.constant(type_in_registers((*this)[array].type), 0));
  nest.close_all();
}

void Memory::release_on_this_path(std::size_t mark) {
  for (std::size_t k = held_.size(); k-- > mark && emit_.reachable();) {
    emit_.call_slot(helper::kRelease, ir::kVoid, Values{emit_.argument(ir::kI64, ir::frame::kContext), held_[k]});
  }
}

void Memory::release(std::size_t mark) {
  release_on_this_path(mark);
  held_.resize(mark);
}

bool Memory::is_plain(ValueId size) const {
  return emit_.known(size) || (emit_[size].op == Op::Argument && (emit_[size].flags & ir::kExtent) != 0);
}

void Memory::learn_equal(ValueId a, ValueId b) {
  a = plainest(a);
  b = plainest(b);
  if (emit_.known(b) || (!emit_.known(a) && emit_[b].imm < emit_[a].imm)) std::swap(a, b);
  if (a != b && !emit_.known(b)) plainer_[b] = a;
}

ValueId Memory::plainest(ValueId size) const {
  for (auto found = plainer_.find(size); found != plainer_.end(); found = plainer_.find(size)) size = found->second;
  return size;
}

Shape Memory::plainest(const Shape& sizes) const {
  Shape plain;
  for (ValueId size : sizes) plain.push_back(plainest(size));
  return plain;
}

ValueId Memory::bytes_for_bits(ValueId bits) { return emit_.binary(Op::LShr, emit_.binary(Op::Add, bits, 7), 3); }

Address Memory::address(ArrayId array, std::span<const ValueId> subscripts) {
  const Buffer& buffer = (*this)[array];
  const Shape extents = plainest(buffer.extents);
  ValueId index = emit_.i64(0);
  if (buffer.type == dsl::Type::Bit) {
    const ValueId byte = emit_.binary(Op::AShr, subscripts[0], 3);
    const ValueId bytes = bytes_for_bits(extents[0]);
    return {.array = array,
            .index = emit_.op(Op::Subscript, ir::kI64, {index, byte, emit_.i64(1), bytes}),
            .bit = subscripts[0]};
  }
  const Shape strides =
      buffer.is_dense && extents != buffer.extents ? dense_strides(extents, buffer.order) : buffer.strides;
  Shape merged;
  for (const std::size_t axis : std::span(buffer.order).first(subscripts.size())) {
    merged.push_back(extents[axis]);
    if (subscripts[axis] == ValueId::none) continue;
    index = emit_.op(Op::Subscript, ir::kI64, {index, subscripts[axis], strides[axis], element_count(merged)},
                     std::ssize(merged) - 1);
    merged.clear();
  }
  return {array, index};
}

Address Memory::flat_address(ArrayId array, ValueId index) {
  const Shape extents = plainest((*this)[array].extents);
  const ValueId count = element_count(extents);
  return {array,
          emit_.op(Op::Subscript, ir::kI64, {emit_.i64(0), index, emit_.i64(1), count}, std::ssize(extents) - 1)};
}

void Memory::spell(ValueId access, const Address& address) {
  emit_.spell(access, address.text.empty() ? emit_.info().arrays[address.array].name : address.text);
}

ValueId Memory::load(const Address& address) {
  const Buffer& buffer = (*this)[address.array];
  const ValueId value = load_as_stored(address);
  return buffer.type == dsl::Type::Bit ? test_bit(emit_, value, address.bit) : from_storage(emit_, buffer.type, value);
}

ValueId Memory::load_as_stored(const Address& address) {
  const std::pair element(address.array, address.index);
  if (shared_loads_ && shared_loads_->contains(element)) return shared_loads_->at(element);
  const Buffer& buffer = (*this)[address.array];
  const ValueId value =
      emit_.access(Op::Load, type_in_memory(buffer.type), address.array, {buffer.base, address.index});
  spell(value, address);
  if (shared_loads_) shared_loads_->emplace(element, value);
  return value;
}

void Memory::store(const Address& address, ValueId value) {
  const Buffer& buffer = (*this)[address.array];
  ValueId stored = to_storage(emit_, buffer.type, value);
  if (buffer.type == dsl::Type::Bit) stored = with_bit(emit_, load_as_stored(address), address.bit, value);
  spell(emit_.access(Op::Store, ir::kVoid, address.array, {buffer.base, address.index, stored}), address);
}

}  // namespace lanewise::frontend
