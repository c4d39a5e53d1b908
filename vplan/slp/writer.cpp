#include "vplan/slp/writer.h"

#include <bit>

#include "analysis/recurrences.h"
#include "vplan/recipes/records.h"
#include "vplan/recipes/shuffles.h"

namespace lanewise::vplan {

using ir::Op;
using ir::ValueId;
using Kind = Pack::Kind;

namespace {

int lane_of(const Pack& pack, ValueId value) {
  return static_cast<int>(std::ranges::find(pack.lanes, value) - pack.lanes.begin());
}

/// An access to a number of elements that is no power of two is done in parts, the largest first.
int next_part(const Pack& pack, int done) {
  return static_cast<int>(std::bit_floor(static_cast<unsigned>(distinct_lanes(pack) - done)));
}

}  // namespace

PackWriter::PackWriter(const Packing& packing, Emitter& out, std::function<ValueId(ValueId)> mapped)
    : packing_(packing),
      source_(packing.code->function),
      packs_(packing.packs),
      builder_(out.builder),
      out_(out),
      mapped_(std::move(mapped)),
      vectors_(packs_.size(), ValueId::none) {}

std::optional<ValueId> PackWriter::visit(ValueId value) {
  const Pack* pack = packing_.pack_of(value);
  if (const Fold* fold = packing_.fold_at(value)) return total_of(*fold);
  if (pack == nullptr) return std::nullopt;
  const auto index = static_cast<int>(pack - packs_.data());
  if (packing_.is_extracted(value)) return out_.slice(vector_of(index), lane_of(*pack, value), 1);
  if (pack->kind == Kind::Load && value == packing_.place_of(*pack)) vectors_[index] = load(*pack, value);
  if (pack->kind != Kind::Store) return std::nullopt;
  if (value == packing_.place_of(*pack)) store(*pack, value);
  return ValueId::none;
}

ValueId PackWriter::index_of_lane(const Pack& pack, ValueId place, int lane) {
  return builder_.binary(Op::Add, mapped_(source_[place].args[1]), lane - lane_of(pack, place));
}

ValueId PackWriter::load(const Pack& pack, ValueId place) {
  const ir::Inst& inst = source_[place];
  const auto lanes = static_cast<int>(pack.lanes.size());
  const int count = distinct_lanes(pack);
  ValueId vector = ValueId::none;
  for (int done = 0; done < count; done += next_part(pack, done)) {
    const int size = next_part(pack, done);
    ValueId part =
        out_.load(inst.type.with_lanes(size), inst.array, mapped_(inst.args[0]), index_of_lane(pack, place, done));
    ShuffleMask spread;
    ShuffleMask blend;
    for (int lane = 0; lane < lanes; ++lane) {
      const bool is_wanted = lane >= done && (lane < done + size || done + size == count);
      spread.push_back(is_wanted ? static_cast<std::uint8_t>(std::min(lane - done, size - 1)) : ir::kAnyLane);
      blend.push_back(static_cast<std::uint8_t>(lane < done ? lane : lanes + lane));
    }
    part = size == 1 ? out_.broadcast(part, lanes) : out_.shuffle(part, part, spread);
    vector = done == 0 ? part : out_.shuffle(vector, part, blend);
  }
  return vector;
}

void PackWriter::store(const Pack& pack, ValueId place) {
  const ir::Inst& inst = source_[place];
  const ValueId vector = vector_of(pack.operands[0]);
  for (int done = 0; done < distinct_lanes(pack); done += next_part(pack, done)) {
    const ValueId part = out_.slice(vector, done, next_part(pack, done));
    out_.store(inst.array, mapped_(inst.args[0]), index_of_lane(pack, place, done), part);
  }
}

ValueId PackWriter::total_of(const Fold& fold) {
  const ir::Inst& root = source_[fold.root];
  const auto combine = [&](ValueId a, ValueId b) {
    if (a == ValueId::none) return b;
    ir::Inst inst = root;
    inst.type = builder_.type_of(b);
    builder_.function().set_args(inst, std::array{a, b});
    return out_.emit(inst);
  };
  ValueId total = ValueId::none;
  ValueId vectors = ValueId::none;
  for (std::size_t k = 0; k < fold.packs.size(); ++k) {
    const Pack& pack = packs_[fold.packs[k]];
    ShuffleMask once_each;
    for (int lane = 0; lane < std::ssize(pack.lanes); ++lane) {
      const bool counts = lane < distinct_lanes(pack) || analysis::is_idempotent(root.op);
      once_each.push_back(counts ? static_cast<std::uint8_t>(lane) : ir::kZeroLane);
    }
    const ValueId vector = vector_of(fold.packs[k]);
    vectors = combine(vectors, out_.shuffle(vector, vector, once_each));
    if (k + 1 < fold.packs.size() && packs_[fold.packs[k + 1]].lanes.size() == pack.lanes.size()) continue;
    const ValueId lanes = std::exchange(vectors, ValueId::none);
    if (fold.is_only_tested) {
      const ValueId is_set = out_.op(Op::Any, ir::kBool, {out_.binary(Op::Ne, lanes, 0)});
      total = combine(total, out_.convert(Op::ZExt, root.type, is_set));
    } else {
      total = combine(total, out_.reduce(root.op, lanes));
    }
  }
  for (ValueId term : fold.terms) total = combine(total, mapped_(term));
  return total;
}

ValueId PackWriter::phi_input(ValueId phi, std::size_t side) {
  const Pack* pack = packing_.pack_of(phi);
  if (pack == nullptr) return ValueId::none;
  return phi == packing_.code->first_of(pack->lanes) ? vector_of(pack->operands[side])
                                                     : builder_.poison(source_[phi].type);
}

ValueId PackWriter::phi_output(ValueId phi, ValueId copy) {
  const Pack* pack = packing_.pack_of(phi);
  if (pack == nullptr) return copy;
  ValueId& vector = vectors_[pack - packs_.data()];
  if (phi == packing_.code->first_of(pack->lanes)) vector = copy;
  return out_.slice(vector, lane_of(*pack, phi), 1);
}

ValueId PackWriter::phi_at_exit(ValueId phi) {
  const Pack* pack = packing_.pack_of(phi);
  if (pack == nullptr) return mapped_(phi);
  // Lanes count modulo their number. By another name for it, the builder does not hand back the header's extraction.
  const ValueId lane = builder_.i64(lane_of(*pack, phi) + std::ssize(pack->lanes));
  return builder_.op(Op::Extract, source_[phi].type, {vectors_[pack - packs_.data()], lane});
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

  ShuffleMask pattern;
  for (ValueId lane : pack.lanes) pattern.push_back(static_cast<std::uint8_t>(lane_of(packs_[pack.operands[0]], lane)));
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
  // Invariants come first, so that the builder hoists them.
  for (const bool is_varying : {false, true}) {
    for (std::size_t lane = 0; lane < scalars.size(); ++lane) {
      if (packing_.code->contains(pack.lanes[lane]) != is_varying) continue;
      if (builder_[scalars[lane]].op == Op::Poison || scalars[lane] == first) continue;
      const auto place = static_cast<std::int64_t>(lane);
      vector = first == ValueId::none ? builder_.op(Op::Broadcast, type, {scalars[lane]})
                                      : builder_.op(Op::Insert, type, {vector, scalars[lane]}, place);
      if (first == ValueId::none) first = scalars[lane];
    }
  }
  return vector;
}

}  // namespace lanewise::vplan
