#pragma once

#include <vector>

#include "ir/ops.h"
#include "ir/type.h"

namespace lanewise::opt::nests {

/// One iteration of a loop whose lanes come from one counter, and which is to be unrolled along another.
struct Step {
  struct Operation {
    ir::Op op;
    ir::Type type;
    ir::Type operand;
    bool is_carried = false;  // It lies on the way from an accumulator to its next value.
  };

  std::vector<Operation> of_cell;    // For each copy and each vector.
  std::vector<Operation> of_vector;  // For each vector, whatever the number of copies.
  std::vector<Operation> of_copy;    // For each copy, whatever the number of vectors.
  /// What is in registers at the fullest point, in bytes for each lane, counted in the same three ways and once.
  int cell_bytes = 0;
  int vector_bytes = 0;
  int copy_bytes = 0;
  int fixed_bytes = 0;
  int widest = 1;  // Of the values in vectors, in bytes.
  int most_copies = 1;
};

struct RegisterTile {
  int copies = 1;
  int lanes = 1;  // In one vector.
  int vectors = 1;

  int width() const { return lanes * vectors; }
};

/// What tiling needs to know of the target, and asks of its cost model.
class Model {
 public:
  virtual ~Model() = default;

  /// The cheapest for each cell, among those that fit the registers and have at most so many vectors.
  virtual RegisterTile best_tile(const Step& step, int most_vectors) const = 0;

  std::int64_t l1_bytes = 0;
  std::int64_t l2_bytes = 0;
  int forced_size = 0;  // If not 0, nests are tiled whatever their sizes, by about so many iterations.
};

}  // namespace lanewise::opt::nests
