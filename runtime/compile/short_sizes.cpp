#include "runtime/compile/short_sizes.h"

#include <algorithm>

#include "frontend/frame_layout.h"

namespace lanewise::runtime {
namespace {

constexpr int kBitsPerSize = 8;
constexpr std::size_t kMostSizes = 8 * sizeof(ShortSizes::Key) / kBitsPerSize;

/// A `fast` kernel never falls back on the general code, so this bounds its variants.
constexpr std::size_t kMostFixedIfFast = 2;

constexpr std::uint64_t kLongestUnrolledLoop = 16;
static_assert(frontend::kLongestWindow < 1 << kBitsPerSize);

/// It may be unrolled, or is a few whole vectors, which need no tail.
bool is_short(std::uint64_t size, std::uint64_t longest_unrolled) {
  constexpr std::uint64_t kLongestInVectors = 64;
  constexpr std::uint64_t kLanes = 8;
  return size > 0 && (size <= longest_unrolled || (size <= kLongestInVectors && size % kLanes == 0));
}

/// Whether one of the slots holds the size of an axis that is declared to be `symbol`.
bool is_axis_among(const dsl::Symbol* symbol, const dsl::Function& kernel, const frontend::FrameLayout& layout,
                   std::span<const int> slots) {
  for (std::size_t k = 0; k < kernel.parameters.size(); ++k) {
    const dsl::Parameter& parameter = kernel.parameters[k];
    for (int axis = 0; axis < parameter.symbol->rank; ++axis) {
      const dsl::Expr* size = parameter.dimensions[axis].value;
      const bool names_it = size != nullptr && size->kind == dsl::ExprKind::Variable && size->symbol == symbol;
      if (names_it && std::ranges::count(slots, layout.parameters[k] + 1 + axis) != 0) return true;
    }
  }
  return false;
}

}  // namespace

ShortSizes::ShortSizes(const dsl::Function& kernel, std::span<const int> slots, std::span<const int> window_slots)
    : most_fixed_(kernel.fast ? kMostFixedIfFast : kMostSizes) {
  if (slots.empty() && window_slots.empty()) return;
  const frontend::FrameLayout layout = frontend::lay_out_frame(kernel);
  // A value is read where its name is defined. The code then checks all else against it, as the general code would.
  const auto consider = [&](const dsl::Symbol* symbol, int slot) {
    if (sizes_.size() == kMostSizes) return;
    const auto is_among = [&](std::span<const int> some) {
      return std::ranges::count(some, slot) != 0 || is_axis_among(symbol, kernel, layout, some);
    };
    if (is_among(window_slots)) {
      sizes_.push_back({symbol, slot, frontend::kLongestWindow});
    } else if (is_among(slots)) {
      sizes_.push_back({symbol, slot, kLongestUnrolledLoop});
    }
  };
  for (std::size_t k = 0; k < kernel.parameters.size(); ++k) {
    const dsl::Parameter& parameter = kernel.parameters[k];
    const int rank = parameter.symbol->rank;
    const int slot = layout.parameters[k];
    if (rank == 0 && dsl::is_integer(parameter.symbol->type)) consider(parameter.symbol, slot);
    if (rank != 0) arrays_.push_back({slot + 1, rank});
    for (int axis = 0; axis < rank; ++axis) {
      const dsl::Dimension& dimension = parameter.dimensions[axis];
      if (dimension.binds != nullptr && dimension.value == nullptr) consider(dimension.binds, slot + 1 + axis);
    }
  }
}

ShortSizes::Key ShortSizes::key_for(const std::uint64_t* frame) const {
  // Less data is over before another compile could pay, and an array with few rows may be short by chance.
  constexpr std::uint64_t kFewestElements = 512;
  constexpr std::uint64_t kFewestRows = 32;
  Key key = 0;
  std::uint64_t longest = 0;
  for (std::size_t k = 0, fixed = 0; k < sizes_.size() && fixed < most_fixed_; ++k) {
    const std::uint64_t size = frame[sizes_[k].slot];
    if (!is_short(size, sizes_[k].longest_unrolled)) continue;
    ++fixed;
    key |= size << (k * kBitsPerSize);
    longest = std::max(longest, size);
  }
  return key != 0 && has_much_data(frame, std::max(kFewestElements, kFewestRows * longest)) ? key : 0;
}

bool ShortSizes::has_much_data(const std::uint64_t* frame, std::uint64_t fewest_elements) const {
  return std::ranges::any_of(arrays_, [&](const Shape& shape) {
    std::uint64_t elements = 1;
    for (const std::uint64_t size : std::span(frame + shape.first_slot, shape.rank)) elements *= size;
    return elements >= fewest_elements;
  });
}

std::vector<frontend::KnownValue> ShortSizes::values_of(Key key) const {
  std::vector<frontend::KnownValue> values;
  for (std::size_t k = 0; k < sizes_.size(); ++k) {
    const auto size = static_cast<std::uint8_t>(key >> (k * kBitsPerSize));
    if (size != 0) values.push_back({sizes_[k].symbol, size});
  }
  return values;
}

}  // namespace lanewise::runtime
