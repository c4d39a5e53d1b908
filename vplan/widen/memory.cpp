#include "vplan/widen/memory.h"

#include <bit>
#include <numeric>

#include "vplan/widen/replicate.h"

namespace lanewise::vplan {

using ir::Op;
using ir::Type;
using ir::Values;

namespace {
constexpr ValueId kNone = ValueId::none;
}

ValueId with_counter_at(const Widening& widening, ValueId value, ValueId count) {
  const ir::Inst& inst = widening.recipes[value];
  if (inst.op == Op::Phi) return count;
  const ValueId operand = with_counter_at(widening, inst.args[0], count);
  if (inst.op == Op::SExt) return widening.builder.convert(Op::SExt, inst.type, operand);
  return widening.builder.binary(Op::Add, operand, widening.recipes[inst.args[1]].imm);
}

Memory::Memory(const Widening& widening, Lanes& lanes)
    : widening_(widening),
      recipes_(widening.recipes),
      builder_(widening.builder),
      lowering_(widening.lowering),
      lanes_(lanes),
      packed_(recipes_.packs.size()) {
  for (ValueId value : recipes_.recipe.ids()) {
    if (recipes_.recipe[value] == Recipe::Lookup) load_table(value);
  }
}

void Memory::emit(ValueId access) {
  if (!fed_back_.empty() && access == recipes_.feedback->load) {
    lanes_.set_pieces(access, fed_back_);
    return;
  }
  switch (recipes_.recipe[access]) {
    case Recipe::Contiguous: contiguous(access, false); break;
    case Recipe::Reversed: contiguous(access, true); break;
    case Recipe::SameElement: same_element(access); break;
    case Recipe::Lookup: look_up(access); break;
    case Recipe::Compacted: compacted(access); break;
    case Recipe::Interleaved:
    case Recipe::Transposed: {
      if (access != recipes_.done_with(access)) break;
      const AccessGroup& group = recipes_.group_of(access);
      const bool is_load = recipes_[access].op == Op::Load;
      if (group.stride == 0) is_load ? load_rows(group) : store_rows(group);
      if (group.stride != 0) is_load ? load_group(group) : store_group(group);
      break;
    }
    default: indexed(access); break;
  }
}

bool Memory::can_mask(ValueId access, Op op, int lanes) const {
  return widening_.target.supports({op, recipes_.element_of(access).with_lanes(lanes), {}, true});
}

void Memory::contiguous(ValueId access, bool is_reversed) {
  const ir::Inst& inst = recipes_[access];
  const int lanes = lanes_.lanes_of(access);
  const ValueId own_mask = recipes_.mask_of(access);
  const bool is_private = recipes_.is_private(access);
  if ((own_mask != kNone || lanes_.is_masked()) && !can_mask(access, inst.op, lanes)) {
    replicate(widening_, lanes_, std::array{access});
    return;
  }
  ir::SmallVector<std::uint8_t, 64> backwards(lanes, 0);
  std::iota(std::make_reverse_iterator(backwards.end()), std::make_reverse_iterator(backwards.begin()), 0);
  const auto in_order = [&](ValueId vector) {
    return is_reversed && vector != kNone ? lanes_.shuffle(vector, vector, backwards) : vector;
  };

  const ValueId base = lanes_.scalar(inst.args[0]);
  ValueId first = lanes_.scalar(inst.args[1]);
  if (is_private) first = lowering_.binary(Op::Mul, first, builder_.i64(lanes_.total()));
  Values loaded;
  for (int k = 0; k * lanes < lanes_.total(); ++k) {
    const ValueId index = builder_.binary(Op::Add, first, is_reversed ? 1 - (k + 1) * lanes : k * lanes);
    const ValueId mask = in_order(lanes_.effective(own_mask, lanes, k));
    if (inst.op == Op::Load) {
      loaded.push_back(in_order(lowering_.load(inst.type.with_lanes(lanes), inst.array, base, index, mask)));
    } else {
      const std::uint8_t flags = access == streamed_ ? ir::kStreaming : 0;
      lowering_.store(inst.array, base, index, in_order(lanes_.piece(inst.args[2], lanes, k)), mask, flags);
    }
  }
  if (inst.op == Op::Load) lanes_.set_pieces(access, loaded);
}

void Memory::same_element(ValueId access) {
  const ir::Inst& inst = recipes_[access];
  const ValueId mask = recipes_.mask_of(access);
  const ValueId base = lanes_.scalar(inst.args[0]);
  const ValueId index = lanes_.scalar(inst.args[1]);
  std::optional<ir::Join> done;
  if (mask != kNone) {
    const Values skipped = inst.op == Op::Load ? Values{builder_.constant(inst.type, 0)} : Values{};
    done.emplace(builder_).arrive_if(builder_.unary(Op::Not, lanes_.any_effective(mask)), skipped);
  }
  Values loaded;
  if (inst.op == Op::Load) {
    loaded.push_back(lowering_.load(inst.type, inst.array, base, index));
  } else {
    const ValueId last =
        mask == kNone ? builder_.binary(Op::Add, lanes_.count(), -1) : lanes_.last_lane(lanes_.effective(mask));
    lowering_.store(inst.array, base, index, lanes_.lane_value(inst.args[2], last));
  }
  if (done) {
    done->arrive(loaded);
    loaded = done->start();
  }
  if (inst.op != Op::Load) return;
  lanes_.set_scalar(access, loaded[0]);
  const int lanes = lanes_.lanes_of(access);
  if (recipes_.varies(access))
    lanes_.set_pieces(access, Values(lanes_.total() / lanes, lanes_.broadcast(loaded[0], lanes)));
}

ValueId Memory::index_piece(ValueId access, const IndexParts& parts, int lanes, int index) {
  const bool is_private = recipes_.is_private(access);
  const Type type = (parts.narrow != kNone ? ir::kI32 : ir::kI64).with_lanes(lanes);
  ValueId sum =
      recipes_.shape(parts.rest).is_uniform() ? builder_.constant(type, 0) : lanes_.piece(parts.rest, lanes, index);
  if (parts.narrow != kNone) sum = lanes_.resized_piece(parts.narrow, type, parts.narrow_is_signed, index);
  for (ValueId link : parts.narrow == kNone ? parts.varying_links : Values{}) {
    const ValueId subscript = lanes_.piece(recipes_[link].args[1], lanes, index);
    sum = builder_.binary(Op::Add, sum,
                          lowering_.binary(Op::Mul, subscript, lanes_.piece(recipes_[link].args[2], lanes, index)));
  }
  if (!is_private) return sum;
  const ValueId rows = lowering_.binary(Op::Mul, sum, builder_.constant(type, lanes_.total()));
  return builder_.binary(Op::Add, rows, lanes_.ramp(type, std::int64_t{index} * lanes, 1));
}

void Memory::indexed(ValueId access) {
  const ir::Inst& inst = recipes_[access];
  const bool is_load = inst.op == Op::Load;
  const int lanes = lanes_.lanes_of(access);
  const Type type = recipes_.element_of(access).with_lanes(lanes);
  const ValueId own_mask = recipes_.mask_of(access);
  const bool is_masked = own_mask != kNone || lanes_.is_masked();
  if (!is_load && is_masked && !can_mask(access, Op::Scatter, lanes)) {
    replicate(widening_, lanes_, std::array{access});
    return;
  }
  const IndexParts parts = split_index(recipes_, inst.args[1]);
  const bool is_steady = !is_masked && !recipes_.varies(inst.args[1]) && !recipes_.is_private(access);
  ValueId offset = recipes_.shape(parts.rest).is_uniform() ? lanes_.scalar(parts.rest) : builder_.i64(0);
  if (is_steady) offset = lanes_.scalar(inst.args[1]);
  for (ValueId link : is_steady ? Values{} : parts.uniform_links) {
    const ValueId product =
        lowering_.binary(Op::Mul, lanes_.scalar(recipes_[link].args[1]), lanes_.scalar(recipes_[link].args[2]));
    offset = builder_.binary(Op::Add, offset, product);
  }
  const int scale = type.lane_bytes() * (recipes_.is_private(access) ? lanes_.total() : 1);
  const ValueId base = lowering_.address(lanes_.scalar(inst.args[0]), offset, scale);

  // Once some lane is known to be active, the others may as well read element 0, which can be quicker than a mask.
  const Type index_type = (parts.narrow != kNone ? ir::kI32 : ir::kI64).with_lanes(lanes);
  const auto cycles = [&](bool masked) {
    return widening_.target.cost({Op::Gather, type, index_type, masked}).throughput;
  };
  const bool drops_mask =
      is_load && is_masked && (!can_mask(access, Op::Gather, lanes) || cycles(false) + 1 < cycles(true));
  std::optional<ir::Join> done;
  if (drops_mask && own_mask != kNone && builder_.outcome(lanes_.any_effective(own_mask)) != true) {
    done.emplace(builder_).arrive_if(builder_.unary(Op::Not, lanes_.any_effective(own_mask)),
                                     Values(lanes_.total() / lanes, builder_.poison(type)));
  }
  Values loaded;
  for (int k = 0; k * lanes < lanes_.total(); ++k) {
    ValueId mask = lanes_.effective(own_mask, lanes, k);
    ValueId indices =
        is_steady
            ? builder_.binary(
                  Op::Mul, lanes_.ramp(index_type, std::int64_t{k} * lanes, 1),
                  lanes_.broadcast(builder_.resize(index_type.element(), lanes_.stride(inst.args[1]), true), lanes))
            : index_piece(access, parts, lanes, k);
    if (drops_mask) indices = builder_.select(std::exchange(mask, kNone), indices, builder_.constant(index_type, 0));
    Values args{base, indices};
    if (!is_load) args.push_back(lanes_.piece(inst.args[2], lanes, k));
    if (mask != kNone) args.push_back(mask);
    ir::Inst wide{.op = is_load ? Op::Gather : Op::Scatter, .type = is_load ? type : ir::kVoid, .array = inst.array};
    builder_.function().set_args(wide, args);
    loaded.push_back(builder_.emit(wide));
  }
  if (done) {
    done->arrive(loaded);
    loaded = done->start();
  }
  if (is_load) lanes_.set_pieces(access, loaded);
}

void Memory::compacted(ValueId access) {
  const ir::Inst& inst = recipes_[access];
  const ir::Inst& link = recipes_[inst.args[1]];
  const Carried& counter = *recipes_.counter_behind(link.args[1]);
  const Type type = recipes_.element_of(access).with_lanes(lanes_.lanes_of(access));
  const ValueId base = lanes_.scalar(inst.args[0]);
  ValueId index = builder_.binary(Op::Add, lanes_.scalar(link.args[0]),
                                  with_counter_at(widening_, link.args[1], lanes_.scalar(counter.phi)));
  Values loaded;
  for (int k = 0; k * type.lanes < lanes_.total(); ++k) {
    const ValueId chosen = lanes_.effective(counter.value, type.lanes, k);
    const ValueId count = lanes_.population(std::array{chosen});
    const ValueId first_lanes = builder_.op(Op::LanesBelow, type.with_element(ir::kBool), {count});
    if (inst.op == Op::Load) {
      loaded.push_back(
          builder_.op(Op::Expand, type, {lowering_.load(type, inst.array, base, index, first_lanes), chosen}));
    } else {
      const ValueId packed = builder_.op(Op::Compress, type, {lanes_.piece(inst.args[2], type.lanes, k), chosen});
      lowering_.store(inst.array, base, index, packed, first_lanes);
    }
    index = builder_.binary(Op::Add, index, count);
  }
  if (inst.op == Op::Load) lanes_.set_pieces(access, loaded);
}

}  // namespace lanewise::vplan
