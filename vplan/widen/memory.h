#pragma once

#include "vplan/widen/lanes.h"

namespace lanewise::vplan {

/// Emits the loads and stores of a body by their recipes.
class Memory {
 public:
  /// Loads the tables that lookups keep in registers.
  Memory(const Widening& widening, Lanes& lanes);

  void emit(ValueId access);
  /// Whether stores from now on bypass the cache, if they are `streamed`, which must then be aligned.
  void stream(ValueId streamed) { streamed_ = streamed; }

  /// Unless `pieces` is empty, the load of the `Feedback` gives them from now on.
  void feed_back(const ir::Values& pieces) { fed_back_ = pieces; }

 private:
  struct Table {
    ValueId access;
    ir::Values parts;
  };

  void load_table(ValueId access);
  bool can_mask(ValueId access, ir::Op op, int lanes) const;
  void contiguous(ValueId access, bool is_reversed);
  void same_element(ValueId access);
  void indexed(ValueId access);
  ValueId index_piece(ValueId access, const IndexParts& parts, int lanes, int index);
  void look_up(ValueId access);
  void compacted(ValueId access);
  void load_group(const AccessGroup& group);
  void store_group(const AccessGroup& group);
  int lanes_of(const RecordPack& pack) const;
  /// `first` is the index of the step's first record.
  void load_packs(const AccessGroup& group, ValueId first);
  void store_pack(const AccessGroup& group, ValueId first);
  ValueId reorder_fields(const RecordPack& pack, ValueId loaded);
  ValueId compute_piece(const RecordPack& pack, int piece);
  /// 1 in the lanes that add, and -1 in those that subtract.
  ValueId signs_of(const RecordPack& pack, ir::Type type, int piece);
  ValueId packed_piece(int index, int lanes, int piece);
  ValueId spread(const RecordPack& pack, int lanes, int piece);

  void load_rows(const AccessGroup& group);
  void store_rows(const AccessGroup& group);
  ValueId row_of(const AccessGroup& group, int lane);
  /// For the `vector`-th register of a group: the elements that active lanes cover. None if the step has no idle lane.
  ValueId covered(const AccessGroup& group, int lanes, int vector);

  const Widening& widening_;
  const Recipes& recipes_;
  ir::Builder& builder_;
  Lowering& lowering_;
  Lanes& lanes_;
  std::vector<Table> tables_;
  std::vector<ir::Values> packed_;  // The pieces of each `RecordPack`.
  ir::Values fed_back_;
  ValueId streamed_ = ValueId::none;
};

/// Turns one vector for each of a power of two of fields into records side by side, or back.
ir::Values transpose(ir::Builder& builder, ir::Values vectors, bool to_fields);

/// What an offset of a counter comes to where the counter is `count`.
ValueId with_counter_at(const Widening& widening, ValueId value, ValueId count);

}  // namespace lanewise::vplan
