#pragma once

#include <functional>

#include "vplan/execute/emitter.h"
#include "vplan/slp/packs.h"

namespace lanewise::vplan {

/// Adds the vectors of packs to a loop while it is copied. The scalars are copied or extracted too, but for stores, and
/// those that nothing reads go with the dead code.
class PackWriter {
 public:
  PackWriter(const Packing& packing, Emitter& out, std::function<ir::ValueId(ir::ValueId)> mapped);

  /// Emits the vector code that takes place at `value`, if any. Gives what then stands for it, which is none for a
  /// store; or nothing, if it is to be copied.
  std::optional<ir::ValueId> visit(ir::ValueId value);
  /// What an edge gives a phi: the first phi of a pack takes the vector, and the others poison. None if it is in no
  /// pack.
  ir::ValueId phi_input(ir::ValueId phi, std::size_t side);
  /// The scalar that stands for a phi, given its copy.
  ir::ValueId phi_output(ir::ValueId phi, ir::ValueId copy);
  /// The same for the code after the loop, emitted there.
  ir::ValueId phi_at_exit(ir::ValueId phi);

 private:
  ir::ValueId load(const Pack& pack, ir::ValueId place);
  void store(const Pack& pack, ir::ValueId place);
  ir::ValueId index_of_lane(const Pack& pack, ir::ValueId place, int lane);
  ir::ValueId total_of(const Fold& fold);
  ir::ValueId vector_of(int index);
  ir::ValueId gather(const Pack& pack, ir::Type type);

  const Packing& packing_;
  const ir::Function& source_;
  std::span<const Pack> packs_;
  ir::Builder& builder_;
  Emitter& out_;
  std::function<ir::ValueId(ir::ValueId)> mapped_;
  ir::Values vectors_;
};

}  // namespace lanewise::vplan
