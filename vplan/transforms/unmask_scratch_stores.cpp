#include "vplan/transforms/unmask_scratch_stores.h"

#include "vplan/transforms/body_copy.h"

namespace lanewise::vplan {
namespace {

using ir::Op;
using ir::ValueId;

constexpr std::size_t kMostStores = 16;

struct ScratchUpdate {
  ValueId store;
  ValueId load;
};

bool is_worth_unmasking(const Candidate& candidate, const ir::Inst& store) {
  constexpr float kDear = 3;  // Times the cost of a plain store.
  const ir::Function& source = candidate.source.function;
  const ir::Type element = candidate.body.function[store.args[2]].type;
  const Op base = source[source[candidate.body.accesses[store.imm].source].args[0]].op;
  const std::optional<std::int64_t> stride = (*candidate.shapes)[store.args[1]].stride;
  if ((base != Op::Scratch && base != Op::Call) || (stride != 1 && stride != -1) || element.is_bool()) return false;
  const Target& target = candidate.target;
  const ir::Type type = element.with_lanes(target.vector_bytes / element.lane_bytes());
  const Operation masked{Op::Store, type, {}, true};
  return !target.supports(masked) || target.cost(masked).throughput > kDear * target.cost({Op::Store, type}).throughput;
}

/// The load that has read the store's elements in all lanes, if nothing has written the array since; or none.
ValueId fresh_load(const ir::Function& function, ValueId store) {
  ValueId found = ValueId::none;
  for (ValueId value : function.insts_of(function[store].block)) {
    if (value == store) break;
    const ir::Inst& inst = function[value];
    if (inst.array != function[store].array) continue;
    if (ir::has(inst.op, ir::kWrites)) found = ValueId::none;
    if (inst.op == Op::Load && inst.arg_count == 2 && inst.args[1] == function[store].args[1]) found = value;
  }
  return found;
}

class Unmasker : public opt::Copier {
 public:
  Unmasker(const analysis::Analyses& analyses, std::span<const ScratchUpdate> updates, ir::Builder& builder)
      : Copier(analyses, builder), updates_(updates) {}

 private:
  ValueId translate(ValueId value) override {
    const auto update = std::ranges::find(updates_, value, &ScratchUpdate::store);
    if (update == updates_.end()) return Copier::translate(value);
    ir::Inst store = with_mapped_args(value);
    store.args[2] = builder_.select(store.args[3], store.args[2], mapped(update->load));
    store.args[--store.arg_count] = ValueId::none;
    return builder_.emit(store);
  }

  std::span<const ScratchUpdate> updates_;
};

}  // namespace

Obstacle unmask_scratch_stores(Candidate& candidate) {
  const Body& body = candidate.body;
  ir::SmallVector<ScratchUpdate> updates;
  std::size_t tried = 0;
  for (ir::BlockId block : body.function.order) {
    for (ValueId value : body.function.insts_of(block)) {
      const ir::Inst& inst = body.function[value];
      if (inst.op != Op::Store || inst.arg_count != 4 || !is_worth_unmasking(candidate, inst)) continue;
      const ValueId load = ++tried <= kMostStores ? fresh_load(body.function, value) : ValueId::none;
      if (load != ValueId::none) updates.push_back({value, load});
    }
  }
  if (!updates.empty()) rewrite_body<Unmasker>(candidate, updates);
  return {};
}

}  // namespace lanewise::vplan
