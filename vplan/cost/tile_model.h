#pragma once

#include "opt/nests/model.h"
#include "vplan/cost/sequences.h"

namespace lanewise::vplan {

/// Prices register tiles from the same table, and by the same rule for a step's work, as plans.
class TileModel : public opt::nests::Model {
 public:
  TileModel(const Target& target, int force_tiles);

  opt::nests::RegisterTile best_tile(const opt::nests::Step& step, int most_vectors) const override;

 private:
  struct Price {
    Work work;
    float carried = 0;
  };

  /// Of vectors of so many lanes.
  Price price(std::span<const opt::nests::Step::Operation> operations, int lanes) const;

  const Target& target_;
};

}  // namespace lanewise::vplan
