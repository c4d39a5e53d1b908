#include "jit/x86/select/builder.h"

#include <cstring>

namespace lanewise::jit {
namespace {

std::int64_t repeat(Type type, std::int64_t bits) {
  const std::uint64_t ones = ~std::uint64_t{0} / ir::as_unsigned(type, -1);
  return static_cast<std::int64_t>(ir::as_unsigned(type, bits) * ones);
}

}  // namespace

Builder::Builder(Function& function, const Target& target)
    : function_(function), target_(target), homed_(128, Value::none) {}

void Builder::start_block(std::uint32_t block) {
  block_ = block;
  function_.blocks[block].begin = static_cast<std::uint32_t>(function_.insts.size());
}

void Builder::emit(const Inst& inst) {
  for (const int slot : inst.uses()) ++function_.values[inst.values[slot]].uses;
  function_.insts.push_back(inst);
  function_.insts.back().line = line_;
}

void Builder::set_flags(const Inst& comparison) {
  constexpr std::size_t kReach = 8;
  const auto in_block = std::span(function_.insts).subspan(function_.blocks[block_].begin);
  const auto recent = in_block.last(std::min(kReach, in_block.size()));
  const auto sets_flags = [](const Inst& inst) { return has(inst.opcode, kSetsFlags); };
  const auto last = std::find_if(recent.rbegin(), recent.rend(), sets_flags);
  const bool is_repeat = last != recent.rend() && last->opcode == comparison.opcode && !last->has_memory() &&
                         last->present == comparison.present && last->values == comparison.values &&
                         last->bytes == comparison.bytes && last->imm == comparison.imm;
  if (!is_repeat) emit(comparison);
}

Value Builder::define(const Inst& inst, Bank bank, int bytes) {
  const Value value = new_value(bank, bytes);
  function_.values[value].block = block_;
  function_.values[value].definition = static_cast<std::uint32_t>(function_.insts.size());
  emit(inst);
  function_.insts.back().with(kDef, value, bytes);
  return value;
}

Value Builder::shared_vector(const Inst& inst, int bytes) {
  constexpr std::size_t kReach = 24;
  const std::size_t end = function_.insts.size();
  const std::size_t begin = std::max<std::size_t>(function_.blocks[block_].begin, end - std::min(end, kReach));
  for (std::size_t position = begin; position < end; ++position) {
    const Inst& other = function_.insts[position];
    if (other.opcode == inst.opcode && computes_same(other, inst, bytes)) return other.values[kDef];
  }
  return vector(inst, bytes);
}

Value Builder::new_value(Bank bank, int bytes, Home home, std::int64_t bits) {
  const auto kept = static_cast<std::uint8_t>(bank == Bank::Vector ? std::max(16, bytes) : 8);
  return function_.values.add({.bank = bank, .bytes = kept, .home = home, .bits = bits});
}

std::size_t Builder::find_homed(Bank bank, Home home, std::int64_t bits) const {
  constexpr std::uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
  const std::uint64_t key = static_cast<std::uint64_t>(bits) * 8 + (static_cast<std::uint64_t>(bits) >> 32) +
                            static_cast<std::uint64_t>(home);
  std::size_t place = key * kGoldenRatio >> (64 - std::countr_zero(homed_.size()));
  for (; homed_[place] != Value::none; place = (place + 1) & (homed_.size() - 1)) {
    const ValueInfo& info = function_.values[homed_[place]];
    if (info.bits == bits && info.home == home && info.bank == bank) break;
  }
  return place;
}

Value Builder::homed(Bank bank, int bytes, Home home, std::int64_t bits) {
  if (2 * homed_count_ >= homed_.size()) {
    const std::vector<Value> old = std::exchange(homed_, std::vector(4 * homed_.size(), Value::none));
    for (const Value value : old) {
      if (value == Value::none) continue;
      const ValueInfo& info = function_.values[value];
      homed_[find_homed(info.bank, info.home, info.bits)] = value;
    }
  }
  Value& value = homed_[find_homed(bank, home, bits)];
  if (value == Value::none) {
    value = new_value(bank, bytes, home, bits);
    ++homed_count_;
  }
  std::uint8_t& kept = function_.values[value].bytes;
  kept = std::max(kept, static_cast<std::uint8_t>(bytes));
  return value;
}

Value Builder::splat(Type type, std::int64_t bits) {
  return homed(Bank::Vector, vector_width(type), Home::Constant, repeat(type, bits));
}

Value Builder::bytes_constant(std::span<const std::uint8_t> bytes) {
  std::array<std::uint8_t, 64> padded{};
  const int width = std::max<int>(16, static_cast<int>(bytes.size()));
  for (int start = 0; start < width; start += static_cast<int>(bytes.size())) {
    std::ranges::copy(bytes, padded.begin() + start);
  }
  if (std::memcmp(padded.data(), padded.data() + 8, width - 8) == 0) {
    std::int64_t bits = 0;
    std::memcpy(&bits, padded.data(), sizeof bits);
    return homed(Bank::Vector, width, Home::Constant, bits);
  }
  constexpr std::size_t kReach = 64;
  for (const Value value : std::span(vector_constants_).last(std::min(kReach, vector_constants_.size()))) {
    const ValueInfo& info = function_.values[value];
    if (info.bytes >= width && std::memcmp(&function_.data[info.bits], padded.data(), width) == 0) return value;
  }
  const std::int32_t offset = add_data(std::span(padded).first(width), width);
  return vector_constants_.emplace_back(new_value(Bank::Vector, width, Home::Data, offset));
}

std::int32_t Builder::add_data(std::span<const std::uint8_t> bytes, std::size_t alignment) {
  std::vector<std::uint8_t>& data = function_.data;
  const std::size_t offset = (data.size() + alignment - 1) / alignment * alignment;
  data.resize(offset + bytes.size());
  std::ranges::copy(bytes, data.begin() + static_cast<std::ptrdiff_t>(offset));
  return static_cast<std::int32_t>(offset);
}

std::int32_t Builder::static_table(std::span<const std::uint8_t> table) {
  for (const auto& [source, offset] : static_tables_) {
    if (source == table.data()) return offset;
  }
  return static_tables_.emplace_back(table.data(), add_data(table, 64)).second;
}

Address Builder::stack_buffer() {
  if (stack_buffer_ < 0) stack_buffer_ = function_.reserve_stack(target_.vector_bytes, target_.vector_bytes);
  return {.segment = Segment::Stack, .offset = stack_buffer_};
}

std::optional<std::int64_t> Builder::constant(Value value, Type type) const {
  if (value == Value::none) return std::nullopt;
  const ValueInfo& info = function_.values[value];
  if (info.home != Home::Constant) return std::nullopt;
  if (type.is_vector() && repeat(type, info.bits) != info.bits) return std::nullopt;
  return ir::canonical(type, info.bits);
}

}  // namespace lanewise::jit
