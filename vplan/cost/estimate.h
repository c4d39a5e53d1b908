#pragma once

#include "vplan/cost/work.h"
#include "vplan/recipes/recipes.h"

namespace lanewise::vplan {

/// The cost of a body's recipes at one number of lanes.
class Estimate {
 public:
  /// With `uses_reciprocals`, each division that `has_steady_divisor` is priced as multiplications.
  Estimate(const Recipes& recipes, const SourceLoop& source, const Target& target, int lanes, bool uses_reciprocals);

  void assume_inner_trips(float trips) {
    for (LoopCost& loop : loops_) loop.trips = trips;
  }

  /// Of one copy of the body.
  float instructions() const { return instructions_; }
  const Work& top_work() const { return loops_[Recipes::kLoop].work; }
  /// For one step.
  float cycles(int unroll, analysis::LoopId id = Recipes::kLoop) const;

 private:
  struct LoopCost {
    Work work;
    float step_cycles = 0.5F;  // Of counting and branching, which all copies share.
    float latency = 0;
    float trips = 1;
    bool is_divergent = false;
  };

  int lanes_at(int bits) const { return std::min(lanes_, target_.vector_bytes * 8 / bits); }
  int lanes_of(ValueId value) const { return lanes_at(recipes_.width[value] != 0 ? recipes_.width[value] : 32); }
  float pieces_at(int lanes) const { return static_cast<float>(lanes_) / static_cast<float>(lanes); }
  void add(Work& work, const Operation& operation, float count) const {
    work.add(operation.op, target_.cost(operation), count);
  }

  /// These add the work of a value, and give its latency.
  float price(ValueId value, float share, Work& work);
  float price_serial(ValueId value, float share, Work& work) const;
  float price_access(ValueId value, float share, Work& work) const;
  float price_by_reciprocal(ValueId division, float pieces, Work& work) const;
  void price(const Carried& carried, Work& work) const;
  void price(const RecordPack& pack);
  void measure(analysis::LoopId id);
  void count_registers();

  const Recipes& recipes_;
  const analysis::Analyses& analyses_;
  const ir::Function& function_;
  const SourceLoop& source_;
  const Target& target_;
  int lanes_;
  bool uses_reciprocals_;
  ir::Table<analysis::LoopId, LoopCost> loops_;
  ir::Table<ValueId, float> latencies_;
  float longest_path_ = 0;
  float serial_latency_ = 0;
  float instructions_ = 0;
  float registers_ = 1;
  float masks_ = 0;
  float invariants_ = 0;
};

}  // namespace lanewise::vplan
