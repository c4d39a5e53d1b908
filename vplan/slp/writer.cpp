#include "vplan/slp/writer.h"

#include "vplan/recipes/records.h"

namespace lanewise::vplan {

using ir::Op;
using ir::ValueId;
using Kind = Pack::Kind;

PackWriter::PackWriter(const ir::Function& source, std::span<const Pack> packs, Emitter& out,
                       std::function<ValueId(ValueId)> mapped)
    : source_(source),
      packs_(packs),
      builder_(out.builder),
      out_(out),
      mapped_(std::move(mapped)),
      vectors_(packs.size(), ValueId::none) {}

bool PackWriter::visit(ValueId value) {
  for (const Pack& pack : packs_) {
    if ((pack.kind != Kind::Load && pack.kind != Kind::Store) || !pack.lanes.contains(value)) continue;
    if (value != place_of(pack)) return pack.kind == Kind::Store;
    const ir::Inst& first = source_[value];
    const auto lane = std::ranges::find(pack.lanes, value) - pack.lanes.begin();
    const ValueId base = mapped_(first.args[0]);
    const ValueId index = builder_.binary(Op::Add, mapped_(first.args[1]), -lane);
    if (pack.kind == Kind::Store) {
      out_.store(first.array, base, index, vector_of(pack.operands[0]));
      return true;
    }
    vectors_[&pack - packs_.data()] =
        out_.load(first.type.with_lanes(static_cast<int>(pack.lanes.size())), first.array, base, index);
  }
  return false;
}

const Pack* PackWriter::phi_pack(ValueId phi) const {
  const auto found = std::ranges::find_if(
      packs_, [&](const Pack& pack) { return pack.kind == Kind::Phi && pack.lanes.contains(phi); });
  return found == packs_.end() ? nullptr : &*found;
}

ValueId PackWriter::phi_input(ValueId phi, std::size_t side) {
  const Pack* pack = phi_pack(phi);
  if (pack == nullptr) return ValueId::none;
  return phi == std::ranges::min(pack->lanes) ? vector_of(pack->operands[side]) : builder_.poison(source_[phi].type);
}

ValueId PackWriter::phi_output(ValueId phi, ValueId copy) {
  const Pack* pack = phi_pack(phi);
  if (pack == nullptr) return copy;
  ValueId& vector = vectors_[pack - packs_.data()];
  if (phi == std::ranges::min(pack->lanes)) vector = copy;
  return out_.slice(vector, static_cast<int>(std::ranges::find(pack->lanes, phi) - pack->lanes.begin()), 1);
}

ValueId PackWriter::vector_of(int index) {
  const Pack& pack = packs_[index];
  const ValueId known = vectors_[index];
  if (pack.kind == Kind::Phi || pack.kind == Kind::Load) return known;
  if (known != ValueId::none && builder_.dominates(builder_[known].block, builder_.current())) return known;

  ir::Inst inst = source_[pack.lanes[0]];
  inst.type = inst.type.with_lanes(static_cast<int>(pack.lanes.size()));
  if (pack.kind == Kind::BuildVector) return vectors_[index] = gather(pack, inst.type);
  for (std::size_t k = 0; k < pack.operands.size(); ++k) inst.args[k] = vector_of(pack.operands[k]);
  if (pack.kind == Kind::Operation) return vectors_[index] = out_.emit(inst);
  if (pack.kind == Kind::Alternating) {
    return vectors_[index] = emit_alternation(out_, alternation_of(source_, pack), inst.args[0], inst.args[1]);
  }

  const ir::Values& from = packs_[pack.operands[0]].lanes;
  ir::SmallVector<std::uint8_t, 64> pattern;
  for (ValueId lane : pack.lanes)
    pattern.push_back(static_cast<std::uint8_t>(std::ranges::find(from, lane) - from.begin()));
  return vectors_[index] = builder_.shuffle(inst.args[0], inst.args[0], pattern);
}

ValueId PackWriter::gather(const Pack& pack, ir::Type type) {
  ir::Values scalars;
  ir::SmallVector<std::int64_t, 16> constants;
  for (ValueId lane : pack.lanes) {
    scalars.push_back(mapped_(lane));
    if (const auto constant = builder_.function().constant(scalars.back())) constants.push_back(*constant);
  }
  if (constants.size() == scalars.size()) return builder_.vector_constant(type, constants);
  ValueId first = ValueId::none;
  ValueId vector = builder_.poison(type);
  for (std::size_t lane = 0; lane < scalars.size(); ++lane) {
    if (builder_[scalars[lane]].op == Op::Poison || scalars[lane] == first) continue;
    const auto place = static_cast<std::int64_t>(lane);
    vector = first == ValueId::none ? builder_.op(Op::Broadcast, type, {scalars[lane]})
                                    : builder_.op(Op::Insert, type, {vector, scalars[lane]}, place);
    if (first == ValueId::none) first = scalars[lane];
  }
  return vector;
}

}  // namespace lanewise::vplan
