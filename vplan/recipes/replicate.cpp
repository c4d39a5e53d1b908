// Work that runs as scalar code, for one lane after another: a cycle that no vector form can break, a call, or an
// access that the target cannot mask.
//
//     vectors in  -->  the stack  -->  member, member, member   for lane 0
//                                      member, member, member   for lane 1  -->  the stack  -->  vectors out
//
// A replicate region's first recipe chooses the walk over the lanes, and is priced and executed for the whole region.
// A scalarized access is the same with one member, itself.

#include <map>

#include "vplan/recipes/arithmetic.h"
#include "vplan/recipes/lane_reader.h"
#include "vplan/recipes/recurrence.h"

namespace lanewise::vplan {
namespace {

using ir::kNoValue;
using ir::Op;
using ir::Type;
using ir::ValueId;
using ir::Values;

enum class Walk : std::uint8_t {
  Counted,   // A loop over the active lanes.
  SetLanes,  // A loop over the bits of a mask, which all members are under.
  Unrolled,  // Straight code for each lane of a whole step. A masked access goes to a spare slot, with no branch.
};

/// What runs lane by lane, and the vectors that go in and out.
struct Replication {
  Replication(const Plan& plan, RecipeId id, RecipeKind kind) {
    const Recipe& recipe = plan[id];
    if (plan[plan.region_of(id)].kind == RegionKind::Replicate) {
      for (RecipeId member = recipe.next; member != RecipeId::none; member = plan[member].next)
        members.push_back(member);
    } else {
      members.push_back(id);
    }
    const bool is_unrolled = kind == RecipeKind::UnrolledLanes || kind == RecipeKind::UnrolledStore;
    if (!is_unrolled && kind != RecipeKind::EachLane) mask = recipe.mask;
    walk = is_unrolled ? Walk::Unrolled : mask != RecipeId::none ? Walk::SetLanes : Walk::Counted;

    const auto note_input = [&](RecipeId value) {
      const bool is_outside = value != RecipeId::none && value != mask && !is_member(plan, value);
      if (is_outside && plan[value].varies() && !inputs.contains(value)) inputs.push_back(value);
    };
    for (RecipeId member : members) {
      std::ranges::for_each(plan[member].operands, note_input);
      note_input(plan[member].mask);
      if (plan[member].is_read_as_vectors) outputs.push_back(member);
    }
  }

  /// Straight code takes integers from a `LaneReader`, and the rest from the stack.
  bool has_reader(const Plan& plan, RecipeId input) const {
    return walk == Walk::Unrolled && plan[input].element.is_integer();
  }

  bool is_member(const Plan& plan, RecipeId id) const {
    const bool is_region = plan[plan.region_of(members[0])].kind == RegionKind::Replicate;
    return is_region ? plan[id].block == plan[members[0]].block : id == members[0];
  }

  Recipes members;
  Recipes inputs;
  Recipes outputs;
  RecipeId mask = RecipeId::none;
  Walk walk;
};

/// A `Bool` is never in memory.
Type stored_type(Type type) { return type.is_bool() ? type.with_element(ir::kI8) : type; }

/// Scalars go into the narrowest register with one instruction each, and into a wider one with several.
Type block_of(Type type) {
  constexpr int kNarrowestRegister = 16;
  return type.with_lanes(std::min<int>(type.lanes, kNarrowestRegister / type.lane_bytes()));
}

class ReplicationPricer {
 public:
  ReplicationPricer(Bill& bill, RecipeKind kind)
      : bill_(bill),
        plan_(bill.plan),
        replication_(plan_, bill.recipe(), kind),
        lanes_(static_cast<float>(bill.lanes)) {
    // The share of the lanes that a mask is assumed to hold.
    constexpr float kDensity = 0.5F;
    if (replication_.walk == Walk::Unrolled) copies_ = bill.lanes;
    if (replication_.walk == Walk::SetLanes) copies_ = (bill.lanes - 1) / kLanesInWord + 1;
    visits_ = replication_.walk == Walk::SetLanes ? kDensity * lanes_ : lanes_;
  }

