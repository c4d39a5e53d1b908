#include "opt/sets/lookups.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace lanewise::opt {
namespace {

using ir::Op;
using ir::Type;
using ir::ValueId;
using Entries = std::vector<std::int64_t>;

constexpr int kHalves = 16;  // The values of half a byte.
constexpr std::uint64_t kBitsInWord = 32;
constexpr std::uint64_t kLargestTableBytes = 4096;

/// For each high half of a byte, the low halves that make a member, as bits.
std::array<std::uint16_t, kHalves> rows_of(const StepFunction& set) {
  std::array<std::uint16_t, kHalves> rows{};
  for (const StepFunction::Run& run : set.runs) {
    for (std::uint64_t k = 0; k < run.length; ++k) {
      const auto member = static_cast<std::uint8_t>(set.first + run.start + k);
      rows[member / kHalves] |= 1 << member % kHalves;
    }
  }
  return rows;
}

bool differ_in_low_halves(const StepFunction& set) {
  unsigned seen = 0;
  return std::ranges::all_of(rows_of(set), [&](unsigned row) { return (std::exchange(seen, seen | row) & row) == 0; });
}

ir::SmallVector<std::uint16_t, kHalves> distinct_rows_of(const StepFunction& set) {
  ir::SmallVector<std::uint16_t, kHalves> distinct;
  for (std::uint16_t row : rows_of(set)) {
    if (row != 0 && !distinct.contains(row)) distinct.push_back(row);
  }
  return distinct;
}

// Costs are vector operations times the bits of their lanes, roughly and on any CPU.

constexpr int kNever = INT32_MAX;

int cost_of_reading(std::uint64_t entries, Type element) {
  constexpr std::uint64_t kBytesInRegisters = 128;
  constexpr int kGather = 24 * 32;
  const std::uint64_t bytes = std::bit_ceil(entries) * element.bytes();
  if (bytes > kBytesInRegisters) return kGather;
  // Narrow elements are shuffled within 16 bytes, and a choice between two shuffles takes two more operations.
  const auto shuffles = static_cast<int>(std::max<std::uint64_t>(1, bytes / (element.bits() < 32 ? 16 : 32)));
  return (3 * shuffles - 1) * element.bits();
}

int cost_of(Lookup lookup, const StepFunction& function, Type result) {
  const int key_bits = function.key_type.bits();
  const bool is_set_of_bytes = function.is_set() && key_bits == 8;
  switch (lookup) {
    case Lookup::Ranges: {
      int operations = -1;
      for (const StepFunction::Run& run : function.runs) operations += run.length == 1 ? 2 : 4;
      return function.is_set() ? operations * key_bits : kNever;
    }
    case Lookup::Hashed: return is_set_of_bytes && differ_in_low_halves(function) ? 3 * key_bits : kNever;
    case Lookup::Nibbles: return is_set_of_bytes && distinct_rows_of(function).size() <= 8 ? 8 * key_bits : kNever;
    case Lookup::BitSet: {
      if (!function.is_set() || function.span >= 8 * kLargestTableBytes) return kNever;
      const std::uint64_t words = function.span / kBitsInWord + 1;
      return 2 * key_bits + 4 * 32 + (words == 1 ? 0 : 32 + cost_of_reading(words, ir::kI32));
    }
    case Lookup::Table:
      if (result.is_bool() || function.span >= kLargestTableBytes / result.bytes()) return kNever;
      return 2 * key_bits + cost_of_reading(function.span + 1, result);
  }
  return kNever;
}

class LookupWriter {
 public:
  LookupWriter(ir::Builder& builder, const StepFunction& function, ValueId key)
      : builder_(builder), function_(function), key_(key) {}

  ValueId is_member(Lookup lookup) {
    if (lookup == Lookup::Hashed) return by_hashing();
    if (lookup == Lookup::Nibbles) return by_nibbles();
    return lookup == Lookup::BitSet ? by_bit_set() : by_ranges();
  }

  ValueId by_table(Type result) {
    Entries values(std::bit_ceil(function_.span + 1), function_.usual);
    for (const StepFunction::Run& run : function_.runs) std::fill_n(&values[run.start], run.length, run.value);
    return read(values, result, distance());
  }

 private:
  ValueId from(std::uint64_t start) { return builder_.binary(Op::Sub, key_, static_cast<std::int64_t>(start)); }
  /// Every key with the usual value past the span gives the span.
  ValueId distance() {
    return builder_.binary(Op::UMin, from(function_.first), static_cast<std::int64_t>(function_.span));
  }

