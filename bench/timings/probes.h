#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "jit/x86/timings.h"
#include "stopwatch.h"

namespace lanewise::bench {

/// Gives a figure once the stopwatch has run. It is empty for one that cannot be measured here.
using Figure = std::function<double()>;

struct RowProbe {
  std::string_view name;
  jit::Timing jit::Timings::*row;
  Figure throughput;
  Figure throughput_512;
  Figure latency;
};

struct PipelineProbe {
  std::string_view name;
  float vplan::Pipeline::*field;
  Figure figure;
};

/// These add their loops to `stopwatch`, and give the probes in the table's order.
std::vector<RowProbe> probe_rows(Stopwatch& stopwatch, bool has_avx512);
std::vector<PipelineProbe> probe_pipeline(Stopwatch& stopwatch);

}  // namespace lanewise::bench
