#include "vplan/widen/replicate.h"

namespace lanewise::vplan {
namespace {

using ir::Op;
using ir::Values;

constexpr ValueId kNone = ValueId::none;
constexpr int kLargestUnrolled = 130;  // Members times lanes.

class Replicator {
 public:
  Replicator(const Widening& widening, Lanes& lanes, std::span<const ValueId> members)
      : widening_(widening),
        recipes_(widening.recipes),
        builder_(widening.builder),
        lowering_(widening.lowering),
        lanes_(lanes),
        members_(members),
        mask_(common_mask(recipes_, members)),
        copies_(members.size(), kNone) {}

  Values run() {
    Values carried;
    for (ValueId member : members_) {
      if (recipes_[member].op == Op::Phi) carried.push_back(lanes_.scalar(member));
      prepare(member);
    }
    const Values words = mask_ == kNone ? Values{} : lanes_.words(lanes_.effective(mask_));
    widening_.regions.open(RegionKind::Replicate, role(), lanes_.total());
    ir::Join done(builder_);
    if (words.size() == 1 && outputs_.empty() && members_.size() > 1 && is_short())
      visit_if_all_are_set(words[0], done);
    for (std::size_t k = 0; k < words.size(); ++k) visit_set_lanes(words[k], static_cast<int>(k) * kLanesInWord);
    done.arrive({});
    done.start();
    if (mask_ == kNone) carried = visit_all_lanes(carried);
    widening_.regions.close();
    for (const Buffer& output : outputs_) reload(output);
    return carried;
  }

 private:
  /// Where the lanes of a value are: on the stack, or for a mask that comes from outside, in an integer.
  struct Buffer {
    ValueId value;
    ValueId place;
    ValueId lane = kNone;  // That of the current visit, once it is loaded.
  };

  std::string_view role() const {
    if (recipes_[members_[0]].op == Op::Phi) return "recurrence";
    if (members_.size() > 1) return "updates in order";
    return recipes_[members_[0]].op == Op::Call ? "call" : "access";
  }
  bool is_short() const { return !lanes_.is_masked() && std::ssize(members_) * lanes_.total() <= kLargestUnrolled; }
  bool is_unrolled() const { return mask_ == kNone && is_short(); }
  bool is_member(ValueId value) const { return std::ranges::count(members_, value) != 0; }
  static ir::Type stored_type(ir::Type type) { return type.is_bool() ? ir::kI8 : type; }

  void prepare(ValueId member) {
    const ir::Inst& inst = recipes_[member];
    if (!inst.type.is_void() && recipes_.is_read_in_vectors[member] != 0) {
      const std::int64_t bytes = std::int64_t{stored_type(inst.type).bytes()} * lanes_.total();
      outputs_.push_back({member, builder_.op(Op::Scratch, ir::kI64, {}, bytes)});
    }
    for (ValueId arg : recipes_.body.function.args(inst)) {
      if (!recipes_.varies(arg) || arg == mask_ || is_member(arg) ||
          std::ranges::count(inputs_, arg, &Buffer::value) != 0)
        continue;
      const Values pieces = lanes_.pieces(arg, lanes_.lanes_of(arg));
      inputs_.push_back({arg, recipes_[arg].type.is_bool() ? lanes_.words(pieces)[0] : lanes_.spill(pieces)});
    }
  }

  void reload(const Buffer& output) {
    const ir::Type type = recipes_[output.value].type;
    const int lanes = lanes_.lanes_of(output.value);
    Values pieces;
    for (int first = 0; first < lanes_.total(); first += lanes) {
      const ir::Type vector = stored_type(type).with_lanes(lanes);
      const ValueId piece = is_unrolled()
                                ? assembled_[(&output - outputs_.data()) * lanes_.total() + first + lanes - 1]
                                : lowering_.load(vector, ir::ArrayId::none, output.place, builder_.i64(first));
      pieces.push_back(type.is_bool() ? builder_.binary(Op::Ne, piece, 0) : piece);
    }
    lanes_.set_pieces(output.value, pieces);
  }

  /// A mask that only drops outliers is nearly always full, and then needs no loop.
  void visit_if_all_are_set(ValueId word, ir::Join& done) {
    const auto all = static_cast<std::int64_t>(~std::uint64_t{0} >> (kLanesInWord - lanes_.total()));
    ir::Join some(builder_);
    some.arrive_if(builder_.binary(Op::Ne, word, all), {});
    for (int lane = 0; lane < lanes_.total(); ++lane) visit(builder_.i64(lane), {});
    done.arrive({});
    some.start();
  }

  void visit_set_lanes(ValueId word, int first_lane) {
    ir::Join done(builder_);
    done.arrive_if(builder_.binary(Op::Eq, word, 0), {});
    builder_.begin_loop();
    if (builder_.reachable()) builder_.function()[builder_.current()].is_brief = true;
    const ValueId bits = builder_.loop_phi(word);
    visit(builder_.binary(Op::Add, builder_.unary(Op::Ctz, bits), first_lane), {});
    const ValueId rest = builder_.binary(Op::And, bits, builder_.binary(Op::Add, bits, -1));
    done.arrive_if(builder_.binary(Op::Eq, rest, 0), {});
    builder_.set_next(bits, rest);
    builder_.end_loop();
    done.start();
  }

