#include "runtime/options.h"

#include <algorithm>
#include <bit>
#include <charconv>

#include "dsl/text.h"
#include "runtime/error.h"
#include "runtime/process/background_thread.h"
#include "runtime/process/cores.h"
#include "runtime/process/fork_barrier.h"

namespace lanewise::runtime {
namespace {

using dsl::quoted;

constexpr std::int64_t kMaxTimeoutMs = std::int64_t{1} << 40;  // In nanoseconds it still fits the clock.

/// Such as "a, b or c".
std::string listed(jit::Names names, std::string_view last_separator) {
  std::string text;
  for (std::size_t k = 0; k < names.size(); ++k) {
    text.append(k == 0 ? "" : k + 1 == names.size() ? last_separator : ", ").append(names[k]);
  }
  return text;
}

/// An option's text, read as one type or another.
struct Setting {
  std::string_view name;
  std::string_view value;

  [[noreturn]] void refuse(const std::string& expected) const {
    throw Error(LW_ERROR_USAGE, "the option " + quoted(name) + " takes " + expected + ", not " + quoted(value));
  }

  bool flag() const {
    if (value != "true" && value != "false") refuse("true or false");
    return value == "true";
  }

  template <class Integer>
  Integer up_to(Integer limit) const {
    Integer number = 0;
    const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), number);
    if (error != std::errc() || end != value.data() + value.size() || number < 0 || number > limit) {
      refuse("a whole number from 0 to " + std::to_string(limit));
    }
    return number;
  }

  int lanes() const {
    const int count = up_to(64);
    if (std::popcount(static_cast<unsigned>(count)) > 1) refuse("a power of two");
    return count;
  }

  std::chrono::milliseconds timeout() const {
    const std::int64_t limit = up_to(kMaxTimeoutMs);
    if (limit != 0 && is_thread_free()) {
      throw Error(LW_ERROR_USAGE, "the option " + quoted(name) +
                                      " needs a thread, and this library was built with LANEWISE_THREAD_FREE; "
                                      "stop calls with lw_cancel_request instead");
    }
    return std::chrono::milliseconds(limit);
  }

  TargetName target() const {
    const auto found = target_named(value);
    if (!found) refuse("auto, " + listed(jit::target_names(), ", ") + " or interp");
    return *found;
  }

  dsl::Severity severity() const {
    if (value != "error" && value != "warn") refuse("error or warn");
    return value == "error" ? dsl::Severity::Error : dsl::Severity::Warning;
  }

  Fusion fusion() const {
    if (value != "auto" && value != "always" && value != "never") refuse("auto, always or never");
    return value == "auto" ? Fusion::Auto : value == "always" ? Fusion::Always : Fusion::Never;
  }

  std::string_view family() const {
    if (value == "host") return {};
    const jit::Names names = jit::family_names();
    const auto found = std::ranges::find(names, value);
    if (found == names.end()) refuse("host, " + listed(names, " or "));
    return *found;
  }

  std::vector<std::string_view> features() const {
    const jit::Names names = jit::feature_names();
    std::vector<std::string_view> list;
    for (std::size_t start = 0; start < value.size();) {
      const std::size_t end = std::min(value.find_first_of(", ", start), value.size());
      if (end > start) {
        const auto feature = std::ranges::find(names, value.substr(start, end - start));
        if (feature == names.end()) refuse("a list of " + listed(names, " and "));
        list.push_back(*feature);
      }
      start = end + 1;
    }
    return list;
  }
};

struct Setter {
  std::string_view name;
  void (*set)(Options& options, const Setting& setting);
};

