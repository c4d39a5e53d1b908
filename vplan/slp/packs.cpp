#include "vplan/slp/packs.h"

#include <bit>

#include "analysis/aliasing.h"
#include "vplan/slp/price.h"
#include "vplan/slp/seeds.h"

namespace lanewise::vplan {
namespace {

using analysis::Element;
using ir::Op;
using ir::ValueId;
using ir::Values;
using Kind = Pack::Kind;

constexpr std::size_t kLargestLoop = 1000;
constexpr std::size_t kMostAccesses = 200;
/// With no more seeds than this, each is also left out on trial.
constexpr std::size_t kFewSeeds = 4;
constexpr int kUnfinished = INT32_MAX;

Values filled(Values lanes) {
  lanes.resize(std::bit_ceil(lanes.size()), lanes.back());
  return lanes;
}

class PackFinder : public PackTree {
 public:
  PackFinder(const std::shared_ptr<const StraightCode>& code, const Target& target)
      : PackTree(code->function), code_(*code), target_(target) {
    packing_.code = code;
    packing_.owners.resize(code_.values.size(), -1);
  }

  /// Cuts the seeds into packs of at most so many lanes.
  Packing run(std::span<const Values> seeds, std::size_t most_lanes) {
    for (Values seed : seeds) {
      note_owners();
      seed.erase_if([&](ValueId value) { return is_packed(value); });
      for (std::size_t first = 0; first + 1 < seed.size(); first += most_lanes) {
        const Values lanes = filled(Values(std::span(seed).subspan(first, std::min(most_lanes, seed.size() - first))));
        note_owners();
        if (kind_of(lanes) != Kind::BuildVector) build(lanes);
      }
    }
    note_owners();
    for (int index = 0; index < std::ssize(packs); ++index) packing_.ready.push_back(ready_after(index));
    packing_.packs = std::move(packs);
    return std::move(packing_);
  }

 private:
  void note_owners() {
    for (; noted_ < std::ssize(packs); ++noted_) {
      const Pack& pack = packs[noted_];
      if (pack.kind == Kind::BuildVector || pack.kind == Kind::Permuted) continue;
      for (ValueId lane : pack.lanes) packing_.owners[code_.position_of(lane)] = noted_;
    }
  }

  int owner_of(ValueId value) const { return code_.contains(value) ? packing_.owners[code_.position_of(value)] : -1; }
  bool is_packed(ValueId value) const { return owner_of(value) >= 0; }

  int ready_after(int index) {
    ready_.resize(packs.size(), kUnfinished);
    if (ready_[index] != kUnfinished) return ready_[index];
    const Pack& pack = packs[index];
    int ready = -1;
    if (pack.kind == Kind::Load) {
      ready = code_.position_of(packing_.place_of(pack));
    } else if (pack.kind == Kind::Phi || pack.kind == Kind::BuildVector) {
      ready = code_.position_of(code_.last_of(pack.lanes));
    } else {
      const bool is_operation = pack.kind == Kind::Operation || pack.kind == Kind::Alternating;
      if (is_operation && pack.operands.size() < function_[pack.lanes[0]].arg_count) return kUnfinished;
      for (int operand : pack.operands) {
        ready = std::max(ready, ready_after(operand));
        if (ready == kUnfinished) return ready;
      }
    }
    return ready_[index] = ready;
  }

  /// Where an access is done, given the packs so far.
  ValueId done_at(ValueId access) const {
    return is_packed(access) ? packing_.place_of(packs[owner_of(access)]) : access;
  }

  /// Whether accesses can all be done at `place`. What they must not pass may have moved too, the other way, and a
  /// packed load may be done in its old place as well.
  bool may_move_together(const Values& lanes, ValueId place) const {
    const ValueId earliest = code_.first_of(lanes);
    const ValueId latest = code_.last_of(lanes);
    const bool is_load = function_[place].op == Op::Load;
    for (ValueId other : code_.accesses) {
      const ir::Inst& inst = function_[other];
      if (inst.op == Op::Call && code_.precedes(earliest, other) && code_.precedes(other, latest)) return false;
      if (inst.op == Op::Call || lanes.contains(other) || (is_load && inst.op == Op::Load)) continue;
      const ValueId moved = done_at(other);
      const auto passes = [&](ValueId lane) {
        const bool was_first = code_.precedes(lane, other);
        const bool keeps_order = was_first == code_.precedes(place, moved) &&
                                 (inst.op == Op::Store || was_first == code_.precedes(place, other));
        return !keeps_order && may_alias(function_, Element(function_[lane]), Element(inst));
      };
      if (std::ranges::any_of(lanes, passes)) return false;
    }
    return true;
  }

