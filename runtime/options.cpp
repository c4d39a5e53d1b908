#include "runtime/options.h"

#include <algorithm>
#include <bit>
#include <charconv>

#include "dsl/text.h"
#include "runtime/error.h"
#include "runtime/process/cores.h"
#include "runtime/process/fork_barrier.h"

namespace lanewise::runtime {
namespace {

using dsl::quoted;

constexpr const char* kTargetNames[] = {"auto", "avx512", "avx2", "scalar", "interp"};
constexpr std::int64_t kMaxTimeoutMs = std::int64_t{1} << 40;  // In nanoseconds it still fits the clock.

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

  TargetName target() const {
    const auto found = target_named(value);
    if (!found) refuse("auto, avx512, avx2, scalar or interp");
    return *found;
  }

  dsl::Severity severity() const {
    if (value != "error" && value != "warn") refuse("error or warn");
    return value == "error" ? dsl::Severity::Error : dsl::Severity::Warning;
  }

  std::optional<jit::Family> family() const {
    if (value == "host") return std::nullopt;
    const auto* found = std::ranges::find(jit::kFamilyNames, value);
    if (found == std::end(jit::kFamilyNames)) refuse("host, intel, intel-downfall, zen3, zen4 or zen5");
    return static_cast<jit::Family>(found - jit::kFamilyNames);
  }

  std::vector<jit::Feature> features() const {
    std::vector<jit::Feature> list;
    for (std::size_t start = 0; start < value.size();) {
      const std::size_t end = std::min(value.find_first_of(", ", start), value.size());
      if (end > start) {
        const auto feature = jit::feature_named(value.substr(start, end - start));
        if (!feature) refuse("a list of vnni, vbmi, vbmi2, vpopcntdq, bitalg and avx-vnni");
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
    {"timeout-ms", [](Options& o, const Setting& s) { o.timeout = std::chrono::milliseconds(s.up_to(kMaxTimeoutMs)); }},
    {"cancellable", [](Options& o, const Setting& s) { o.cancellable = s.flag(); }},
    {"scratch-limit", [](Options& o, const Setting& s) { o.scratch_limit = s.up_to(INT64_MAX); }},
    {"traps", [](Options& o, const Setting& s) { o.traps = s.severity(); }},
    {"file-name", [](Options& o, const Setting& s) { o.file_name = s.value; }},
    {"perf-map", [](Options& o, const Setting& s) { o.perf_map = s.flag(); }},
    {"disable-features", [](Options& o, const Setting& s) { o.disabled_features = s.features(); }},
    {"tune-for", [](Options& o, const Setting& s) { o.tuned_family = s.family(); }},
    {"force-lanes", [](Options& o, const Setting& s) { o.planning.force_lanes = s.lanes(); }},
    {"force-unroll", [](Options& o, const Setting& s) { o.planning.force_unroll = s.up_to(8); }},
    {"force-depth", [](Options& o, const Setting& s) { o.planning.force_depth = s.up_to(255); }},
    {"force-split", [](Options& o, const Setting& s) { o.force_split = s.flag(); }},
};

}  // namespace

std::optional<TargetName> target_named(std::string_view name) {
  const auto* found = std::ranges::find(kTargetNames, name);
  if (found == std::end(kTargetNames)) return std::nullopt;
  return static_cast<TargetName>(found - kTargetNames);
}

const char* name_of(TargetName target) { return kTargetNames[static_cast<int>(target)]; }

TargetName host_target() {
  const ForkBarrier barrier;  // The first use reads the CPU.
  const auto isa = jit::best_isa(jit::host_cpu());
  if (!isa) return TargetName::Interp;
  return *isa == jit::Isa::Avx512 ? TargetName::Avx512 : TargetName::Avx2;
}

bool host_runs(TargetName target) {
  const ForkBarrier barrier;
  return target == TargetName::Auto || target == TargetName::Interp || jit::runs(jit::host_cpu(), isa_of(target));
}

jit::Isa isa_of(TargetName target) {
  if (target == TargetName::Avx512) return jit::Isa::Avx512;
  return target == TargetName::Avx2 ? jit::Isa::Avx2 : jit::Isa::Scalar;
}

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
