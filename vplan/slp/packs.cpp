#include "vplan/slp/packs.h"

#include <bit>

#include "analysis/aliasing.h"
#include "opt/accesses.h"

namespace lanewise::vplan {
namespace {

using analysis::Element;
using analysis::LoopId;
using ir::Op;
using ir::ValueId;
using ir::Values;
using Kind = Pack::Kind;

constexpr std::size_t kLargestLoop = 600;

class PackFinder : public PackTree {
 public:
  PackFinder(const analysis::Analyses& analyses, LoopId loop, const Target& target)
      : PackTree(analyses.function), analyses_(analyses), loop_(loop), target_(target) {
    for (ir::BlockId block : analyses.loops[loop].blocks) {
      for (ValueId value : function_.insts_of(block)) values_.push_back(value);
    }
  }

  std::vector<Pack> run() {
    if (values_.size() > kLargestLoop) return {};
    for (ValueId value : values_) {
      if (function_[value].op == Op::Store && !is_packed(value)) try_seed(neighbours_from(value));
    }
    const Values phis = phis_of(function_, analyses_.loops[loop_].header);
    for (ValueId phi : phis) {
      if (is_packed(phi) || analyses_.evolution.induction(phi)) continue;
      Values alike;
      for (ValueId other : phis) {
        const bool is_free = other >= phi && !is_packed(other) && !analyses_.evolution.induction(other);
        if (is_free && resemble(function_[phi].args[1], function_[other].args[1])) alike.push_back(other);
      }
      try_seed(alike);
    }
    return std::move(packs);
  }

 private:
  ir::Type lane_type(ValueId value) const {
    return function_[function_[value].op == Op::Store ? function_[value].args[2] : value].type;
  }
  bool is_inside(ValueId value) const { return !analyses_.evolution.is_invariant(value, loop_); }
  static bool replaces_scalars(const Pack& pack) {
    return pack.kind != Kind::BuildVector && pack.kind != Kind::Permuted;
  }
  bool is_packed(ValueId value) const {
    return std::ranges::any_of(packs,
                               [&](const Pack& pack) { return replaces_scalars(pack) && pack.lanes.contains(value); });
  }

  std::optional<std::int64_t> offset_between(ValueId a, ValueId b) const {
    if (!opt::is_plain_access(function_[a]) || !opt::is_plain_access(function_[b])) return std::nullopt;
    return analysis::offset_between(function_, Element(function_[a]), Element(function_[b]));
  }

  /// The stores to the elements from that of `first` upwards.
  Values neighbours_from(ValueId first) const {
    Values run{first};
    const auto is_next = [&](ValueId value) {
      return resemble(first, value) && !is_packed(value) && offset_between(first, value) == std::ssize(run);
    };
    while (true) {
      const auto next = std::ranges::find_if(values_, is_next);
      if (next == values_.end()) return run;
      run.push_back(*next);
    }
  }

  void try_seed(Values lanes) {
    if (lanes.empty() || lane_type(lanes[0]).is_bool()) return;
    const std::size_t most = target_.vector_bytes / lane_type(lanes[0]).bytes();
    lanes.resize(std::bit_floor(std::min(lanes.size(), most)));
    if (lanes.size() < 2) return;
    const std::size_t before = packs.size();
    const float old_saving = saving();
    const int root = build(lanes);
    if (packs[root].kind == Kind::BuildVector || saving() <= old_saving) packs.resize(before, Pack{});
  }

  /// Where an access is done, given the packs so far.
  ValueId done_at(ValueId access) const {
    for (const Pack& pack : packs) {
      if (replaces_scalars(pack) && pack.lanes.contains(access)) return place_of(pack);
    }
    return access;
  }

  /// Whether accesses can all be done at `place`. What they must not pass may have moved too, the other way, and a
  /// packed load may be done in its old place as well.
  bool may_move_together(const Values& lanes, ValueId place) const {
    const auto [earliest, latest] = std::ranges::minmax(lanes);
    const bool is_load = function_[place].op == Op::Load;
    for (ValueId other : function_.insts_of(function_[place].block)) {
      const ir::Inst& inst = function_[other];
      if (inst.op == Op::Call && earliest < other && other < latest) return false;
      if (inst.array == ir::ArrayId::none || lanes.contains(other) || (is_load && inst.op == Op::Load)) continue;
      const ValueId moved = done_at(other);
      const auto passes = [&](ValueId lane) {
        const bool keeps_order = (lane < other) == (place < other) && (lane < other) == (place < moved);
        return !keeps_order && may_alias(function_, Element(function_[lane]), Element(inst));
      };
      if (std::ranges::any_of(lanes, passes)) return false;
    }
    return true;
  }