  void run() {
    price_walk();
    for (RecipeId input : replication_.inputs) {
      if (replication_.has_reader(plan_, input)) {
        price_lanes_of(bill_, input);
      } else {
        price_input(plan_[input]);
      }
    }
    price_members();
    for (RecipeId output : replication_.outputs) price_output(plan_[output]);
    // A long stretch of scalar code fills the scheduler, so the vector work around it cannot run beside it.
    const float size = bill_.work.instructions;
    const float alone = size / (size + bill_.target.pipeline.scheduler_entries);
    Work work{.stalls = alone * bill_.work.cycles(bill_.target)};
    work.add(bill_.work, 1 - alone);
    bill_.work = work;
  }

 private:
  float emit_in_each_visit(const Operation& operation) {
    return bill_.emit(operation, copies_, visits_ / static_cast<float>(copies_));
  }

  void price_walk() {
    if (replication_.walk == Walk::Unrolled) return;
    bill_.scalar(3 * visits_);
    bill_.work.stalls += kCyclesPerTakenBranch * visits_;
    if (replication_.walk == Walk::Counted) return;
    bill_.active(replication_.mask, bill_.lanes_of(replication_.mask));
    price_words(bill_, bill_.lanes_of(replication_.mask));
    // How many lanes are set differs from step to step.
    bill_.branch(plan_[replication_.mask].varies() ? static_cast<float>(copies_) : 0);
  }

  void price_input(const Recipe& input) {
    if (input.element.is_bool()) {
      price_words(bill_, bill_.lanes_of(input));
      bill_.scalar(visits_);
      return;
    }
    bill_.emit({Op::Store, bill_.type_of(input)}, bill_.pieces_of(input));
    emit_in_each_visit({Op::Load, input.element});
  }

  /// Gives its latency.
  float price_member(const Recipe& member) {
    const bool is_under_own_mask = member.is_masked() && member.mask != replication_.mask;
    if (is_under_own_mask) bill_.scalar(2 * visits_);
    if (member.op == Op::Phi) return 0;
    if (member.op == Op::Load || member.op == Op::Store || member.op == Op::Call) {
      return emit_in_each_visit({member.op, member.element});
    }
    if (member.op == Op::Require) {
      bill_.scalar(visits_);
      return 0;
    }
    const Sequence sequence = sequence_of(bill_, member, 1);
    if (member.op != Op::Subscript) bill_.work.add(sequence.work, visits_);
    bill_.code_size += sequence.work.instructions * static_cast<float>(copies_);
    return sequence.latency;
  }

  /// Each lane waits for the longest way round from a phi of the lane before.
  void price_members() {
    std::map<RecipeId, float> after_phi;  // Of the members that need a phi.
    for (RecipeId id : replication_.members) {
      const Recipe& member = plan_[id];
      const float latency = price_member(member);
      if (member.op == Op::Phi) after_phi[id] = 0;
      for (RecipeId operand : member.op == Op::Phi ? Recipes{} : member.operands) {
        if (after_phi.contains(operand)) after_phi[id] = std::max(after_phi[id], after_phi[operand] + latency);
      }
    }
    for (RecipeId id : replication_.members) {
      if (plan_[id].op != Op::Phi) continue;
      bill_.carried_cycles = std::max(bill_.carried_cycles, lanes_ * after_phi[plan_[id].operands[0]]);
    }
  }

  void price_output(const Recipe& output) {
    const Type type = stored_type(bill_.type_of(output));
    const int pieces = bill_.pieces_of(output);
    if (output.element.is_bool()) bill_.emit({Op::Ne, bill_.mask_type(type.lanes), type}, pieces);
    if (replication_.walk == Walk::Unrolled) {
      const Type block = block_of(type);
      bill_.emit({Op::Insert, block}, bill_.lanes);
      if (block != type) bill_.emit({Op::Shuffle, type, block}, bill_.lanes / block.lanes - pieces);
      return;
    }
    emit_in_each_visit({Op::Store, type.element()});
    bill_.emit({Op::Load, type}, pieces);
    bill_.work.stalls += bill_.target.pipeline.failed_forwarding;
  }

  static constexpr float kCyclesPerTakenBranch = 0.5F;

