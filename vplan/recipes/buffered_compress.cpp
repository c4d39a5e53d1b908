// BufferedCompress (base, index, value); imm is the most lanes that it packs at once.

#include "vplan/recipes/buffered_compress.h"

#include "analysis/aliasing.h"
#include "vplan/recipes/behavior.h"
#include "vplan/recipes/masks.h"

namespace lanewise::vplan {
namespace {

using ir::Op;
using ir::Type;
using ir::ValueId;
using ir::Values;

constexpr int kFullBytes = 2048;
constexpr int kCopiedBytes = 32;  // At a time.

/// It holds the elements from the index `first` up to `end`. Those two are on the stack as well, so that a guard round
/// the store needs no phis for them.
class Buffer {
 public:
  static constexpr int kFirst = 0;
  static constexpr int kEnd = 1;

  Buffer(Step& step, RecipeId id) : step_(step), out_(step.out), recipe_(step.plan[id]) {
    const Values& places = std::ranges::find(step.tables, id, &std::pair<RecipeId, Values>::first)->second;
    indices_ = places[0];
    elements_ = places[1];
  }

  ValueId get(int which) { return out_.load(ir::kI64, ir::ArrayId::none, indices_, out_.i64(which)); }
  void set(int which, ValueId index) { out_.store(ir::ArrayId::none, indices_, out_.i64(which), index); }
  void put(ValueId position, ValueId vector) { out_.store(ir::ArrayId::none, elements_, position, vector); }

  /// Copies whole vectors, of which the last overlaps, or else the few elements one by one.
  void empty() {
    const ValueId first = get(kFirst);
    const ValueId count = out_.binary(Op::Sub, get(kEnd), first);
    const ValueId to = out_.address(step_.scalar(recipe_.base()), first, recipe_.element.bytes());
    const Type vector = recipe_.element.with_lanes(kCopiedBytes / recipe_.element.bytes());
    ir::Join done(out_.builder);
    ir::Join few(out_.builder);
    done.arrive_if(out_.binary(Op::Eq, count, 0), {});
    few.arrive_if(out_.binary(Op::ULt, count, vector.lanes), {});
    copy(vector, to, count, done);
    few.start();
    copy(recipe_.element, to, count, done);
    done.start();
  }

 private:
  void copy(Type type, ValueId to, ValueId count, ir::Join& done) {
    ir::Builder& builder = out_.builder;
    if (!builder.reachable()) return;
    const ValueId last = builder.binary(Op::Sub, count, type.lanes);
    const auto move = [&](ValueId position) {
      out_.store(recipe_.array, to, position, out_.load(type, ir::ArrayId::none, elements_, position));
    };
    move(last);
    builder.begin_loop();
    builder.function()[builder.current()].is_brief = true;
    const ValueId position = builder.loop_phi(builder.i64(0));
    done.arrive_if(builder.binary(Op::SLe, last, position), {});
    move(position);
    builder.set_next(position, builder.binary(Op::Add, position, type.lanes));
    builder.end_loop();
  }