  /// Whether the lanes are distinct values of one stretch that no pack has, filled up by the last.
  bool are_free(const Values& lanes, int count) const {
    const auto is_free = [&](ValueId lane) {
      const std::ptrdiff_t copies = lane == lanes.back() ? std::ssize(lanes) - count + 1 : 1;
      return code_.in_one_stretch(lanes[0], lane) && !is_packed(lane) && std::ranges::count(lanes, lane) == copies;
    };
    return 2 * count > std::ssize(lanes) && std::ranges::all_of(lanes, is_free);
  }

  Kind kind_of(const Values& lanes) const {
    const ir::Inst& inst = function_[lanes[0]];
    const auto fits = [&](ValueId value) {
      return function_[value].type.bytes() * std::ssize(lanes) <= target_.vector_bytes;
    };
    const int count = distinct_lanes({Kind::BuildVector, lanes});
    if (!are_free(lanes, count) || !fits(inst.op == Op::Store ? inst.args[2] : lanes[0])) return Kind::BuildVector;
    if (ir::has(inst.op, ir::kLanewise)) return fits(inst.args[0]) ? operation_kind(lanes) : Kind::BuildVector;
    const auto is_alike = [&](ValueId lane) { return resemble(function_, lanes[0], lane); };
    if (!std::ranges::all_of(lanes, is_alike)) return Kind::BuildVector;
    if (inst.op == Op::Phi) {
      const auto is_beside = [&](ValueId phi) {
        return function_[phi].block == inst.block && function_[phi].args[1] != phi;
      };
      return !inst.type.is_bool() && std::ranges::all_of(lanes, is_beside) ? Kind::Phi : Kind::BuildVector;
    }
    if (inst.op != Op::Load && inst.op != Op::Store) return Kind::BuildVector;
    for (int k = 0; k < count; ++k) {
      if (code_.offset_between(lanes[0], lanes[k]) != k) return Kind::BuildVector;
    }
    const Kind kind = inst.op == Op::Load ? Kind::Load : Kind::Store;
    return may_move_together(lanes, packing_.place_of({kind, lanes})) ? kind : Kind::BuildVector;
  }

  Values in_order_of_address(const Values& lanes) const {
    Values sorted;
    for (ValueId lane : lanes) {
      if (!sorted.contains(lane)) sorted.push_back(lane);
    }
    std::ranges::sort(sorted, {}, [&](ValueId lane) { return code_.offset_between(lanes[0], lane).value_or(0); });
    return filled(sorted);
  }

  Pack describe(const Values& lanes, std::uint32_t /*places*/, int depth) override {
    note_owners();
    if (function_[lanes[0]].op == Op::Load) {
      // Memory broadcasts an element at no cost.
      if (is_splat(lanes)) return {Kind::BuildVector, lanes};
      // Loads of neighbouring elements in another order are one load and a permutation.
      const Values sorted = in_order_of_address(lanes);
      if (sorted != lanes && kind_of(sorted) == Kind::Load) build(sorted, 0, depth);
      note_owners();
    }
    const int owner = owner_of(lanes[0]);
    const auto is_owned = [&](ValueId lane) { return owner_of(lane) == owner; };
    if (owner >= 0 && !function_[lanes[0]].type.is_bool() && std::ranges::all_of(lanes, is_owned)) {
      const bool is_ready =
          packs[owner].kind == Kind::Phi || ready_after(owner) <= code_.position_of(code_.last_of(lanes));
      if (is_ready) return {Kind::Permuted, lanes, {owner}};
    }
    return {kind_of(lanes), lanes};
  }