  Values visit_all_lanes(Values carried) {
    if (is_unrolled()) {
      assembled_.resize(outputs_.size() * lanes_.total());
      for (int lane = 0; lane < lanes_.total(); ++lane) carried = visit(builder_.i64(lane), carried);
      return carried;
    }
    ir::Join done(builder_);
    builder_.begin_loop();
    if (builder_.reachable()) builder_.function()[builder_.current()].is_brief = true;
    const ValueId lane = builder_.loop_phi(builder_.i64(0));
    Values phis;
    for (ValueId value : carried) phis.push_back(builder_.loop_phi(value));
    const Values next = visit(lane, phis);
    const ValueId following = builder_.binary(Op::Add, lane, 1);
    done.arrive_if(builder_.binary(Op::Eq, following, lanes_.count()), next);
    builder_.set_next(lane, following);
    for (std::size_t k = 0; k < phis.size(); ++k) builder_.set_next(phis[k], next[k]);
    builder_.end_loop();
    return done.start();
  }

  ValueId read(ValueId value, ValueId lane) {
    if (value == mask_) return builder_.boolean(true);
    if (const auto member = std::ranges::find(members_, value); member != members_.end())
      return copies_[member - members_.begin()];
    if (!recipes_.varies(value)) return lanes_.lane_value(value, lane);
    Buffer& input = *std::ranges::find(inputs_, value, &Buffer::value);
    if (recipes_[value].type.is_bool()) {
      return builder_.binary(Op::Ne, builder_.binary(Op::And, builder_.binary(Op::LShr, input.place, lane), 1), 0);
    }
    if (input.lane == kNone) input.lane = lowering_.load(recipes_[value].type, ir::ArrayId::none, input.place, lane);
    return input.lane;
  }

  /// A vector load of what scalars have just stored would wait for them to retire, so known lanes are inserted instead.
  void write(const Buffer& output, ValueId lane) {
    ValueId value = read(output.value, lane);
    if (recipes_[output.value].type.is_bool()) value = builder_.convert(Op::ZExt, ir::kI8, value);
    if (!is_unrolled()) {
      lowering_.store(ir::ArrayId::none, output.place, lane, value);
      return;
    }
    const ir::Type type = builder_.type_of(value).with_lanes(lanes_.lanes_of(output.value));
    const std::int64_t place = builder_[lane].imm % type.lanes;
    ValueId* vector = &assembled_[(&output - outputs_.data()) * lanes_.total() + builder_[lane].imm];
    *vector =
        place == 0 ? lanes_.broadcast(value, type.lanes) : builder_.op(Op::Insert, type, {vector[-1], value}, place);
  }

  Values visit(ValueId lane, const Values& carried) {
    for (Buffer& input : inputs_) input.lane = kNone;
    std::size_t phi = 0;
    for (std::size_t k = 0; k < members_.size(); ++k) {
      copies_[k] = recipes_[members_[k]].op == Op::Phi ? carried[phi++] : emit(members_[k], lane);
    }
    for (const Buffer& output : outputs_) write(output, lane);
    Values next;
    for (ValueId member : members_) {
      if (recipes_[member].op == Op::Phi) next.push_back(read(recipes_[member].args[1], lane));
    }
    return next;
  }

  ValueId emit(ValueId member, ValueId lane) {
    ir::Inst inst = recipes_[member];
    Values args;
    for (ValueId arg : recipes_.body.function.args(member)) args.push_back(read(arg, lane));
    builder_.set_line(inst.line);
    if (inst.op == Op::Call) return call(inst, args);
    if (inst.op == Op::Require) {
      const ValueId holds = builder_.binary(Op::Or, args[0], builder_.unary(Op::Not, args[1]));
      builder_.check(holds, inst.imm, std::span(args).subspan(2));
      return kNone;
    }
    if (inst.op == Op::Load || inst.op == Op::Store) {
      inst.imm = 0;
      if (recipes_.is_private(member)) {
        args[1] = builder_.binary(Op::Add, lowering_.binary(Op::Mul, args[1], builder_.i64(lanes_.total())), lane);
      }
    }
    builder_.function().set_args(inst, args);
    inst.flags &= ~ir::kNoWrap;
    return lowering_.emit(inst);
  }

  ValueId call(const ir::Inst& inst, const Values& args) {
    const auto operands = std::span(args).first(args.size() - 1);
    if (builder_.function().constant(args.back()) == 1) return builder_.call(inst.type, operands, inst.flags);
    ir::Join done(builder_);
    const Values nothing = inst.type.is_void() ? Values{} : Values{builder_.constant(inst.type, 0)};
    done.arrive_if(builder_.unary(Op::Not, args.back()), nothing);
    const ValueId result = builder_.call(inst.type, operands, inst.flags);
    done.arrive(inst.type.is_void() ? Values{} : Values{result});
    const Values merged = done.start();
    return merged.empty() ? kNone : merged[0];
  }

  const Widening& widening_;
  const Recipes& recipes_;
  ir::Builder& builder_;
  Lowering& lowering_;
  Lanes& lanes_;
  std::span<const ValueId> members_;
  ValueId mask_;
  Values copies_;
  Values assembled_;  // For each output and lane: its piece, as far as that lane.
  ir::SmallVector<Buffer> inputs_;
  ir::SmallVector<Buffer> outputs_;
};

}  // namespace

ValueId common_mask(const Recipes& recipes, std::span<const ValueId> members) {
  ValueId mask = kNone;
  for (ValueId member : members) {
    if (ir::has(recipes[member].op, ir::kPure)) continue;
    const ValueId own = recipes.mask_of(member);
    if (own == kNone || (mask != kNone && own != mask) || std::ranges::count(members, own) != 0) return kNone;
    mask = own;
  }
  // What the skipped lanes would have computed must not be wanted.
  const auto is_wanted = [&](ValueId member) {
    return ir::has(recipes[member].op, ir::kPure) && recipes.is_read_in_vectors[member] != 0;
  };
  return std::ranges::any_of(members, is_wanted) ? kNone : mask;
}

Values replicate(const Widening& widening, Lanes& lanes, std::span<const ValueId> members) {
  return Replicator(widening, lanes, members).run();
}

}  // namespace lanewise::vplan
