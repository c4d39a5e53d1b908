#include "vplan/cost/tile_model.h"

namespace lanewise::vplan {

using opt::nests::RegisterTile;

TileModel::TileModel(const Target& target, int force_tiles) : target_(target) {
  l1_bytes = target.l1_bytes;
  l2_bytes = target.l2_bytes;
  forced_size = force_tiles;
}

TileModel::Price TileModel::price(std::span<const opt::nests::Step::Operation> operations, int lanes) const {
  Price sum;
  for (const opt::nests::Step::Operation& each : operations) {
    const bool is_access = each.op == ir::Op::Load || each.op == ir::Op::Store;
    const ir::Type type = each.type.with_lanes(lanes);
    const Operation operation = is_access ? Operation{each.op, type} : operation_of(each.op, type, each.operand);
    const Cost cost = target_.supports(operation) ? target_.cost(operation) : Cost{1, 1};
    sum.work.add(each.op, cost, 1);
    if (each.is_carried) sum.carried += cost.latency;
  }
  return sum;
}

RegisterTile TileModel::best_tile(const opt::nests::Step& step, int most_vectors) const {
  // A larger tile takes more code, and wastes more at the edges.
  constexpr float kClearlyQuicker = 0.975F;
  constexpr float kLoopInstructions = 2;
  constexpr float kCyclesFromL2 = 1;  // For each cycle that a load would take from L1.
  const int lanes = std::min(target_.vector_bytes / step.widest, 32);
  const Price of_cell = price(step.of_cell, lanes);
  const Price of_vector = price(step.of_vector, lanes);
  const Price of_copy = price(step.of_copy, lanes);
  const auto registers = [&](int bytes) { return (bytes + step.widest - 1) / step.widest; };

  RegisterTile best{.lanes = lanes};
  std::optional<float> least;
  // At one price, two vectors are better than one: they share each row's operands, and the tile's set-up.
  for (const int vectors : {2, 4, 1}) {
    if (vectors > most_vectors) continue;
    for (int copies = 1; copies <= step.most_copies; copies += most_vectors > 1 ? 1 : copies) {
      const int needed = copies * (vectors * registers(step.cell_bytes) + registers(step.copy_bytes)) +
                         vectors * registers(step.vector_bytes) + registers(step.fixed_bytes);
      if (needed > target_.vector_registers) break;
      const auto cells = static_cast<float>(copies * vectors);
      Work work{.instructions = kLoopInstructions};
      work.add(of_cell.work, cells);
      work.add(of_vector.work, static_cast<float>(vectors));
      work.add(of_copy.work, static_cast<float>(copies));
      work.stalls += kCyclesFromL2 * of_vector.work.reads * static_cast<float>(vectors);
      const float cycles = std::max(work.cycles(target_), of_cell.carried) / cells;
      if (least && cycles > kClearlyQuicker * *least) continue;
      least = cycles;
      best = {copies, lanes, vectors};
    }
  }
  return best;
}

}  // namespace lanewise::vplan