  const StraightCode& code_;
  const Target& target_;
  Packing packing_;
  int noted_ = 0;           // The packs whose lanes are in `packing_.owners`.
  std::vector<int> ready_;  // For each pack, once its operands are all there.
};

/// Tries the seeds in several ways, and keeps the quickest.
class PackChooser {
 public:
  PackChooser(std::shared_ptr<const StraightCode> code, Prices& prices)
      : code_(std::move(code)), prices_(prices), folds_(find_folds(*code_)) {}

  Packing run(std::vector<Values> seeds) {
    std::vector<Values> with_terms = seeds;
    for (const Fold& fold : folds_) add_seeds(*code_, fold, with_terms);
    if (with_terms.empty()) return {};
    constexpr float kMargin = 0.99F;
    best_ = PackFinder(code_, prices_.target).run({}, 0);
    best_.cycles = kMargin * price_packing(best_, prices_);
    if (!seeds.empty()) try_seeds(seeds);
    if (with_terms.size() > seeds.size()) try_seeds(with_terms);
    return std::move(best_);
  }

 private:
  void try_seeds(std::vector<Values> seeds) {
    std::size_t lanes = std::bit_ceil(std::ranges::max(seeds, {}, &Values::size).size());
    lanes = std::min<std::size_t>(lanes, prices_.target.vector_bytes);
    std::size_t best_lanes = 0;
    for (std::size_t most = lanes; most > 1; most /= 2) {
      if (improves(seeds, most)) {
        best_lanes = most;
      } else if (best_lanes != 0) {
        break;
      }
    }
    for (std::size_t k = seeds.size() <= kFewSeeds ? seeds.size() : 0; k-- > 0 && seeds.size() > 1;) {
      std::vector<Values> fewer = seeds;
      fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(k));
      if (improves(fewer, best_lanes != 0 ? best_lanes : lanes)) seeds = std::move(fewer);
    }
  }

  bool improves(std::span<const Values> seeds, std::size_t most_lanes) {
    Packing packing = PackFinder(code_, prices_.target).run(seeds, most_lanes);
    if (packing.packs.empty()) return false;
    for (Fold fold : folds_) {
      if (packing.pack_of(fold.root) == nullptr) take_packs(packing.packs, fold);
      if (!fold.packs.empty()) packing.folds.push_back(std::move(fold));
    }
    packing.cycles = price_packing(packing, prices_);
    if (packing.cycles >= best_.cycles) return false;
    best_ = std::move(packing);
    return true;
  }

  std::shared_ptr<const StraightCode> code_;
  Prices& prices_;
  std::vector<Fold> folds_;
  Packing best_;
};

}  // namespace

const Pack* Packing::pack_of(ValueId value) const {
  const int owner = code->contains(value) ? owners[code->position_of(value)] : -1;
  return owner < 0 ? nullptr : &packs[owner];
}

const Fold* Packing::fold_at(ValueId value) const {
  const auto found = std::ranges::find(folds, value, &Fold::root);
  return found == folds.end() ? nullptr : &*found;
}

bool Packing::is_extracted(ValueId value) const {
  const Pack* pack = pack_of(value);
  if (pack == nullptr || (pack->kind != Kind::Operation && pack->kind != Kind::Alternating)) return false;
  return !code->function[value].type.is_bool() && ready[pack - packs.data()] < code->position_of(value);
}

ValueId Packing::place_of(const Pack& pack) const {
  const ValueId first = code->first_of(pack.lanes);
  const ValueId last = code->last_of(pack.lanes);
  return pack.kind == Kind::Load && code->function[first].block == code->function[last].block ? first : last;
}

Packing find_packs(const analysis::Analyses& analyses, analysis::LoopId loop, Prices& prices) {
  if (!may_have_seeds(analyses, loop)) return {};
  auto code = std::make_shared<const StraightCode>(analyses, loop);
  if (code->values.size() > kLargestLoop || code->accesses.size() > kMostAccesses) return {};
  std::vector<Values> seeds = find_seeds(*code);
  return PackChooser(std::move(code), prices).run(std::move(seeds));
}

}  // namespace lanewise::vplan