  Bill& bill_;
  const Plan& plan_;
  Replication replication_;
  float lanes_;
  int copies_ = 1;  // Of the members' code.
  float visits_;    // Of a lane, in one step.
};

class Replicator {
 public:
  Replicator(Step& step, RecipeId id)
      : step_(step),
        plan_(step.plan),
        out_(step.out),
        builder_(step.out.builder),
        replication_(plan_, id, step.kind_of(id)),
        in_lane_(step.values_in_lane()) {}

  void run() {
    for (RecipeId output : replication_.walk == Walk::Unrolled ? Recipes{} : replication_.outputs) {
      const std::int64_t bytes = std::int64_t{stored_type(plan_[output].element).bytes()} * step_.lanes;
      output_buffers_.push_back(out_.op(Op::Scratch, ir::kI64, {}, bytes));
    }
    for (RecipeId input : replication_.inputs) {
      readers_.emplace_back();
      if (replication_.has_reader(plan_, input)) {
        readers_.back().emplace(step_, input);
        input_buffers_.push_back(kNoValue);
        continue;
      }
      const Values pieces = step_.pieces(input);
      input_buffers_.push_back(plan_[input].element.is_bool() ? words(out_, pieces)[0] : spill(out_, pieces));
    }
    Values carried;
    for (RecipeId member : replication_.members) {
      if (plan_[member].op == Op::Phi) carried.push_back(step_.state(member)[0]);
    }
    switch (replication_.walk) {
      case Walk::Counted: carried = visit_active_lanes(carried); break;
      case Walk::SetLanes: visit_set_lanes(); break;
      case Walk::Unrolled: carried = visit_unrolled(carried); break;
    }
    std::size_t phi = 0;
    for (RecipeId member : replication_.members) {
      if (plan_[member].op == Op::Phi) step_.next_state(member)[0] = carried[phi++];
    }
    for (std::size_t k = 0; k < replication_.outputs.size(); ++k) collect_output(k);
    for (RecipeId member : replication_.members) in_lane_[member] = kNoValue;
  }

 private:
  void begin_brief_loop() {
    builder_.begin_loop();
    builder_.function()[builder_.current()].is_brief = true;
  }

  Values visit_active_lanes(const Values& carried) {
    ir::Join done(builder_);
    begin_brief_loop();
    const ValueId lane = builder_.loop_phi(builder_.i64(0));
    Values phis;
    for (ValueId value : carried) phis.push_back(builder_.loop_phi(value));
    const Values next = visit(lane, phis);
    const ValueId following = builder_.binary(Op::Add, lane, 1);
    done.arrive_if(builder_.binary(Op::Eq, following, step_.count()), next);
    builder_.set_next(lane, following);
    for (std::size_t k = 0; k < phis.size(); ++k) builder_.set_next(phis[k], next[k]);
    builder_.end_loop();
    return done.start();
  }

  void visit_set_lanes() {
    int first_lane = 0;
    for (ValueId word : words(out_, step_.active(replication_.mask))) {
      ir::Join done(builder_);
      done.arrive_if(builder_.binary(Op::Eq, word, 0), {});
      begin_brief_loop();
      const ValueId bits = builder_.loop_phi(word);
      visit(builder_.binary(Op::Add, builder_.unary(Op::Ctz, bits), first_lane), {});
      const ValueId rest = builder_.binary(Op::And, bits, builder_.binary(Op::Add, bits, -1));
      done.arrive_if(builder_.binary(Op::Eq, rest, 0), {});
      builder_.set_next(bits, rest);
      builder_.end_loop();
      done.start();
      first_lane += kLanesInWord;
    }
  }

