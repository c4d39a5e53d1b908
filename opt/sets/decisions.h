#pragma once

#include <functional>
#include <unordered_map>

#include "analysis/analyses.h"
#include "opt/sets/step_function.h"

/// Code that does nothing but compare one integer, its *key*, with constants, and choose by the outcomes.
namespace lanewise::opt {

/// For each value that is computed so, its key. Such a value is a comparison, logic on those, or a select of constants.
class Keys {
 public:
  explicit Keys(const ir::Function& function);

  /// None for any other value.
  ir::ValueId of(ir::ValueId value) const { return facts_.contains(value) ? facts_[value].key : ir::ValueId::none; }
  /// Whether it has that key, or is a constant.
  bool is_decided_by(ir::ValueId value, ir::ValueId key) const { return of(value) == key || function_.constant(value); }
  /// Whether a larger value with the same key reads it.
  bool is_part(ir::ValueId value) const { return facts_[value].is_part; }

 private:
  struct Facts {
    ir::ValueId key = ir::ValueId::none;
    bool is_part = false;
  };
  ir::ValueId key_of(const ir::Inst& inst) const;

  const ir::Function& function_;
  ir::Table<ir::ValueId, Facts> facts_;
};

/// Runs some values of one key on every number at which one of them may change.
class Sampler {
 public:
  Sampler(const ir::Function& function, ir::ValueId key, std::span<const ir::ValueId> values);

  /// 0 if there are too many.
  int comparisons() const { return comparisons_; }
  /// `outcome` may ask for the `value_of` any of those values.
  StepFunction sample(const std::function<std::int64_t()>& outcome);
  std::int64_t value_of(ir::ValueId value) const;

 private:
  struct Node {
    ir::ValueId value;
    std::array<int, 3> args = {};
    std::int64_t number = 0;
  };
  int add(ir::ValueId value, int depth);

  const ir::Function& function_;
  std::vector<Node> nodes_;  // The key, and then each after its operands.
  std::unordered_map<ir::ValueId, int> places_;
  std::vector<std::uint64_t> samples_;
  int comparisons_ = 0;
  bool is_too_large_ = false;
};

/// Blocks that branch on one key and do nothing else. They are entered at the first, and each comes after those that
/// lead to it. They end in one of two ways:
///
///     all in one block, whose phis then get values that the key decides, or the same one from each
///     in the two targets of the last, whose phis get the same values from each
struct Decision {
  ir::ValueId key;
  std::vector<ir::BlockId> blocks;
  ir::BlockId join = ir::BlockId::none;  // In the first case.
};

/// The largest that starts with the branch of `head`.
std::optional<Decision> find_decision(const analysis::Analyses& analyses, const Keys& keys, ir::BlockId head);

/// What the edge from `from` gives a phi.
ir::ValueId input_from(const ir::Function& function, ir::ValueId phi, ir::BlockId from);

}  // namespace lanewise::opt
