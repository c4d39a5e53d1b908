#include <algorithm>
#include <chrono>
#include <cmath>

#include "cli/commands/arguments.h"
#include "cli/commands/call.h"
#include "cli/commands/generics.h"
#include "cli/commands/program.h"
#include "cli/report/json.h"
#include "cli/report/terminal.h"

namespace lanewise::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr double kSecondsPerTarget = 0.25;
constexpr double kSecondsForSlowKernels = 3;
constexpr std::int64_t kFewestRuns = 5;

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

struct Measurement {
  std::string target;
  double compile_seconds = 0;
  double seconds = INFINITY;  // Of the quickest run.
  std::int64_t runs = 0;
};

/// A call that can be repeated on the same data.
class Workload {
 public:
  explicit Workload(const Arguments& arguments) : call_(arguments.kernel, arguments.arrays), types_(arguments.types) {
    for (std::size_t index = 0; index < call_.arguments().size(); ++index) {
      const Array& array = call_.arguments()[index];
      const std::int32_t mode = arguments.kernel.parameters()[index].mode;
      if (array.rank() == 0) continue;
      elements_ = std::max(elements_, array.count());
      bytes_ += array.elements.size() * (mode == LW_MODE_MUT ? 2 : 1);
      if (mode != LW_MODE_IN) originals_.emplace_back(array.elements, Buffer::copy_of(array.elements.bytes()));
    }
  }

  double time(const Kernel& kernel) const {
    for (const auto& [array, original] : originals_) std::ranges::copy(original.bytes(), array.data());
    const Clock::time_point start = Clock::now();
    call_.run(kernel);
    return std::max(seconds_since(start), 1e-9);
  }

  const TypeChoices& types() const { return types_; }
  /// Of the largest array.
  double elements() const { return static_cast<double>(elements_); }
  /// Of all arrays, counting twice those that are read and written.
  double bytes() const { return static_cast<double>(bytes_); }

 private:
  Call call_;
  TypeChoices types_;
  std::vector<std::pair<Buffer, Buffer>> originals_;
  std::size_t elements_ = 0;
  std::size_t bytes_ = 0;
};

/// Three digits and an SI prefix: "12.3 us", "4.56 GB".
std::string with_unit(double value, const std::string& unit) {
  constexpr const char* kPrefixes[] = {"n", "u", "m", "", "k", "M", "G", "T"};
  constexpr int kPlain = 3;
  const int thousands = value > 0 ? std::clamp(static_cast<int>(std::floor(std::log10(value) / 3)), -kPlain, 4) : 0;
  const double scaled = value / std::pow(1000, thousands);
  const int decimals = (scaled < 100 ? 1 : 0) + (scaled < 10 ? 1 : 0);
  char digits[32];
  std::snprintf(digits, sizeof digits, "%.*f ", decimals, scaled);
  return digits + (kPrefixes[kPlain + thousands] + unit);
}

/// The baseline comes first.
std::vector<std::string> targets_for(const Invocation& invocation) {
  const auto asked = invocation.options.find("target");
  const bool wants_all = asked == invocation.options.end() || asked->second == "auto";
  std::vector<std::string> targets = {host_supports("scalar") ? "scalar" : "interp"};
  if (wants_all) {
    for (const char* target : {"avx2", "avx512"}) {
      if (host_supports(target)) targets.emplace_back(target);
    }
  } else if (asked->second != targets[0]) {
    targets.push_back(asked->second);
  }
  return targets;
}

Measurement measure(const Program& program, const Options& options, const Workload& workload) {
  const Clock::time_point start = Clock::now();
  const Module module = compile(program.source(), options);
  Kernel kernel = module.kernel(program.selected_kernel().signature().name);
  // An instance would wait for its first call, but specializing it compiles it now.
  if (!workload.types().empty()) kernel = instantiate(kernel, workload.types()).specialize({});
  Measurement result = {std::string(module.target()), seconds_since(start)};

  double next_progress = 0;
  double elapsed = 0;
  while (elapsed < (result.runs < kFewestRuns ? kSecondsForSlowKernels : kSecondsPerTarget)) {
    if (elapsed >= next_progress) {
      const std::string best = result.runs == 0 ? "" : ", best " + with_unit(result.seconds, "s");
      show_progress(result.target + ": run " + std::to_string(result.runs + 1) + best);
      next_progress = elapsed + 0.1;
    }
    result.seconds = std::min(result.seconds, workload.time(kernel));
    ++result.runs;
    elapsed = seconds_since(start);
  }
  show_progress("");
  return result;
}

std::string table_row(const std::vector<std::string>& cells) {
  std::string row = cells[0] + std::string(6 - cells[0].size(), ' ');
  for (const std::string& cell : std::span(cells).subspan(1)) row += align_right(cell, 13);
  return row;
}

void print_row(const Measurement& measured, const Measurement& baseline, const Workload& workload) {
  char speedup[32];
  std::snprintf(speedup, sizeof speedup, "%.1fx", baseline.seconds / measured.seconds);
  print(table_row({measured.target, with_unit(measured.compile_seconds, "s"), with_unit(measured.seconds, "s"),
                   with_unit(workload.elements() / measured.seconds, "/s"),
                   with_unit(workload.bytes() / measured.seconds, "B/s"), speedup}));
  print("\n");
  std::fflush(stdout);
}

void print_as_json(const std::vector<Measurement>& measurements, const Workload& workload) {
  JsonOutput json;
  json->Key("targets");
  json->StartArray();
  for (const Measurement& measured : measurements) {
    json->StartObject();
    json.member("target", measured.target.c_str());
    json.member("runs", measured.runs);
    json.member("compile_seconds", measured.compile_seconds);
    json.member("seconds", measured.seconds);
    json.member("elements_per_second", workload.elements() / measured.seconds);
    json.member("bytes_per_second", workload.bytes() / measured.seconds);
    json.member("speedup", measurements[0].seconds / measured.seconds);
    json->EndObject();
  }
  json->EndArray();
  add_types(json, workload.types());
  json.finish();
}

}  // namespace

void bench_command(const Invocation& invocation) {
  const Program program(invocation);
  Inputs inputs(invocation);
  const Kernel kernel = program.selected_kernel();
  const Workload workload(read_arguments(kernel, invocation, inputs, Unbound::take_default));
  std::vector<Measurement> measurements;
  for (const std::string& target : targets_for(invocation)) {
    measurements.push_back(measure(program, options_for(invocation, program.name()).target(target), workload));
    inputs.check_unchanged();
    if (invocation.json) continue;
    if (measurements.size() == 1) {
      if (!workload.types().empty()) print(describe_instance(kernel.name(), workload.types()) + "\n");
      print(paint(table_row({"target", "compile", "time", "elements", "bytes", "vs " + target}), Colour::bold) + "\n");
    }
    print_row(measurements.back(), measurements[0], workload);
  }
  if (invocation.json) print_as_json(measurements, workload);
}

}  // namespace lanewise::cli
