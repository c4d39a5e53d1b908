#pragma once

#include "jit/x86/cpu.h"
#include "vplan/target.h"

namespace lanewise::jit {

/// Of one instruction, in cycles, with its data in the first cache.
struct Timing {
  float throughput = 0;      // Reciprocal, on registers of up to 256 bits.
  float throughput_512 = 0;  // Or 0, where the width does not matter.
  float latency = 0;
};

/// The figures of one family of CPUs, with a row for each class of instructions that cost alike.
/// `bench_timings` measures them, and prints them in the form that timings.cpp has.
struct Timings {
  Timing gp_alu;  // On general registers.
  Timing gp_multiply;
  Timing gp_divide;
  Timing gp_load;
  Timing gp_store;
  Timing alu;  // On integer lanes, and logic on any.
  Timing shift;
  Timing blend;     // By a mask in a vector register.
  Timing multiply;  // Of 16-bit lanes, or of the low halves of 64-bit ones.
  Timing multiply_32;
  Timing multiply_64;
  Timing float_add;
  Timing float_multiply;
  Timing float_min;  // And comparisons into a vector register.
  Timing divide_32;
  Timing divide_64;
  Timing sqrt_32;
  Timing sqrt_64;
  Timing convert;  // And rounding.
  Timing compare_to_mask;
  Timing mask_logic;
  Timing shuffle;  // Within blocks of 16 bytes.
  Timing permute;  // Across them.
  Timing to_gp;
  Timing from_gp;
  Timing load;
  Timing store;
  Timing mask_move_store;  // AVX2's masked store.
  Timing compress;
  Timing gather_lane;  // The throughput is for each lane, and the latency for all. With the mask's set-up.
  Timing scatter_lane;
  vplan::Pipeline pipeline;
};

const Timings& timings_of(Family family);

}  // namespace lanewise::jit
