// Measures the figures of jit/x86/timings.cpp on this CPU, and prints them in that file's form, beside those that it
// has.

#include <cmath>
#include <cstdio>
#include <string>

#include "probes.h"

namespace {

using namespace lanewise;
using bench::Figure;

/// To about the precision of a measurement.
std::string rounded(double cycles) {
  const double step = cycles < 2 ? 0.05 : cycles < 10 ? 0.5 : 1;
  char text[32];
  std::snprintf(text, sizeof text, "%g", std::round(cycles / step) * step);
  return text;
}

/// One initialiser of the table, with the table's own figures in a comment.
class Line {
 public:
  /// A figure that is not measured stays as the table has it.
  void add(std::string_view name, const Figure& measured, float in_table) {
    if (!measured && in_table == 0) return;
    const char* separator = fields_.empty() ? "" : ", ";
    fields_.append(separator).append(".").append(name).append(" = ").append(rounded(measured ? measured() : in_table));
    table_.append(separator).append(rounded(in_table)).append(measured ? "" : "*");
  }

  void print(std::string_view name) const {
    const std::string initialiser = "." + std::string(name) + " = {" + fields_ + "},";
    std::printf("    %-80s  // %s\n", initialiser.c_str(), table_.c_str());
  }

 private:
  std::string fields_;
  std::string table_;
};

void measure(const jit::Cpu& cpu) {
  bench::Stopwatch stopwatch;
  const std::vector<bench::RowProbe> rows = bench::probe_rows(stopwatch, cpu.level >= 4);
  const std::vector<bench::PipelineProbe> pipeline = bench::probe_pipeline(stopwatch);
  stopwatch.run();

  const jit::Timings& table = jit::timings_of(cpu.family);
  std::printf("// In cycles. The comments give the table for %s, with a * where its figure is kept, not measured.\n",
              std::string(jit::name_of(cpu.family)).c_str());
  for (const bench::RowProbe& probe : rows) {
    const jit::Timing& known = table.*probe.row;
    Line line;
    line.add("throughput", probe.throughput, known.throughput);
    line.add("throughput_512", probe.throughput_512, known.throughput_512);
    line.add("latency", probe.latency, known.latency);
    line.print(probe.name);
  }
  Line line;
  for (const bench::PipelineProbe& probe : pipeline) line.add(probe.name, probe.figure, table.pipeline.*probe.field);
  line.print("pipeline");
}

}  // namespace

int main() {
  if (jit::host_cpu().level < 3) {
    std::puts("skipped: this CPU cannot run avx2");
    return 0;
  }
  try {
    measure(jit::host_cpu());
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}
