// Only Zen 3's table is from `bench_timings`. In the others, `shuffle` is taken to cost as `shift` does and `blend` as
// two of `alu`, and the penalties in `pipeline` are estimates.

#include "jit/x86/timings.h"

namespace lanewise::jit {
namespace {

/// From the published figures for Ice Lake and Sapphire Rapids servers.
constexpr Timings kIntel = {
    .gp_alu = {.throughput = 0.25, .latency = 1},
    .gp_multiply = {.throughput = 1, .latency = 3},
    .gp_divide = {.throughput = 10, .latency = 15},
    .gp_load = {.throughput = 0.5, .latency = 5},
    .gp_store = {.throughput = 0.5, .latency = 1},
    .alu = {.throughput = 0.35, .throughput_512 = 0.5, .latency = 1},
    .shift = {.throughput = 0.5, .throughput_512 = 1, .latency = 1},
    .blend = {.throughput = 0.7, .latency = 2},
    .multiply = {.throughput = 0.5, .throughput_512 = 1, .latency = 5},
    .multiply_32 = {.throughput = 1, .throughput_512 = 2, .latency = 10},
    .multiply_64 = {.throughput = 1.5, .throughput_512 = 3, .latency = 15},
    .float_add = {.throughput = 0.5, .throughput_512 = 0.5, .latency = 4},
    .float_multiply = {.throughput = 0.5, .throughput_512 = 0.5, .latency = 4},
    .float_min = {.throughput = 0.5, .throughput_512 = 0.5, .latency = 4},
    .divide_32 = {.throughput = 5, .throughput_512 = 11, .latency = 13},
    .divide_64 = {.throughput = 8, .throughput_512 = 16, .latency = 17},
    .sqrt_32 = {.throughput = 6, .throughput_512 = 12, .latency = 15},
    .sqrt_64 = {.throughput = 9, .throughput_512 = 18, .latency = 22},
    .convert = {.throughput = 0.5, .throughput_512 = 1, .latency = 5},
    .compare_to_mask = {.throughput = 1, .throughput_512 = 1, .latency = 3},
    .mask_logic = {.throughput = 1, .latency = 1},
    .shuffle = {.throughput = 0.5, .throughput_512 = 1, .latency = 1},
    .permute = {.throughput = 1, .throughput_512 = 1, .latency = 3},
    .to_gp = {.throughput = 1, .latency = 4},
    .from_gp = {.throughput = 1, .latency = 4},
    .load = {.throughput = 0.5, .throughput_512 = 0.5, .latency = 7},
    .store = {.throughput = 0.5, .throughput_512 = 1, .latency = 1},
    .mask_move_store = {.throughput = 1, .latency = 8},
    .compress = {.throughput = 2, .throughput_512 = 2, .latency = 4},
    .gather_lane = {.throughput = 0.65, .throughput_512 = 0.6, .latency = 22},
    .scatter_lane = {.throughput = 1, .throughput_512 = 0.8, .latency = 12},
    .pipeline = {.issue_width = 5, .misprediction = 16, .forwarding = 10, .failed_forwarding = 20},
};

/// The microcode against Downfall slows gathers, and nothing else here. Eight times the usual cost is an estimate.
constexpr Timings kIntelDownfall = [] {
  Timings timings = kIntel;
  timings.gather_lane = {.throughput = 5.2, .throughput_512 = 4.8, .latency = 60};
  return timings;
}();

/// Measured on an EPYC of family 25, model 1. It has no AVX-512, so the figures for that are Zen 4's.
constexpr Timings kZen3 = {
    .gp_alu = {.throughput = 0.25, .latency = 1},
    .gp_multiply = {.throughput = 1, .latency = 3},
    .gp_divide = {.throughput = 7, .latency = 11},
    .gp_load = {.throughput = 0.4, .latency = 5},
    .gp_store = {.throughput = 0.5, .latency = 1},
    .alu = {.throughput = 0.25, .throughput_512 = 0.5, .latency = 1},
    .shift = {.throughput = 0.5, .throughput_512 = 1, .latency = 1},
    .blend = {.throughput = 0.5, .latency = 1},
    .multiply = {.throughput = 0.5, .throughput_512 = 1, .latency = 3},
    .multiply_32 = {.throughput = 0.5, .throughput_512 = 1, .latency = 3},
    .multiply_64 = {.throughput = 0.5, .throughput_512 = 1, .latency = 3},
    .float_add = {.throughput = 0.5, .throughput_512 = 1, .latency = 3},
    .float_multiply = {.throughput = 0.5, .throughput_512 = 1, .latency = 4},
    .float_min = {.throughput = 0.5, .throughput_512 = 1, .latency = 1},
    .divide_32 = {.throughput = 3, .throughput_512 = 6, .latency = 11},
    .divide_64 = {.throughput = 4.5, .throughput_512 = 10, .latency = 13},
    .sqrt_32 = {.throughput = 5, .throughput_512 = 9, .latency = 14},
    .sqrt_64 = {.throughput = 8.5, .throughput_512 = 17, .latency = 20},
    .convert = {.throughput = 0.5, .throughput_512 = 1, .latency = 3},
    .compare_to_mask = {.throughput = 0.5, .throughput_512 = 1, .latency = 4},
    .mask_logic = {.throughput = 0.5, .latency = 1},
    .shuffle = {.throughput = 0.5, .throughput_512 = 1, .latency = 1},
    .permute = {.throughput = 1.1, .throughput_512 = 1, .latency = 5.5},
    .to_gp = {.throughput = 1, .latency = 3},
    .from_gp = {.throughput = 1, .latency = 3},
    .load = {.throughput = 0.5, .throughput_512 = 1, .latency = 7},
    .store = {.throughput = 1, .throughput_512 = 2, .latency = 1},
    .mask_move_store = {.throughput = 12, .latency = 12},
    .compress = {.throughput = 1, .throughput_512 = 2, .latency = 5},
    .gather_lane = {.throughput = 1.2, .throughput_512 = 1.4, .latency = 25},
    .scatter_lane = {.throughput = 1.6, .throughput_512 = 1.6, .latency = 30},
    .pipeline = {.issue_width = 6, .misprediction = 18, .forwarding = 10, .failed_forwarding = 20},
};

/// Zen 3's, but for the differences that are published: in AMD's optimization guide for family 17h, Agner Fog's
/// instruction tables, and the models of GCC and LLVM.
constexpr Timings kZen2 = [] {
  Timings timings = kZen3;
  timings.gp_divide = {.throughput = 25, .latency = 25};
  timings.gp_load.throughput = 0.5;
  timings.gp_store.throughput = 1;
  timings.alu.throughput = 0.35;
  timings.multiply.throughput = 1;
  timings.multiply_32 = {.throughput = 1, .throughput_512 = 1, .latency = 4};
  timings.float_multiply.latency = 5;
  timings.convert.throughput = 1;
  timings.gather_lane.throughput = 2.5;
  timings.pipeline.issue_width = 5;
  return timings;
}();

/// Approximate. Those of loads, stores, gathers and scatters were measured.
constexpr Timings kZen4 = {
    .gp_alu = {.throughput = 0.25, .latency = 1},
    .gp_multiply = {.throughput = 1, .latency = 3},
    .gp_divide = {.throughput = 7, .latency = 14},
    .gp_load = {.throughput = 0.35, .latency = 4},
    .gp_store = {.throughput = 0.5, .latency = 1},
    .alu = {.throughput = 0.25, .throughput_512 = 0.5, .latency = 1},
    .shift = {.throughput = 0.5, .throughput_512 = 1, .latency = 1},
    .blend = {.throughput = 0.5, .latency = 2},
    .multiply = {.throughput = 0.5, .throughput_512 = 1, .latency = 3},
    .multiply_32 = {.throughput = 0.5, .throughput_512 = 1, .latency = 3},
    .multiply_64 = {.throughput = 0.5, .throughput_512 = 1, .latency = 3},
    .float_add = {.throughput = 0.5, .throughput_512 = 1, .latency = 3},
    .float_multiply = {.throughput = 0.5, .throughput_512 = 1, .latency = 4},
    .float_min = {.throughput = 0.5, .throughput_512 = 1, .latency = 2},
    .divide_32 = {.throughput = 3, .throughput_512 = 6, .latency = 11},
    .divide_64 = {.throughput = 5, .throughput_512 = 10, .latency = 13},
    .sqrt_32 = {.throughput = 5, .throughput_512 = 9, .latency = 15},
    .sqrt_64 = {.throughput = 8.5, .throughput_512 = 17, .latency = 21},
    .convert = {.throughput = 0.5, .throughput_512 = 1, .latency = 4},
    .compare_to_mask = {.throughput = 0.5, .throughput_512 = 1, .latency = 4},
    .mask_logic = {.throughput = 0.5, .latency = 1},
    .shuffle = {.throughput = 0.5, .throughput_512 = 1, .latency = 1},
    .permute = {.throughput = 0.75, .throughput_512 = 1, .latency = 4},
    .to_gp = {.throughput = 1, .latency = 5},
    .from_gp = {.throughput = 1, .latency = 5},
    .load = {.throughput = 0.5, .throughput_512 = 1, .latency = 8},
    .store = {.throughput = 1, .throughput_512 = 2, .latency = 1},
    .mask_move_store = {.throughput = 12, .latency = 12},
    .compress = {.throughput = 1, .throughput_512 = 2, .latency = 5},
    .gather_lane = {.throughput = 1.4, .throughput_512 = 1.4, .latency = 30},
    .scatter_lane = {.throughput = 1.6, .throughput_512 = 1.6, .latency = 30},
    .pipeline = {.issue_width = 6, .misprediction = 16, .forwarding = 10, .failed_forwarding = 20},
};

/// Estimates: Zen 4's, adjusted for units that are 512 bits wide.
constexpr Timings kZen5 = {
    .gp_alu = {.throughput = 0.2, .latency = 1},
    .gp_multiply = {.throughput = 0.35, .latency = 3},
    .gp_divide = {.throughput = 7, .latency = 14},
    .gp_load = {.throughput = 0.25, .latency = 4},
    .gp_store = {.throughput = 0.5, .latency = 1},
    .alu = {.throughput = 0.25, .throughput_512 = 0.25, .latency = 2},
    .shift = {.throughput = 0.5, .throughput_512 = 0.5, .latency = 2},
    .blend = {.throughput = 0.5, .latency = 4},
    .multiply = {.throughput = 0.5, .throughput_512 = 0.5, .latency = 3},
    .multiply_32 = {.throughput = 0.5, .throughput_512 = 0.5, .latency = 3},
    .multiply_64 = {.throughput = 0.5, .throughput_512 = 0.5, .latency = 3},
    .float_add = {.throughput = 0.5, .throughput_512 = 0.5, .latency = 2},
    .float_multiply = {.throughput = 0.5, .throughput_512 = 0.5, .latency = 4},
    .float_min = {.throughput = 0.5, .throughput_512 = 0.5, .latency = 2},
    .divide_32 = {.throughput = 3, .throughput_512 = 3, .latency = 10},
    .divide_64 = {.throughput = 5, .throughput_512 = 5, .latency = 13},
    .sqrt_32 = {.throughput = 4.5, .throughput_512 = 4.5, .latency = 15},
    .sqrt_64 = {.throughput = 9, .throughput_512 = 9, .latency = 21},
    .convert = {.throughput = 0.5, .throughput_512 = 0.5, .latency = 4},
    .compare_to_mask = {.throughput = 0.5, .throughput_512 = 0.5, .latency = 4},
    .mask_logic = {.throughput = 0.25, .latency = 2},
    .shuffle = {.throughput = 0.5, .throughput_512 = 0.5, .latency = 2},
    .permute = {.throughput = 0.5, .throughput_512 = 0.5, .latency = 5},
    .to_gp = {.throughput = 1, .latency = 6},
    .from_gp = {.throughput = 1, .latency = 6},
    .load = {.throughput = 0.5, .throughput_512 = 0.5, .latency = 8},
    .store = {.throughput = 0.5, .throughput_512 = 1, .latency = 1},
    .mask_move_store = {.throughput = 12, .latency = 12},
    .compress = {.throughput = 1, .throughput_512 = 1, .latency = 5},
    .gather_lane = {.throughput = 1.4, .throughput_512 = 1.4, .latency = 30},
    .scatter_lane = {.throughput = 1.6, .throughput_512 = 1.6, .latency = 30},
    .pipeline = {.issue_width = 8, .misprediction = 16, .forwarding = 10, .failed_forwarding = 20},
};

}  // namespace

const Timings& timings_of(Family family) {
  switch (family) {
    case Family::IntelDownfall: return kIntelDownfall;
    case Family::Zen2: return kZen2;
    case Family::Zen3: return kZen3;
    case Family::Zen4: return kZen4;
    case Family::Zen5: return kZen5;
    default: return kIntel;
  }
}

}  // namespace lanewise::jit
