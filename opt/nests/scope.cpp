#include "opt/nests/scope.h"

#include <stdexcept>

#include "ir/frame.h"
#include "opt/nests/locality.h"
#include "opt/polynomials.h"

namespace lanewise::opt::nests {

using ir::Op;
using Role = Nest::Role;

Scope::Scope(const Nest& nest, Copier& copier, ir::Builder& builder, std::optional<Workspace> workspace)
    : nest(nest),
      builder(builder),
      copier_(copier),
      workspace_(workspace),
      counters_(nest.loops.size(), ValueId::none),
      slots_(kMostCopies * nest.variables.size(), ValueId::none),
      homes_(nest.variables.size()) {}

ValueId Scope::value_of(ValueId source) {
  const Nest::Origin& origin = nest[source];
  switch (origin.role) {
    case Role::Outside: return copier_.mapped(source);
    case Role::Local:
      if (nest.is_made_by_users(source)) break;
      return copier_.mapped(source);
    case Role::Counter: return counters_[origin.loop];
    case Role::Variable: return read(origin.variable);
    case Role::Induction: {
      const analysis::Induction induction = *nest.analyses.evolution.induction(source);
      const ValueId done =
          builder.binary(Op::Sub, counters_[origin.loop], value_of(nest.loops[origin.loop].guard.start));
      const ValueId distance = builder.binary(Op::Mul, done, emit(induction.step));
      return builder.binary(Op::Add, value_of(induction.start), distance);
    }
    case Role::Recomputed: break;
  }
  ir::Inst inst = nest.function[source];
  for (ValueId& arg : std::span(inst.args).first(inst.arg_count)) arg = value_of(arg);
  builder.set_line(inst.line);
  builder.set_fast((inst.flags & ir::kFast) != 0);
  const ValueId copy = builder.emit(inst);
  builder.set_fast(false);
  return copy;
}

ValueId Scope::emit(const Polynomial& polynomial) {
  return emit_polynomial(builder, polynomial, ir::kI64, [&](ValueId atom) { return value_of(atom); });
}

ValueId Scope::are_not_negative(std::span<const Polynomial> polynomials) {
  ValueId all = builder.boolean(true);
  for (const Polynomial& polynomial : polynomials) {
    const ValueId holds = builder.binary(Op::SLe, builder.i64(-polynomial.constant), emit({0, polynomial.terms}));
    all = builder.binary(Op::And, all, holds);
  }
  return all;
}

Span Scope::span_of(const Range& range) {
  const analysis::Guard& guard = nest.loops[range.loop].guard;
  if (range.is_as_written) return {value_of(guard.start), value_of(guard.bound)};
  const Strip* strip = strip_of(range.loop);
  Span span = strip != nullptr ? strip->span : Span{};
  for (const Polynomial& bound : range.bounds) {
    const bool is_lower = bound.coefficient_of(guard.counter) > 0;
    const ValueId own = emit(Polynomial::atom(guard.counter).add(bound, is_lower ? -1 : 1).add(is_lower ? 0 : 1));
    ValueId& end = is_lower ? span.begin : span.end;
    end = end == ValueId::none ? own : builder.binary(is_lower ? Op::SMax : Op::SMin, end, own);
  }
  return span;
}

void Scope::select_copy(int loop, int copy) {
  copied_loop_ = loop;
  copy_ = copy;
}

ValueId& Scope::slot(int variable) {
  const bool has_copies = copy_ != 0 && nest.variables[variable].scope.contains(copied_loop_);
  return slots_[(has_copies ? copy_ : 0) * nest.variables.size() + variable];
}

ValueId Scope::read(int variable) {
  if (is_in_memory(variable)) return load(buffer_of(variable), place_of(variable));
  // Only code that is never reached can find it unset.
  return slot(variable) != ValueId::none ? slot(variable)
                                         : builder.poison(nest.function[nest.variables[variable].value].type);
}

void Scope::write(int variable, ValueId value) {
  if (is_in_memory(variable)) {
    store(buffer_of(variable), place_of(variable), value);
  } else {
    slot(variable) = value;
  }
}

void Scope::expand(int variable, ir::Type type, std::int64_t rows) {
  const ir::Inst& inst = nest.function[nest.variables[variable].value];
  const std::int64_t name = inst.op == Op::Phi ? inst.imm : inst.spelling;
  const std::string text = name >= 0 ? nest.function.info->variables[name] : "temporary";
  homes_[variable] = {allocate_for_strips(text, type, nest.variables[variable].scope, rows)};
}

LoopSet Scope::axes_of(int variable) const {
  LoopSet axes;
  for (const Strip* strip : strips_among(nest.variables[variable].scope)) axes.insert(strip->loop);
  return axes;
}

ir::Values Scope::place_of(int variable, ValueId row) {
  ir::Values subscripts;
  if (row != ValueId::none) subscripts.push_back(row);
  subscripts.append(place_in_strips(nest.variables[variable].scope));
  return subscripts;
}

void Scope::make_resident(int variable) {
  slot(variable) = read(variable);
  homes_[variable].is_resident = true;
}

void Scope::evict(int variable) {
  homes_[variable].is_resident = false;
  write(variable, slot(variable));
}

ir::SmallVector<const Scope::Strip*> Scope::strips_among(LoopSet loops) const {
  ir::SmallVector<const Strip*> found;
  for (const bool for_lanes : {false, true}) {
    for (const Strip& strip : strips_) {
      if (loops.contains(strip.loop) && strip.is_for_lanes == for_lanes) found.push_back(&strip);
    }
  }
  return found;
}

Buffer Scope::allocate_for_strips(std::string name, ir::Type type, LoopSet loops, std::int64_t rows) {
  ir::SmallVector<std::int64_t> extents;
  if (rows > 1) extents.push_back(rows);
  for (const Strip* strip : strips_among(loops)) extents.push_back(strip->size.most);
  extents.back() += kRowPadding;
  return allocate(std::move(name), type, extents);
}

ir::Values Scope::place_in_strips(LoopSet loops) {
  ir::Values subscripts;
  for (const Strip* strip : strips_among(loops)) {
    subscripts.push_back(builder.binary(Op::Sub, counters_[strip->loop], strip->span.begin));
  }
  return subscripts;
}

Buffer Scope::allocate(std::string name, ir::Type type, ir::SmallVector<std::int64_t> extents) {
  if (workspace_base_ == ValueId::none) {
    const std::array call{builder.argument(ir::kI64, workspace_.value().slot),
                          builder.argument(ir::kI64, ir::frame::kContext)};
    workspace_base_ = builder.call(ir::kI64, call);
    builder.check(builder.binary(Op::Ne, workspace_base_, 0), workspace_->failure_site, {});
  }
  const ir::Type element = type.is_bool() ? ir::kI8 : type;
  std::int64_t bytes = element.lane_bytes();
  for (const std::int64_t extent : extents) bytes *= extent;
  const ValueId base = builder.binary(Op::Add, workspace_base_, workspace_used_);
  workspace_used_ += (bytes + kCacheLineBytes - 1) / kCacheLineBytes * kCacheLineBytes;
  if (workspace_used_ > Workspace::kBytes) throw std::logic_error("the tiles do not fit their workspace");

  auto info = std::make_shared<ir::KernelInfo>(*builder.function().info);
  const auto array = static_cast<ir::ArrayId>(info->arrays.size());
  info->arrays.add({std::move(name), element, array});
  builder.function().info = std::move(info);
  return {array, base, type, std::move(extents)};
}

ValueId Scope::index_in(const Buffer& buffer, const ir::Values& subscripts) {
  std::int64_t stride = 1;
  for (const std::int64_t extent : buffer.extents) stride *= extent;
  ValueId index = builder.i64(0);
  for (std::size_t axis = 0; axis < subscripts.size(); ++axis) {
    stride /= buffer.extents[axis];
    index = builder.op(Op::Subscript, ir::kI64,
                       {index, subscripts[axis], builder.i64(stride), builder.i64(buffer.extents[axis])});
  }
  return index;
}

ValueId Scope::load(const Buffer& buffer, const ir::Values& subscripts) {
  const ir::Type element = buffer.type.is_bool() ? ir::kI8 : buffer.type;
  const ValueId value = builder.access(Op::Load, element, buffer.array, {buffer.base, index_in(buffer, subscripts)});
  return buffer.type.is_bool() ? builder.binary(Op::Ne, value, 0) : value;
}

void Scope::store(const Buffer& buffer, const ir::Values& subscripts, ValueId value) {
  if (buffer.type.is_bool()) value = builder.convert(Op::ZExt, ir::kI8, value);
  builder.access(Op::Store, ir::kVoid, buffer.array, {buffer.base, index_in(buffer, subscripts), value});
}

void Scope::close_strip() {
  strips_.pop_back();
  if (!strips_.empty()) return;
  workspace_base_ = ValueId::none;
  workspace_used_ = 0;
}

const Scope::Strip* Scope::strip_of(int loop) const {
  const Strip* found = std::ranges::find(strips_, loop, &Strip::loop);
  return found == strips_.end() ? nullptr : found;
}

ValueId Scope::count(const Counting& counting, std::span<ValueId* const> carried,
                     const std::function<void(ValueId)>& body) {
  if (!builder.reachable()) return counting.span.begin;
  const ir::Inst* source = counting.loop >= 0 ? &nest.function[nest.counter(counting.loop)] : nullptr;
  if (source != nullptr) builder.set_line(source->line);
  // A workspace that is first fetched in the loop is not there after it.
  const ValueId fetched = workspace_base_;
  builder.begin_loop(source != nullptr ? nest.function[source->block].source_loop : -1, counting.hints);
  const ValueId counter = builder.loop_phi(counting.span.begin, source != nullptr ? source->imm : -1);
  ir::Values phis;
  for (ValueId* value : carried) phis.push_back(*value = builder.loop_phi(*value, name_in(value)));
  const BlockId inside = builder.new_block();
  const BlockId exit = builder.new_block();
  builder.branch(builder.binary(Op::SLt, counter, counting.span.end), inside, exit);
  if (builder.start(inside)) body(counter);

  builder.set_next(counter, builder.binary(Op::Add, counter, counting.step));
  for (std::size_t k = 0; k < carried.size(); ++k) builder.set_next(phis[k], std::exchange(*carried[k], phis[k]));
  builder.end_loop();
  builder.start(exit);
  workspace_base_ = fetched;
  return counter;
}

std::int64_t Scope::name_in(const ValueId* slot) const {
  const auto found = std::ranges::find_if(slots_, [&](const ValueId& each) { return &each == slot; });
  if (found == slots_.end()) return -1;
  return nest.function[nest.variables[(found - slots_.begin()) % nest.variables.size()].value].imm;
}

}  // namespace lanewise::opt::nests
