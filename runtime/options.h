#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dsl/diagnostic.h"
#include "jit/code.h"
#include "jit/target.h"
#include "lanewise/lanewise.h"
#include "vplan/options.h"

namespace lanewise::runtime {

/// The values from `FirstMachine` on stand for `jit::target_names()`.
enum class TargetName : std::uint8_t { Auto, Interp, FirstMachine };

std::optional<TargetName> target_named(std::string_view name);
const char* name_of(TargetName target);
/// What `auto` means on this CPU.
TargetName host_target();
bool host_runs(TargetName target);
/// Of a target other than `auto`. For `interp` it is the scalar one, whose plans describe what is interpreted.
std::string_view machine_of(TargetName target);
/// Such as "avx2 or scalar".
std::string machine_targets();

/// A function that the host provides for an `extern fn`.
struct HostFunction {
  std::string name;
  lw_function address;
  std::int32_t result_type;
  std::vector<std::int32_t> parameter_types;
};

/// When a formula that is compiled by its first call may run unfused instead: see unfused/unfused.h.
enum class Fusion : std::uint8_t { Auto, Always, Never };

struct Options {
  TargetName target = TargetName::Auto;
  int threads = 1;
  std::chrono::milliseconds timeout{0};
  bool cancellable = false;
  bool short_sizes = true;
  Fusion fusion = Fusion::Auto;
  std::int64_t scratch_limit = 0;
  dsl::Severity traps = dsl::Severity::Error;
  std::string file_name;
  bool perf_map = false;
  jit::Tuning tuning;
  vplan::Options planning;
  bool force_split = false;
  std::vector<HostFunction> functions;
  lw_executor executor = nullptr;
  void* executor_user = nullptr;
  /// Only tests set this. Code is then planned for a CPU with every feature, and what this makes runs in its place.
  std::function<jit::Code(const ir::Function& plan, const jit::Code& real)> emulator;

  /// These throw `Error`, and then change nothing.
  void set(std::string_view name, std::string_view value);
  void add_function(HostFunction function);
};

}  // namespace lanewise::runtime

struct lw_options : lanewise::runtime::Options {};  // NOLINT(readability-identifier-naming): named by the C API
