#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ir/table.h"
#include "ir/type.h"

namespace lanewise::ir {

/// No dimension, and no array's span in elements, is larger. The analyses rely on it to rule out overflow.
inline constexpr std::int64_t kMaxExtent = std::int64_t{1} << 48;

enum class ArrayId : std::uint16_t { none = 0xFFFF };

/// A whole array: a parameter, a constant table or scratch memory. Views are subscripts of these.
struct Array {
  std::string name;
  Type element;
  /// Arrays with different `storage` share no written byte. It is the id of the first array of the group.
  ArrayId storage = ArrayId::none;
  /// Whether the group's arrays overlap in unknown ways. Otherwise they are one array under several names.
  bool overlaps = false;
};

/// A loop or array statement that the user wrote. Several SSA loops may come from one.
struct SourceLoop {
  std::uint32_t line = 0;
  std::uint32_t column = 0;
  bool is_array_statement = false;
  /// Of a `let` with no loop of its own: the first statement whose loop computes its elements.
  std::int32_t fused_into = -1;
};

/// What the instructions of a kernel refer to, and no pass changes.
struct KernelInfo {
  std::string name;
  bool is_fast = false;
  Table<ArrayId, Array> arrays;
  std::vector<SourceLoop> loops;
  std::vector<std::string> variables;  // For remarks: the names of values, and accesses as the user wrote them.
  std::vector<std::string> slots;      // The names of the scalars and dimensions in the frame, likewise; or empty.
};

}  // namespace lanewise::ir
