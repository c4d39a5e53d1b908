#pragma once

#include <map>
#include <optional>
#include <unordered_map>
#include <utility>

#include "frontend/emit/emitter.h"

namespace lanewise::frontend {

using ir::ArrayId;
using Shape = ir::SmallVector<ValueId, 4>;

/// A whole array: a parameter, a table or scratch memory.
struct Buffer {
  dsl::Type type = dsl::Type::Void;
  ValueId base = ValueId::none;
  Shape extents;
  Shape strides;  // In elements.
  bool is_dense = true;
  AxisOrder order = kRowMajor;
};

/// One element of a buffer.
struct Address {
  ArrayId array = ArrayId::none;
  ValueId index = ValueId::none;  // A chain of `subscript`s.
  std::string_view text;          // As the user wrote it; empty for the name of the buffer.
  ValueId bit = ValueId::none;    // In an array of `Bit`: the position, of which `index` names the byte.
};

/// A kernel's buffers: making and releasing them, and reading and writing their elements.
class Memory {
 public:
  /// While it lives, each element is loaded once. That needs code which neither branches nor stores.
  class SharedLoads {
   public:
    explicit SharedLoads(Memory& memory) : memory_(memory) { memory.shared_loads_.emplace(); }
    ~SharedLoads() { memory_.shared_loads_.reset(); }
    SharedLoads(const SharedLoads&) = delete;
    SharedLoads& operator=(const SharedLoads&) = delete;

   private:
    Memory& memory_;
  };

  explicit Memory(Emitter& emitter) : emit_(emitter) {}

  const Buffer& operator[](ArrayId array) const { return buffers_[array]; }
  /// Arrays with different storage share no written byte.
  ArrayId storage_of(ArrayId array) const { return emit_.info().arrays[array].storage; }

  /// The array at `slot` of the frame. `shares_with` is the first array of its group, or none.
  ArrayId add_parameter(const dsl::Symbol& symbol, int slot, const Shape& extents, const ArrayVariant& variant,
                        ArrayId shares_with);
  ArrayId table(const dsl::Table& table);
  /// Dense scratch memory, on the stack if it is small. The extents are not negative.
  ArrayId allocate(dsl::Type type, const Shape& extents, bool zeroed, std::string_view name, dsl::Position position,
                   const AxisOrder& order = kRowMajor);
  /// The partial sums of a float `sum`: their array and its base.
  std::pair<ArrayId, ValueId> allocate_partials(dsl::Type type, dsl::Position position);
  /// A small buffer of our own, not cleared, which takes nothing from the program's share of the stack.
  ArrayId allocate_on_stack(dsl::Type type, std::int64_t length, std::string_view name, dsl::Position position);

  /// How many heap blocks are held, as a mark for the next two.
  std::size_t held() const { return held_.size(); }
  /// Releases those past `mark` on a path that jumps out of their scope.
  void release_on_this_path(std::size_t mark);
  /// Releases them as their scope ends.
  void release(std::size_t mark);

  /// Whether it is a constant, or an extent of a parameter.
  bool is_plain(ValueId size) const;
  /// Notes that two plain sizes are equal throughout the kernel. Arrays whose plain sizes are equal then have the same
  /// strides.
  void learn_equal(ValueId a, ValueId b);
  /// The one that stands for all the plain sizes that are known to equal `size`: a constant, or the first in the frame.
  ValueId plainest(ValueId size) const;

  /// One subscript for each dimension. In a dense buffer one may be none: the next in memory then runs through both.
  Address address(ArrayId array, std::span<const ValueId> subscripts);
  /// Element `index` of a dense buffer, counted as they lie in memory.
  Address flat_address(ArrayId array, ValueId index);
  ValueId element_count(const Shape& shape);
  /// Fails if no array can have so many.
  ValueId checked_element_count(const Shape& extents, const dsl::FailureSite& site);

  ValueId load(const Address& address);
  void store(const Address& address, ValueId value);

 private:
  Shape plainest(const Shape& sizes) const;
  ValueId bytes_for_bits(ValueId bits);
  ArrayId add(std::string_view name, dsl::Position position, Buffer buffer);
  ValueId load_as_stored(const Address& address);
  void spell(ValueId access, const Address& address);
  Shape dense_strides(const Shape& extents, const AxisOrder& order = kRowMajor);
  std::optional<std::int64_t> bytes_on_stack(dsl::Type type, const Shape& extents) const;
  ValueId allocate_on_heap(dsl::Type type, const Shape& extents, bool zeroed, const dsl::FailureSite& site);
  void clear(ArrayId array, dsl::Position position);

  Emitter& emit_;
  ir::Table<ArrayId, Buffer> buffers_;
  std::unordered_map<const dsl::Table*, ArrayId> tables_;
  std::unordered_map<ValueId, ValueId> plainer_;
  std::optional<std::map<std::pair<ArrayId, ValueId>, ValueId>> shared_loads_;  // By array and index.
  Values held_;
  std::int64_t stack_bytes_ = 0;
};

}  // namespace lanewise::frontend
