#include "ir/builder.h"

#include <bit>
#include <cstring>

#include "ir/simplify.h"
#include "ir/time_limit.h"

namespace lanewise::ir {
namespace {

constexpr std::size_t kFirstNumberingSize = 1024;

std::size_t hash(const Inst& inst) {
  // The products are independent, so that they run side by side.
  const auto pair = [&](int k) { return std::uint64_t{index_of(inst.args[k + 1])} << 32 | index_of(inst.args[k]); };
  const std::uint64_t kind = static_cast<std::uint64_t>(inst.op) << 16 | inst.type.lanes << 8 | inst.type.bits();
  std::uint64_t mixed = pair(0) * 0x9E3779B97F4A7C15 + (pair(2) + kind) * 0xD6E8FEB86659FD93 +
                        static_cast<std::uint64_t>(inst.imm) * 0xA0761D6478BD642F;
  mixed ^= mixed >> 32;
  return mixed * 0x9E3779B97F4A7C15 >> 32;
}

bool same_value(const Inst& a, const Inst& b) {
  return a.op == b.op && a.type == b.type && a.args == b.args && a.imm == b.imm && a.flags == b.flags;
}

Inst make(Function& function, Op op, Type type, std::span<const ValueId> args, std::int64_t imm = 0) {
  Inst inst{.op = op, .type = type, .imm = imm};
  function.set_args(inst, args);
  return inst;
}

/// Equal bytes share an offset, so that value numbering sees equal constants.
std::int64_t intern(Function& function, std::span<const std::uint8_t> bytes) {
  constexpr std::size_t kSearched = 4096;
  const std::size_t size = bytes.size();
  const std::size_t end = function.data.size();
  for (std::size_t at = end > kSearched ? (end - kSearched) / size * size : 0; at + size <= end; at += size) {
    if (std::memcmp(&function.data[at], bytes.data(), size) == 0) return static_cast<std::int64_t>(at);
  }
  return function.add_data(bytes, size);
}

}  // namespace

Builder::Builder(Function& function) : function_(function), numbering_(kFirstNumberingSize, ValueId::none) {
  function.insts.reserve(256);
  function.blocks.reserve(16);
  function.order.reserve(16);
  dominance_.reserve(16);
  current_ = new_block();
  function.order.push_back(current_);
}

ValueId Builder::constant(Type type, std::int64_t bits) {
  return number({.op = Op::Const, .type = type, .imm = canonical(type, bits)});
}

ValueId Builder::float_constant(Type type, double value) {
  if (type.scalar == Scalar::F32) return constant(type, std::bit_cast<std::uint32_t>(static_cast<float>(value)));
  return constant(type, std::bit_cast<std::int64_t>(value));
}

ValueId Builder::vector_constant(Type type, std::span<const std::int64_t> lanes) {
  if (std::ranges::count(lanes, lanes[0]) == type.lanes) return constant(type, lanes[0]);
  std::array<std::uint8_t, 64> bytes{};
  const std::size_t width = type.lane_bytes();
  for (std::size_t lane = 0; lane < lanes.size(); ++lane) std::memcpy(&bytes[lane * width], &lanes[lane], width);
  const std::int64_t offset = intern(function_, std::span(bytes).first(type.bytes()));
  return number({.op = Op::ConstVector, .type = type, .imm = offset});
}

ValueId Builder::poison(Type type) { return number({.op = Op::Poison, .type = type}); }

ValueId Builder::emit_in_place(Inst& inst) {
  if (has(inst.op, kFloating)) return number({.op = inst.op, .type = inst.type, .imm = inst.imm});
  if (!reachable()) return poison(inst.type);
  inst.line = line_;
  if (!has(inst.op, kPure)) return function_.append(current_, inst);

  const Signature signature = info(inst.op).signature;
  if (fast_ && (signature == Signature::FloatBinary || signature == Signature::FloatTernary)) inst.flags |= kFast;
  const ValueId simpler = simplify(*this, inst);
  return simpler != ValueId::none ? simpler : number(inst);
}

ValueId Builder::op(Op op, Type type, std::initializer_list<ValueId> args, std::int64_t imm) {
  Inst inst = make(function_, op, type, args, imm);
  return emit_in_place(inst);
}

ValueId Builder::binary(Op op, ValueId a, ValueId b) {
  const Type type = is_comparison(op) ? type_of(a).with_element(kBool) : type_of(a);
  Inst inst{.op = op, .type = type, .arg_count = 2, .args = {a, b, ValueId::none, ValueId::none}};
  return emit_in_place(inst);
}

ValueId Builder::convert(Op op, Type element, ValueId a) {
  const Type type = type_of(a).with_element(element);
  return type == type_of(a) ? a : this->op(op, type, {a});
}

ValueId Builder::resize(Type element, ValueId a, bool is_signed) {
  const Op extension = is_signed ? Op::SExt : Op::ZExt;
  return convert(element.bits() < type_of(a).bits() ? Op::Narrow : extension, element, a);
}

ValueId Builder::shuffle(ValueId a, ValueId b, std::span<const std::uint8_t> pattern) {
  const Type type = type_of(a);
  SmallVector<std::uint8_t, 64> lanes(pattern);
  bool reads_a = false;
  bool reads_b = false;
  for (std::uint8_t lane : lanes) {
    reads_a |= lane < type.lanes;
    reads_b |= lane >= type.lanes && lane < kZeroLane;
  }
  // With one source, both operands name it and the pattern points into the first.
  if (!reads_a) a = b;
  if (!reads_b) b = a;
  bool is_identity = lanes.size() == type.lanes;
  for (std::size_t k = 0; k < lanes.size(); ++k) {
    if (a == b && lanes[k] < kZeroLane) lanes[k] %= type.lanes;
    is_identity &= lanes[k] == k || lanes[k] == kAnyLane;
  }
  if (is_identity) return a;
  return op(Op::Shuffle, type.with_lanes(static_cast<int>(lanes.size())), {a, b}, intern(function_, lanes));
}

ValueId Builder::argument(Type type, int slot, std::uint8_t flags) {
  return emit({.op = Op::Argument, .type = type, .flags = flags, .imm = slot});
}

ValueId Builder::access(Op op, Type type, ArrayId array, std::initializer_list<ValueId> args) {
  Inst inst = make(function_, op, type, args);
  inst.array = array;
  return emit_in_place(inst);
}

ValueId Builder::emit_before_loop(Inst inst, int depth) {
  inst.line = line_;
  return function_.append(loops_[depth].preheader, inst);
}

ValueId Builder::call(Type result, std::span<const ValueId> address_and_args, std::uint8_t flags) {
  Inst inst = make(function_, Op::Call, result, address_and_args);
  inst.flags = flags;
  return emit(inst);
}

ValueId Builder::number(const Inst& inst) {
  const bool floating = has(inst.op, kFloating);
  const std::size_t mask = numbering_.size() - 1;
  std::size_t slot = hash(inst) & mask;
  while (numbering_[slot] != ValueId::none && !same_value(function_[numbering_[slot]], inst)) slot = (slot + 1) & mask;

  const ValueId found = numbering_[slot];
  if (found != ValueId::none && (floating || dominates(function_[found].block, current_))) return found;
  // An equal value on another path gives up its slot: code is built path by path, so it will not be wanted again.
  const ValueId value = floating ? function_.insts.add(inst) : function_.append(placement(inst), inst);
  numbering_[slot] = value;
  if (found == ValueId::none && ++numbered_ * 4 > numbering_.size()) grow_numbering();
  return value;
}

void Builder::grow_numbering() {
  std::vector<ValueId> larger(numbering_.size() * 4, ValueId::none);
  const std::size_t mask = larger.size() - 1;
  for (ValueId value : numbering_) {
    if (value == ValueId::none) continue;
    std::size_t slot = hash(function_[value]) & mask;
    while (larger[slot] != ValueId::none) slot = (slot + 1) & mask;
    larger[slot] = value;
  }
  numbering_ = std::move(larger);
}

int Builder::loop_depth_of(ValueId value) const {
  const std::uint32_t position = dominance_[function_[value].block].position;
  int depth = loop_depth();
  while (depth > 0 && dominance_[loops_[depth - 1].header].position > position) --depth;
  return depth;
}

BlockId Builder::placement(const Inst& inst) const {
  if (inst.op == Op::Argument) return BlockId::entry;
  int depth = 0;
  for (ValueId arg : function_.args(inst)) depth = std::max(depth, loop_depth_of(arg));
  // What only a cold block needs must not cost the hot path time and a register.
  const bool is_cold = function_[current_].cold;
  while (is_cold && depth < loop_depth() && !function_[loops_[depth].preheader].cold) ++depth;
  return depth < loop_depth() ? loops_[depth].preheader : current_;
}

BlockId Builder::new_block(bool cold) {
  dominance_.add({});
  return function_.blocks.add({.cold = cold});
}

bool Builder::start(BlockId id) {
  TimeLimit::poll();
  Block& block = function_[id];
  current_ = block.predecessors.empty() ? BlockId::none : id;
  if (!reachable()) return false;

  BlockId parent = block.predecessors[0];
  bool all_cold = true;
  for (BlockId predecessor : block.predecessors) {
    parent = common_dominator(parent, predecessor);
    all_cold &= function_[predecessor].cold;
  }
  const Dominance& above = dominance_[parent];
  const Dominance& far = dominance_[above.skip];
  const bool equal_spans = above.depth - far.depth == far.depth - dominance_[far.skip].depth;
  dominance_[id] = {parent, equal_spans ? far.skip : parent, above.depth + 1,
                    static_cast<std::uint32_t>(function_.order.size())};
  function_.order.push_back(id);
  block.cold |= all_cold;
  block.loop_depth = static_cast<std::uint16_t>(loops_.size());

  const Block& source = function_[parent];
  if (block.predecessors.size() == 1 && source.terminator == Terminator::Branch) {
    learn(source.condition, source.targets[0] == id);
  }
  return true;
}

bool Builder::start_or_resume(BlockId id) {
  Block& block = function_[id];
  const BlockId last = function_.order.back();
  Block& previous = function_[last];
  const bool follows = block.predecessors.size() == 1 && block.predecessors[0] == last;
  const bool is_alike = (previous.cold || !block.cold) && previous.loop_depth == loops_.size();
  if (!follows || !is_alike || previous.terminator != Terminator::Jump) return start(id);
  block.predecessors.clear();
  previous.terminator = Terminator::None;
  current_ = last;
  return true;
}

BlockId Builder::ancestor_at(BlockId block, std::uint32_t depth) const {
  while (dominance_[block].depth > depth) {
    const Dominance& node = dominance_[block];
    block = dominance_[node.skip].depth >= depth ? node.skip : node.parent;
  }
  return block;
}

bool Builder::dominates(BlockId above, BlockId below) const {
  return above == BlockId::entry || ancestor_at(below, dominance_[above].depth) == above;
}

BlockId Builder::common_dominator(BlockId a, BlockId b) const {
  a = ancestor_at(a, dominance_[b].depth);
  b = ancestor_at(b, dominance_[a].depth);
  while (a != b) {
    const bool can_skip = dominance_[a].skip != dominance_[b].skip;
    a = can_skip ? dominance_[a].skip : dominance_[a].parent;
    b = can_skip ? dominance_[b].skip : dominance_[b].parent;
  }
  return a;
}

void Builder::learn(ValueId condition, bool value) {
  if (!outcomes_.contains(condition)) outcomes_.resize(function_.insts.size() * 2);
  outcomes_[condition] = {current_, value};
}

std::optional<bool> Builder::outcome(ValueId condition) const {
  if (const auto known = function_.constant(condition)) return *known != 0;
  if (!outcomes_.contains(condition)) return std::nullopt;
  const Outcome& outcome = outcomes_[condition];
  if (outcome.where == BlockId::none || !dominates(outcome.where, current_)) return std::nullopt;
  return outcome.value;
}

ValueId Builder::phi(Type type, std::span<const ValueId> inputs, std::int64_t name) {
  if (!reachable()) return poison(type);
  ValueId only = ValueId::none;
  bool agree = true;
  for (ValueId input : inputs) {
    if (function_[input].op == Op::Poison) continue;
    agree &= only == ValueId::none || only == input;
    only = input;
  }
  if (only == ValueId::none) return poison(type);
  if (agree && dominates(function_[only].block, current_)) return only;

  Inst inst = make(function_, Op::Phi, type, inputs, name);
  inst.line = line_;
  return append_phi(inst);
}

ValueId Builder::append_phi(const Inst& phi) {
  const ValueId last = function_[current_].last;
  const bool only_phis = last == ValueId::none || function_[last].op == Op::Phi;
  return function_.insert_after(current_, only_phis ? last : ValueId::none, phi);
}

void Builder::end_block(Terminator terminator) {
  Block& block = function_[current_];
  block.terminator = terminator;
  for (BlockId target : block.successors()) function_[target].predecessors.push_back(current_);
  current_ = BlockId::none;
}

void Builder::jump(BlockId target) {
  if (!reachable()) return;
  function_[current_].targets[0] = target;
  end_block(Terminator::Jump);
}

void Builder::branch(ValueId condition, BlockId if_true, BlockId if_false) {
  if (!reachable()) return;
  if (function_[condition].op == Op::Not) {
    condition = function_[condition].args[0];
    std::swap(if_true, if_false);
  }
  const std::optional<bool> known = if_true == if_false ? true : folds_branches_ ? outcome(condition) : std::nullopt;
  if (known) {
    jump(*known ? if_true : if_false);
    return;
  }
  function_[current_].condition = condition;
  function_[current_].targets = {if_true, if_false};
  end_block(Terminator::Branch);
}

void Builder::finish() {
  if (reachable()) end_block(Terminator::Return);
}

void Builder::fail(std::int64_t site, std::span<const ValueId> values) {
  if (!reachable()) return;
  emit(make(function_, Op::Fail, kVoid, values, site));
  end_block(Terminator::Fail);
}

void Builder::check(ValueId condition, std::int64_t site, std::span<const ValueId> values) {
  if (!reachable() || (folds_branches_ && outcome(condition) == true)) return;
  const BlockId passed = new_block();
  const BlockId failed = new_block(/*cold=*/true);
  branch(condition, passed, failed);
  start(failed);
  fail(site, values);
  start(passed);
}

void Builder::begin_loop(std::int32_t source_loop, LoopHints hints) {
  const BlockId header = new_block();
  function_[header].source_loop = source_loop;
  function_[header].hints = hints;
  loops_.push_back({current_, header});
  jump(header);
  start(header);
}

ValueId Builder::loop_phi(ValueId initial, std::int64_t name) {
  if (!reachable()) return initial;
  Inst inst = make(function_, Op::Phi, type_of(initial), std::array{initial, initial}, name);
  inst.line = line_;
  const ValueId phi = append_phi(inst);
  function_[phi].args[1] = phi;
  return phi;
}

void Builder::set_next(ValueId phi, ValueId next) {
  if (reachable()) function_[phi].args[1] = next;
}

void Builder::end_loop() {
  const BlockId header = loops_.back().header;
  if (!reachable()) {
    // Nothing goes round, so the header is an ordinary block.
    for (ValueId phi : function_.insts_of(header)) {
      if (function_[phi].op != Op::Phi) break;
      function_[phi].arg_count = 1;
      function_[phi].args[1] = ValueId::none;
    }
  }
  jump(header);
  loops_.pop_back();
}

void Join::arrive(std::span<const ValueId> values) {
  if (!builder_.reachable()) return;
  incoming_.append(values);
  builder_.jump(block_);
}

void Join::arrive_if(ValueId condition, std::span<const ValueId> values, bool rest_is_cold) {
  if (builder_.function().constant(condition) != 0) branch_here_if(condition, values, rest_is_cold);
}

void Join::branch_here_if(ValueId condition, std::span<const ValueId> values, bool rest_is_cold) {
  if (!builder_.reachable()) return;
  const std::size_t arrived = builder_.function()[block_].predecessors.size();
  const BlockId rest = builder_.new_block(rest_is_cold);
  builder_.branch(condition, block_, rest);
  if (builder_.function()[block_].predecessors.size() > arrived) incoming_.append(values);
  builder_.start(rest);
}

Values Join::start() {
  Values merged;
  if (!builder_.start(block_)) return merged;
  const std::size_t rows = builder_.function()[block_].predecessors.size();
  const std::size_t columns = incoming_.size() / rows;
  for (std::size_t column = 0; column < columns; ++column) {
    Values inputs;
    for (std::size_t row = 0; row < rows; ++row) inputs.push_back(incoming_[row * columns + column]);
    merged.push_back(builder_.phi(builder_.type_of(inputs[0]), inputs));
  }
  return merged;
}

}  // namespace lanewise::ir