  ValueId read(const Entries& entries, Type element, ValueId index) {
    constexpr std::size_t kAlignment = 64;
    std::vector<std::uint8_t> bytes(entries.size() * element.bytes());
    for (std::size_t k = 0; k < entries.size(); ++k)
      std::memcpy(&bytes[k * element.bytes()], &entries[k], element.bytes());
    ir::Function& function = builder_.function();
    const auto info = std::make_shared<ir::KernelInfo>(*function.info);
    const auto array = static_cast<ir::ArrayId>(info->arrays.size());
    info->arrays.add({.name = "constants", .element = element, .storage = array});
    function.info = info;

    const ValueId base = builder_.op(Op::DataAddress, ir::kI64, {}, function.add_data(bytes, kAlignment));
    const ValueId subscript = builder_.resize(ir::kI64, index, false);
    const ValueId extent = builder_.i64(std::ssize(entries));
    const ValueId link = builder_.op(Op::Subscript, ir::kI64, {builder_.i64(0), subscript, builder_.i64(1), extent});
    return builder_.access(Op::Load, element, array, {base, link});
  }

  ValueId by_ranges() {
    ValueId any = builder_.boolean(false);
    for (const StepFunction::Run& run : function_.runs) {
      const std::uint64_t low = function_.first + run.start;
      const ValueId is_inside = run.length == 1
                                    ? builder_.binary(Op::Eq, key_, static_cast<std::int64_t>(low))
                                    : builder_.binary(Op::ULe, from(low), static_cast<std::int64_t>(run.length - 1));
      any = builder_.binary(Op::Or, any, is_inside);
    }
    return any;
  }

  ValueId by_hashing() {
    const auto rows = rows_of(function_);
    Entries members;
    for (int low = 0; low < kHalves; ++low) {
      const auto row = std::ranges::find_if(rows, [&](unsigned bits) { return (bits >> low & 1) != 0; });
      // An empty place holds a byte that belongs in another.
      members.push_back(row == rows.end() ? low ^ 1 : (row - rows.begin()) * kHalves + low);
    }
    return builder_.binary(Op::Eq, read(members, ir::kI8, builder_.binary(Op::And, key_, kHalves - 1)), key_);
  }

  /// Each distinct row has a bit, which the high half chooses and the low half must have.
  ValueId by_nibbles() {
    const auto rows = rows_of(function_);
    Entries by_low(kHalves);
    Entries by_high(kHalves);
    int bit = 1;
    for (unsigned row : distinct_rows_of(function_)) {
      for (int half = 0; half < kHalves; ++half) {
        if ((row >> half & 1) != 0) by_low[half] |= bit;
        if (rows[half] == row) by_high[half] = bit;
      }
      bit *= 2;
    }
    const ValueId low = read(by_low, ir::kI8, builder_.binary(Op::And, key_, kHalves - 1));
    const ValueId high = read(by_high, ir::kI8, builder_.binary(Op::LShr, key_, 4));
    return builder_.binary(Op::Ne, builder_.binary(Op::And, low, high), 0);
  }

  ValueId by_bit_set() {
    Entries words(std::bit_ceil(function_.span / kBitsInWord + 1));
    for (const StepFunction::Run& run : function_.runs) {
      for (std::uint64_t bit = run.start; bit < run.start + run.length; ++bit) {
        words[bit / kBitsInWord] |= std::int64_t{1} << bit % kBitsInWord;
      }
    }
    const ValueId bit = builder_.resize(ir::kI32, distance(), false);
    const ValueId word = words.size() == 1
                             ? builder_.constant(ir::kI32, words[0])
                             : read(words, ir::kI32, builder_.binary(Op::LShr, bit, std::countr_zero(kBitsInWord)));
    return builder_.binary(Op::Eq, builder_.binary(Op::And, builder_.binary(Op::LShr, word, bit), 1), 1);
  }

  ir::Builder& builder_;
  const StepFunction& function_;
  ValueId key_;
};

}  // namespace

std::optional<Lookup> choose_lookup(const StepFunction& function, Type result, int comparisons) {
  const auto cost = [&](Lookup lookup) { return cost_of(lookup, function, result); };
  const Lookup best =
      std::ranges::min({Lookup::Ranges, Lookup::Hashed, Lookup::Nibbles, Lookup::BitSet, Lookup::Table}, {}, cost);
  // Each comparison is joined to the others by logic, or by a select. A tie goes to the lookup, which has no branches.
  const int joining_bits = function.is_set() ? function.key_type.bits() : result.bits();
  return cost(best) <= comparisons * (function.key_type.bits() + joining_bits) ? std::optional(best) : std::nullopt;
}

ValueId write_lookup(ir::Builder& builder, Lookup lookup, const StepFunction& function, ValueId key, Type result) {
  const ValueId usual = builder.constant(result, function.usual);
  if (function.runs.empty()) return usual;
  LookupWriter writer(builder, function, key);
  if (lookup == Lookup::Table) return writer.by_table(result);
  const ValueId is_member = writer.is_member(lookup);
  return builder.select(is_member, builder.constant(result, function.runs[0].value), usual);
}

}  // namespace lanewise::opt