  /// A load may have to wait until the addresses of all earlier stores are known. If each lane fetched its own index
  /// after the stores of the lane before, that would be one long chain, so indices are fetched for several at a time.
  Values visit_unrolled(Values carried) {
    constexpr int kMostIndicesHeld = 8;
    Recipes indices;
    for (RecipeId member : replication_.members) {
      const RecipeId index = plan_[member].op == Op::Store ? plan_[member].index() : RecipeId::none;
      if (replication_.inputs.contains(index) && !indices.contains(index)) indices.push_back(index);
    }
    const int batch = std::max(1, kMostIndicesHeld / std::max(1, static_cast<int>(indices.size())));
    assembled_.resize(replication_.outputs.size());
    for (int first = 0; first < step_.lanes; first += batch) {
      const int end = std::min(first + batch, step_.lanes);
      Values fetched;
      for (int lane = first; lane < end; ++lane) {
        for (RecipeId index : indices) fetched.push_back(fetch(index, builder_.i64(lane)));
      }
      const ValueId* next = fetched.begin();
      for (int lane = first; lane < end; ++lane) {
        for (RecipeId index : indices) in_lane_[index] = *next++;
        carried = visit(builder_.i64(lane), carried);
      }
    }
    return carried;
  }

  /// Runs the members for one lane, and gives the phis' next values.
  Values visit(ValueId lane, const Values& carried) {
    std::size_t phi = 0;
    for (RecipeId member : replication_.members) {
      in_lane_[member] = plan_[member].op == Op::Phi ? carried[phi++] : emit(plan_[member], lane);
    }
    for (std::size_t k = 0; k < replication_.outputs.size(); ++k) write_output(k, lane);
    Values next;
    for (RecipeId member : replication_.members) {
      if (plan_[member].op == Op::Phi) next.push_back(read(plan_[member].operands[0], lane));
    }
    for (RecipeId input : replication_.inputs) in_lane_[input] = kNoValue;
    return next;
  }

  ValueId read(RecipeId id, ValueId lane) {
    if (id == RecipeId::none || id == replication_.mask) return builder_.boolean(true);
    if (in_lane_[id] != kNoValue) return in_lane_[id];
    return plan_[id].varies() ? in_lane_[id] = fetch(id, lane) : value_in_lane(step_, id, lane);
  }

  /// Once for each lane, in order.
  ValueId fetch(RecipeId input, ValueId lane) {
    const Type element = plan_[input].element;
    const std::size_t which = std::ranges::find(replication_.inputs, input) - replication_.inputs.begin();
    if (auto& reader = readers_[which]) return builder_.resize(element, reader->next(), true);
    const ValueId buffer = input_buffers_[which];
    if (!element.is_bool()) return out_.load(element, ir::ArrayId::none, buffer, lane);
    const ValueId bit = builder_.binary(Op::And, builder_.binary(Op::LShr, buffer, lane), 1);
    return builder_.binary(Op::Ne, bit, 0);
  }

  ValueId emit(const Recipe& member, ValueId lane) {
    Values operands;
    for (RecipeId operand : member.operands) operands.push_back(read(operand, lane));
    const ValueId runs = read(member.mask, lane);
    builder_.set_line(member.line);
    switch (member.op) {
      case Op::Load: return out_.load(member.element, member.array, operands[0], as_index(operands[1]), runs);
      case Op::Store: out_.store(member.array, operands[0], as_index(operands[1]), operands[2], runs); return kNoValue;
      case Op::Call: return call(member, operands, runs);
      case Op::Require:
        builder_.check(builder_.binary(Op::Or, operands[0], builder_.unary(Op::Not, runs)), member.imm,
                       std::span(operands).subspan(1));
        return kNoValue;
      default: return emit_operation(step_, member, 1, operands);
    }
  }

  /// A scatter's indices may have 32 bits.
  ValueId as_index(ValueId index) { return builder_.resize(ir::kI64, index, true); }

  ValueId call(const Recipe& member, const Values& operands, ValueId runs) {
    if (builder_.function().constant(runs) == 1) return out_.call(member.element, operands, member.flags);
    const bool has_result = !member.element.is_void();
    ir::Join done(builder_);
    done.arrive_if(builder_.unary(Op::Not, runs), has_result ? Values{builder_.constant(member.element, 0)} : Values{});
    const ValueId result = out_.call(member.element, operands, member.flags);
    done.arrive(has_result ? Values{result} : Values{});
    const Values merged = done.start();
    return has_result ? merged[0] : kNoValue;
  }

