#include "differential/compare.h"

#include "differential/isolation.h"
#include "differential/trial.h"
#include "emulator/emulator.h"
#include "runtime/options.h"

namespace lanewise::differential {
namespace {

double host_scale(double x, std::int32_t k) { return x * k + 1; }

Settings data_ranges(const std::string& source) {
  constexpr std::string_view kPrefix = "# DATA:";
  Settings ranges;
  for (const std::string& line : split(source, '\n')) {
    if (line.starts_with(kPrefix)) ranges.merge(parse_settings(line.substr(kPrefix.size())));
  }
  return ranges;
}

bool is_emulated(const Settings& settings) {
  const auto target = settings.find("target");
  if (target == settings.end()) return false;
  const auto emulated = settings.find("emulate");
  return !host_supports(target->second) || (emulated != settings.end() && emulated->second == target->second);
}

class Comparer {
 public:
  Comparer(const std::string& source, const std::vector<Settings>& configurations)
      : source_(source), configurations_(configurations), ranges_(data_ranges(source)) {}

  Comparison run(const std::vector<Settings>& trials, int patience_ms) {
    try {
      begin("checking", {}, {});
      const Module reference = compile(source_, make_options({{"target", "interp"}}).timeout_ms(patience_ms));
      for (const Settings& configuration : configurations_) {
        begin("compiling", configuration, trials.front());
        modules_.push_back(compile(source_, make_options(configuration)));
      }
      for (const Kernel& kernel : reference.kernels()) {
        for (const Settings& trial : trials) {
          if (result_.fault.empty()) compare(kernel, trial);
        }
      }
    } catch (const Error& error) {
      result_.fault = (error.kind() == LW_ERROR_PROGRAM ? "rejected: " : "") + std::string(error.what());
    }
    return result_;
  }

 private:
  void begin(const std::string& activity, const Settings& configuration, const Settings& trial) {
    result_.settings = configuration;
    result_.settings.insert(trial.begin(), trial.end());
    begin_step(activity + ":" + to_string(result_.settings));
  }

  void compare(const Kernel& reference, const Settings& settings) {
    begin("interpreting", {}, settings);
    Trial trial(reference, settings, ranges_);
    const std::optional<Error>& error = trial.reference_error();
    if (error && error->kind() == LW_ERROR_INTERNAL) throw Error(*error);
    if (error && error->kind() == LW_ERROR_TIMEOUT) {
      ++result_.timed_out;
      return;
    }
    ++(error ? result_.failed : result_.succeeded);
    for (std::size_t k = 0; k < modules_.size() && result_.fault.empty(); ++k) {
      begin("calling", configurations_[k], trial.settings());
      result_.fault = trial.compare(modules_[k].kernel(std::string(reference.name())));
    }
    const bool may_round_freely = reference.signature().is_fast != 0 && !error;
    for (std::size_t k = 0; may_round_freely && k < modules_.size() && result_.fault.empty(); ++k) {
      begin("repeating", configurations_[k], trial.settings());
      result_.fault = repeat_elsewhere(modules_[k].kernel(std::string(reference.name())), trial.settings());
    }
  }

  /// Where the interpreter cannot say what a `fast` kernel gives, it must still give the same at other addresses.
  std::string repeat_elsewhere(const Kernel& kernel, Settings settings) const {
    settings["shift"] = "0";
    const Trial first(kernel, settings, ranges_);
    settings["shift"] = "3";
    const std::string difference = Trial(kernel, settings, ranges_).difference_from(first);
    return difference.empty() ? "" : "wrong value at other addresses: " + difference;
  }

  const std::string& source_;
  const std::vector<Settings>& configurations_;
  Settings ranges_;
  std::vector<Module> modules_;
  Comparison result_;
};

}  // namespace

Options make_options(const Settings& settings) {
  Options options;
  options.set("verify", "true").add_function("host_scale", host_scale);
  for (const auto& [name, value] : settings) {
    if (is_option(name) && name != "emulate") options.set(name, value);
  }
  if (is_emulated(settings)) {
    const auto owner = std::make_shared<emulator::Emulator>();
    options.get()->emulator = std::bind_front(&emulator::Emulator::stand_in, owner);
  }
  return options;
}

std::string skipped_targets() {
  std::string text;
  for (const std::string target : {"scalar", "avx2", "avx512"}) {
    if (!host_supports(target))
      text += "skipped: this CPU cannot run " + target + ", so its plans were only emulated\n";
  }
  return text;
}

Comparison compare_with_interpreter(const std::string& source, const std::vector<Settings>& configurations,
                                    const std::vector<Settings>& trials, int patience_ms) {
  return Comparer(source, configurations).run(trials, patience_ms);
}

}  // namespace lanewise::differential