  Kind kind_of(const Values& lanes) const {
    const ir::Inst& inst = function_[lanes[0]];
    const auto fits = [&](ValueId value) {
      return function_[value].type.bytes() * std::ssize(lanes) <= target_.vector_bytes;
    };
    const auto is_new = [&](ValueId value) {
      const bool is_alike =
          ir::has(inst.op, ir::kLanewise) ? function_[value].block == inst.block : resemble(lanes[0], value);
      return is_alike && is_inside(value) && !is_packed(value) && std::ranges::count(lanes, value) == 1;
    };
    if (!std::ranges::all_of(lanes, is_new) || !fits(lanes[0])) return Kind::BuildVector;
    if (inst.op == Op::Phi) return inst.type.is_bool() ? Kind::BuildVector : Kind::Phi;
    if (inst.op == Op::Load || inst.op == Op::Store) {
      for (std::size_t k = 0; k < lanes.size(); ++k) {
        if (offset_between(lanes[0], lanes[k]) != k) return Kind::BuildVector;
      }
      const Kind kind = inst.op == Op::Load ? Kind::Load : Kind::Store;
      return may_move_together(lanes, place_of({kind, lanes})) ? kind : Kind::BuildVector;
    }
    const bool is_operation = ir::has(inst.op, ir::kLanewise) && fits(inst.args[0]);
    return is_operation ? operation_kind(lanes) : Kind::BuildVector;
  }

  Values in_order_of_address(Values lanes) const {
    const ValueId origin = lanes[0];
    if (function_[origin].op == Op::Load)
      std::ranges::sort(lanes, {}, [&](ValueId lane) { return offset_between(origin, lane).value_or(0); });
    return lanes;
  }

  Pack describe(const Values& lanes, int depth) override {
    // Loads of neighbouring elements in another order are one load and a permutation.
    if (const Values sorted = in_order_of_address(lanes); sorted != lanes && kind_of(sorted) == Kind::Load) {
      build(sorted, depth);
    }
    for (int k = 0; k < std::ssize(packs); ++k) {
      const auto is_there = [&](ValueId value) { return packs[k].lanes.contains(value); };
      // These two kinds have all their lanes before any is used.
      const bool is_early = packs[k].kind == Kind::Phi || packs[k].kind == Kind::Load;
      if (is_early && std::ranges::all_of(lanes, is_there)) return {Kind::Permuted, lanes, {k}};
    }
    return {kind_of(lanes), lanes};
  }

  /// In instructions. A scalar that something unpacked reads is computed as well.
  float saving() const {
    if (packs.empty()) return 0;
    Values kept;
    const auto keep = [&](ValueId value) {
      if (is_inside(value) && !kept.contains(value) && is_packed(value)) kept.push_back(value);
    };
    for (ValueId value : values_) {
      if (!is_packed(value)) std::ranges::for_each(function_.args(value), keep);
    }
    float saved = 0;
    for (const Pack& pack : packs) {
      const auto varying =
          static_cast<float>(std::ranges::count_if(pack.lanes, [&](ValueId value) { return is_inside(value); }));
      const bool is_splat = std::ranges::count(pack.lanes, pack.lanes[0]) == std::ssize(pack.lanes);
      if (pack.kind == Kind::BuildVector) {
        if (function_[pack.lanes[0]].type.is_bool() && !is_splat) return -1;
        saved -= is_splat ? std::min(varying, 1.0F) : 1.5F * varying;
        std::ranges::for_each(pack.lanes, keep);
      }
      if (pack.kind == Kind::Permuted) saved -= 1;
      if (pack.kind == Kind::Alternating && !alternation_of(function_, pack).is_signed_sum()) saved -= 2;
      if (replaces_scalars(pack) && pack.kind != Kind::Phi) saved += varying - 1;
    }
    for (std::size_t k = 0; k < kept.size(); ++k) {
      const ValueId value = kept[k];
      saved -= function_[value].op == Op::Phi ? 2 : 1;
      if (function_[value].op != Op::Phi) std::ranges::for_each(function_.args(value), keep);
    }
    return saved;
  }

  const analysis::Analyses& analyses_;
  LoopId loop_;
  const Target& target_;
  Values values_;
};

}  // namespace

std::vector<Pack> find_packs(const analysis::Analyses& analyses, LoopId loop, const Target& target) {
  return PackFinder(analyses, loop, target).run();
}

}  // namespace lanewise::vplan