  /// A vector load of what scalars have just stored would wait for them to retire, so known lanes are inserted instead.
  void write_output(std::size_t k, ValueId lane) {
    const RecipeId output = replication_.outputs[k];
    const Type type = stored_type(step_.type_of(plan_[output]));
    const ValueId value = builder_.convert(Op::ZExt, type.element(), in_lane_[output]);
    if (replication_.walk != Walk::Unrolled) {
      out_.store(ir::ArrayId::none, output_buffers_[k], lane, value);
      return;
    }
    Values& pieces = assembled_[k];
    const Type block = block_of(type);
    const std::int64_t place = builder_[lane].imm % block.lanes;
    if (place == 0) pieces.push_back(builder_.poison(block));
    pieces.back() = out_.op(Op::Insert, block, {pieces.back(), value}, place);
    for (int lanes = block.lanes; lanes < type.lanes && (builder_[lane].imm + 1) % (2 * lanes) == 0; lanes *= 2) {
      const ValueId high = pieces.back();
      pieces.pop_back();
      pieces.back() = out_.join(pieces.back(), high);
    }
  }

  void collect_output(std::size_t k) {
    const RecipeId id = replication_.outputs[k];
    const Recipe& output = plan_[id];
    const Type type = stored_type(step_.type_of(output));
    Values pieces;
    for (int index = 0; index < step_.pieces_of(output); ++index) {
      const ValueId first = out_.i64(std::int64_t{index} * type.lanes);
      const ValueId piece = replication_.walk == Walk::Unrolled
                                ? assembled_[k][index]
                                : out_.load(type, ir::ArrayId::none, output_buffers_[k], first);
      pieces.push_back(output.element.is_bool() ? out_.binary(Op::Ne, piece, 0) : piece);
    }
    step_.set_pieces(id, pieces);
  }

  Step& step_;
  const Plan& plan_;
  Emitter& out_;
  ir::Builder& builder_;
  Replication replication_;
  Values input_buffers_;  // On the stack; or for a mask, its bits.
  std::vector<std::optional<LaneReader>> readers_;
  Values output_buffers_;
  std::vector<Values> assembled_;          // The outputs' pieces so far, in an unrolled walk.
  ir::Table<RecipeId, ValueId>& in_lane_;  // Of members and inputs, in the lane being visited.
};

template <RecipeKind Kind>
void price_replication(Bill& bill, const Recipe& /*recipe*/) {
  ReplicationPricer(bill, Kind).run();
}

void execute_replication(Step& step, RecipeId id) { Replicator(step, id).run(); }

// SerialPhi (next). An exit may turn out to come before the region's last lane, which has then run too far.
void price_serial_phi(Bill& bill, const Recipe& recipe) {
  if (bill.is_masked && bill.plan.has_exits) price_last_value(bill, recipe.operands[0]);
}

void advance_serial_phi(Step& step, RecipeId id) {
  if (step.is_masked() && step.plan.has_exits) step.next_state(id)[0] = last_value(step, step.plan[id].operands[0]);
}

constexpr CarriedBehavior kCarriedSerially{start_as_scalar, advance_serial_phi, finish_as_scalar, no_setup_cycles};

}  // namespace

const Behavior behaviors::kEachLane{"", price_replication<RecipeKind::EachLane>, execute_replication};
const Behavior behaviors::kEachSetLane{"", price_replication<RecipeKind::EachSetLane>, execute_replication};
const Behavior behaviors::kUnrolledLanes{"", price_replication<RecipeKind::UnrolledLanes>, execute_replication};

const Behavior behaviors::kReplicate{"v*", costs_nothing, emits_nothing};
const Behavior behaviors::kReplicatedEffect{"v*", costs_nothing, emits_nothing};
const Behavior behaviors::kSerialPhi{"v", price_serial_phi, emits_nothing, nullptr, &kCarriedSerially};

const Behavior behaviors::kScalarizedLoad{"uv", price_replication<RecipeKind::ScalarizedLoad>, execute_replication};
const Behavior behaviors::kScalarizedStore{"uvv", price_replication<RecipeKind::ScalarizedStore>, execute_replication};
const Behavior behaviors::kUnrolledStore{"uvv", price_replication<RecipeKind::UnrolledStore>, execute_replication};

}  // namespace lanewise::vplan