  Step& step_;
  Emitter& out_;
  const Recipe& recipe_;
  ValueId indices_;
  ValueId elements_;
};

Type packed_type(const Geometry& geometry, const Recipe& recipe) {
  return recipe.element.with_lanes(std::min(static_cast<int>(recipe.imm), geometry.lanes_of(recipe)));
}

void price_buffered(Bill& bill, const Recipe& recipe) {
  constexpr float kDensity = 0.5F;  // The share of the lanes that is copied again.
  const Type type = packed_type(bill, recipe);
  const int pieces = bill.lanes / type.lanes;
  const int mask_lanes = std::max<int>(type.lanes, bill.lanes_of(recipe.mask));
  bill.active(recipe.mask, mask_lanes);
  bill.latency = price_words(bill, mask_lanes) + bill.emit({Op::Compress, type}, pieces);
  // Without mask registers, lanes are packed by the bits themselves.
  bill.emit({Op::MaskFromBits, bill.mask_type(type.lanes)}, pieces, bill.target.mask_registers > 0 ? 1 : 0);
  bill.emit({Op::Store, type}, pieces + 1);
  bill.emit({Op::Load, ir::kI64}, 2);
  bill.scalar(static_cast<float>(4 + pieces));
  const float copies = kDensity * static_cast<float>(bill.lanes * type.lane_bytes()) / kCopiedBytes;
  bill.unlisted({Op::Load, type}, copies);
  bill.unlisted({Op::Store, type}, copies);
}

/// Empties the buffer if it is full, or if `index` does not follow its last element. Gives the place for that index.
ValueId make_room(Step& step, Buffer& buffer, const Recipe& recipe, ValueId index) {
  Emitter& out = step.out;
  const ValueId held = out.binary(Op::Sub, index, buffer.get(Buffer::kFirst));
  ir::Join ready(out.builder);
  const ir::BlockId emptying = out.builder.new_block(/*cold=*/true);
  const auto require = [&](ValueId condition) {
    const ir::BlockId rest = out.builder.new_block();
    out.builder.branch(condition, rest, emptying);
    out.builder.start(rest);
  };
  require(out.binary(Op::ULt, held, kFullBytes / recipe.element.bytes()));
  require(out.binary(Op::Eq, index, buffer.get(Buffer::kEnd)));
  ready.arrive(Values{held});
  out.builder.start(emptying);
  buffer.empty();
  buffer.set(Buffer::kFirst, index);
  ready.arrive(Values{out.i64(0)});
  return ready.start()[0];
}

void execute_buffered(Step& step, RecipeId id) {
  Emitter& out = step.out;
  const Recipe& recipe = step.plan[id];
  const Type type = packed_type(step, recipe);
  const int mask_lanes = std::max<int>(type.lanes, step.lanes_of(recipe.mask));
  const ValueId index = step.scalar(recipe.index());
  Buffer buffer(step, id);
  const ValueId held = make_room(step, buffer, recipe, index);
  ValueId position = held;
  for (int first = 0; first < step.lanes; first += mask_lanes) {
    const ValueId word = out.op(Op::MaskBits, ir::kI64, {step.active(recipe.mask, mask_lanes, first / mask_lanes)});
    for (int lane = 0; lane < mask_lanes; lane += type.lanes) {
      ValueId bits = out.binary(Op::LShr, word, lane);
      if (lane + type.lanes < mask_lanes) bits = out.binary(Op::And, bits, (std::int64_t{1} << type.lanes) - 1);
      const ValueId chosen = out.op(Op::MaskFromBits, type.with_element(ir::kBool), {bits});
      const ValueId values = step.piece(recipe.stored(), type.lanes, (first + lane) / type.lanes);
      buffer.put(position, out.op(Op::Compress, type, {values, chosen}));
      position = out.binary(Op::Add, position, out.unary(Op::Popcount, bits));
    }
  }
  buffer.set(Buffer::kEnd, out.binary(Op::Add, index, out.binary(Op::Sub, position, held)));
}

Values start_buffered(Step& step, RecipeId id, ValueId /*initial*/) {
  Emitter& out = step.out;
  // A step may start just short of full, and each of its stores ends within a step's length of there.
  const int bytes = kFullBytes + step.plan.skeleton.lanes() * step.plan[id].element.bytes();
  const ValueId indices = out.op(Op::Scratch, ir::kI64, {}, std::int64_t{2} * ir::kI64.bytes());
  step.tables.emplace_back(id, Values{indices, out.op(Op::Scratch, ir::kI64, {}, bytes)});
  Buffer buffer(step, id);
  buffer.set(Buffer::kFirst, out.i64(0));
  buffer.set(Buffer::kEnd, out.i64(0));
  return {};
}

/// The last copy waits for the stores, and its length is not foreseen.
float cycles_to_empty(const Bill& bill, const Recipe& /*recipe*/) {
  return bill.target.pipeline.failed_forwarding + bill.target.pipeline.misprediction;
}

constexpr CarriedBehavior kCarriedBuffer{start_buffered, nullptr, nullptr, cycles_to_empty};

/// Whether nothing else in the loop could tell that the stores come late.
bool may_delay(const Candidate& candidate, RecipeId id) {
  const Plan& plan = candidate.plan;
  const ir::KernelInfo& info = *candidate.source.analyses.function.info;
  const auto may_meet = [&](RecipeId other) {
    return other != id && plan[other].array != ir::ArrayId::none &&
           analysis::sharing(info, plan[id].array, plan[other].array) != analysis::Sharing::None;
  };
  return plan.is_invariant(plan[id].base()) && std::ranges::none_of(plan.recipes_in(RegionId::loop), may_meet);
}

}  // namespace

const Behavior behaviors::kBufferedCompress{"uuv", price_buffered, execute_buffered, nullptr, &kCarriedBuffer};

int lanes_for_buffer(const Candidate& candidate, RecipeId id) {
  constexpr float kSlowMask = 4;  // In plain stores.
  const Target& target = candidate.target;
  const Recipe& store = candidate.plan[id];
  if (store.op != Op::Store) return 0;
  Type type = store.element.with_lanes(target.vector_bytes / store.element.bytes());
  const Operation masked{Op::Store, type, {}, true};
  const bool is_quick_without = target.supports(masked) && target.supports({Op::Compress, type}) &&
                                target.cost(masked).throughput < kSlowMask * target.cost({Op::Store, type}).throughput;
  if (is_quick_without || !may_delay(candidate, id)) return 0;
  while (type.lanes > 1 && !target.supports({Op::Compress, type})) type = type.with_lanes(type.lanes / 2);
  return type.lanes > 1 ? type.lanes : 0;
}

void empty_buffers(Step& step) {
  for (const StateLayout::Place& place : step.layout.places()) {
    if (step.plan[place.recipe].kind == RecipeKind::BufferedCompress) Buffer(step, place.recipe).empty();
  }
}

}  // namespace lanewise::vplan