constexpr Setter kSetters[] = {
    {"target", [](Options& o, const Setting& s) { o.target = s.target(); }},
    {"threads", [](Options& o, const Setting& s) { o.threads = s.up_to(kMaxThreads); }},
    {"verify", [](Options& o, const Setting& s) { o.planning.verify = s.flag(); }},
    {"timeout-ms", [](Options& o, const Setting& s) { o.timeout = s.timeout(); }},
    {"cancellable", [](Options& o, const Setting& s) { o.cancellable = s.flag(); }},
    {"short-sizes", [](Options& o, const Setting& s) { o.short_sizes = s.flag(); }},
    {"fuse", [](Options& o, const Setting& s) { o.fusion = s.fusion(); }},
    {"scratch-limit", [](Options& o, const Setting& s) { o.scratch_limit = s.up_to(INT64_MAX); }},
    {"traps", [](Options& o, const Setting& s) { o.traps = s.severity(); }},
    {"file-name", [](Options& o, const Setting& s) { o.file_name = s.value; }},
    {"perf-map", [](Options& o, const Setting& s) { o.perf_map = s.flag(); }},
    {"disable-features", [](Options& o, const Setting& s) { o.tuning.disabled_features = s.features(); }},
    {"tune-for", [](Options& o, const Setting& s) { o.tuning.family = s.family(); }},
    {"force-lanes", [](Options& o, const Setting& s) { o.planning.force_lanes = s.lanes(); }},
    {"force-unroll", [](Options& o, const Setting& s) { o.planning.force_unroll = s.up_to(8); }},
    {"force-depth", [](Options& o, const Setting& s) { o.planning.force_depth = s.up_to(255); }},
    {"force-tiles", [](Options& o, const Setting& s) { o.planning.force_tiles = s.up_to(64); }},
    {"force-split", [](Options& o, const Setting& s) { o.force_split = s.flag(); }},
};

}  // namespace

std::optional<TargetName> target_named(std::string_view name) {
  if (name == "auto") return TargetName::Auto;
  if (name == "interp") return TargetName::Interp;
  const jit::Names names = jit::target_names();
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) return std::nullopt;
  return static_cast<TargetName>(static_cast<int>(TargetName::FirstMachine) + (found - names.begin()));
}

const char* name_of(TargetName target) {
  if (target >= TargetName::FirstMachine) return machine_of(target).data();
  return target == TargetName::Auto ? "auto" : "interp";
}

TargetName host_target() {
  const ForkBarrier barrier;  // The first use reads the CPU.
  const jit::Names names = jit::target_names();
  const auto best = std::ranges::find_if(names, jit::host_runs);
  return best == names.end() ? TargetName::Interp : target_named(*best).value_or(TargetName::Interp);
}

bool host_runs(TargetName target) {
  const ForkBarrier barrier;
  return target < TargetName::FirstMachine || jit::host_runs(machine_of(target));
}

std::string_view machine_of(TargetName target) {
  if (target < TargetName::FirstMachine) return jit::target_names().back();
  return jit::target_names()[static_cast<int>(target) - static_cast<int>(TargetName::FirstMachine)];
}

std::string machine_targets() { return listed(jit::target_names(), " or "); }

void Options::set(std::string_view name, std::string_view value) {
  const auto* setter = std::ranges::find(kSetters, name, &Setter::name);
  if (setter == std::end(kSetters)) {
    std::string known;
    for (const Setter& each : kSetters) known += (known.empty() ? "" : ", ") + std::string(each.name);
    throw Error(LW_ERROR_USAGE, "there is no option " + quoted(name) + "; there are " + known);
  }
  setter->set(*this, {name, value});
}

void Options::add_function(HostFunction function) {
  const auto is_type = [](std::int32_t type) { return lw_type_size(type) != 0; };
  if (!is_type(function.result_type) || !std::ranges::all_of(function.parameter_types, is_type)) {
    throw Error(LW_ERROR_USAGE, "a type of the function " + quoted(function.name) + " is not an lw_type");
  }
  if (std::ranges::find(functions, function.name, &HostFunction::name) != functions.end()) {
    throw Error(LW_ERROR_USAGE, "the function " + quoted(function.name) + " has already been added");
  }
  functions.push_back(std::move(function));
}

}  // namespace lanewise::runtime
