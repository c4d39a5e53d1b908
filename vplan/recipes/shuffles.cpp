#include "vplan/recipes/shuffles.h"

#include <bit>
#include <numeric>

namespace lanewise::vplan {

using ir::Op;
using ir::ValueId;
using ir::Values;

ValueId shift_in(Emitter& out, ValueId previous, ValueId current, int distance) {
  const int lanes = out.type_of(current).lanes;
  ShuffleMask pattern(lanes, 0);
  std::iota(pattern.begin(), pattern.end(), lanes - distance);
  if (out.builder.function().constant(previous) == 0) std::fill_n(pattern.begin(), distance, ir::kZeroLane);
  return out.shuffle(previous, current, pattern);
}

ValueId broadcast_last(Emitter& out, ValueId vector) {
  const int lanes = out.type_of(vector).lanes;
  return out.shuffle(vector, vector, ShuffleMask(lanes, static_cast<std::uint8_t>(lanes - 1)));
}

ValueId window(Emitter& out, ValueId low, ValueId high, ValueId start) {
  const ir::Type type = out.type_of(low);
  const ir::Type index = ir::integer_type(type.bits());
  const ValueId indices = out.binary(Op::Add, out.ramp(type.with_element(index), 0, 1),
                                     out.broadcast(out.resize(index, start, false), type.lanes));
  return out.op(Op::Lookup, type, {indices, low, high});
}

/// A shuffle has two sources, so the result so far is one, and each further source is merged into it.
ValueId permute(Emitter& out, std::span<const ValueId> sources, std::span<const int> from) {
  const int lanes = out.type_of(sources[0]).lanes;
  ValueId result = ValueId::none;
  ShuffleMask pattern(from.size(), ir::kAnyLane);
  bool is_shuffled = false;
  for (int source = 0; source < std::ssize(sources); ++source) {
    bool is_used = false;
    for (std::size_t lane = 0; lane < from.size(); ++lane) {
      if (from[lane] < 0 || from[lane] / lanes != source) continue;
      pattern[lane] = static_cast<std::uint8_t>(from[lane] % lanes + (result == ValueId::none ? 0 : lanes));
      is_used = true;
    }
    if (!is_used) continue;
    is_shuffled = result != ValueId::none;
    result = is_shuffled ? out.shuffle(result, sources[source], pattern) : sources[source];
    for (std::size_t lane = 0; is_shuffled && lane < from.size(); ++lane) {
      if (pattern[lane] != ir::kAnyLane) pattern[lane] = static_cast<std::uint8_t>(lane);
    }
  }
  return is_shuffled ? result : out.shuffle(result, result, pattern);
}

ValueId join_all(Emitter& out, Values vectors) {
  for (; vectors.size() > 1; vectors.resize(vectors.size() / 2)) {
    for (std::size_t k = 0; k < vectors.size() / 2; ++k) vectors[k] = out.join(vectors[2 * k], vectors[2 * k + 1]);
  }
  return vectors[0];
}

namespace {

/// One round of a perfect shuffle of the lanes in each block, or of its inverse.
Values riffle(Emitter& out, const Values& vectors, int block_lanes, bool is_inverse) {
  const int lanes = out.type_of(vectors[0]).lanes;
  const std::size_t half = vectors.size() / 2;
  Values result(vectors.size(), ValueId::none);
  for (int side = 0; side < 2; ++side) {
    ShuffleMask pattern;
    for (int lane = 0; lane < lanes; ++lane) {
      const int place = lane % block_lanes;
      // Among the lanes of this block of both operands.
      const int from = is_inverse ? 2 * place + side : place % 2 * block_lanes + side * block_lanes / 2 + place / 2;
      pattern.push_back(static_cast<std::uint8_t>(from / block_lanes * lanes + lane - place + from % block_lanes));
    }
    for (std::size_t k = 0; k < half; ++k) {
      if (is_inverse) {
        result[side * half + k] = out.shuffle(vectors[2 * k], vectors[2 * k + 1], pattern);
      } else {
        result[2 * k + side] = out.shuffle(vectors[k], vectors[half + k], pattern);
      }
    }
  }
  return result;
}

}  // namespace

Values transpose_in_blocks(Emitter& out, Values vectors, int block_lanes, bool to_fields) {
  for (std::size_t done = 1; done < vectors.size(); done *= 2) vectors = riffle(out, vectors, block_lanes, to_fields);
  return vectors;
}

Values transpose(Emitter& out, const Values& vectors, bool to_fields) {
  return transpose_in_blocks(out, vectors, out.type_of(vectors[0]).lanes, to_fields);
}

int shuffles_to_transpose(int vectors) { return vectors * std::countr_zero(static_cast<unsigned>(vectors)); }

}  // namespace lanewise::vplan
