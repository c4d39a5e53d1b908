#include "file_test.h"

#include <algorithm>
#include <optional>

#include "differential/compare.h"
#include "differential/isolation.h"

namespace lanewise::files {
namespace {

using namespace differential;

constexpr int kPatienceMs = 5000;

struct Directive {
  std::string name;
  std::string text;
};

/// A comment that starts with a word in capitals and a colon.
std::optional<Directive> parse_directive(std::string_view line) {
  const std::size_t end = line.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ-", 2);
  if (!line.starts_with("# ") || end == std::string_view::npos || end < 5 || line[end] != ':') return std::nullopt;
  return Directive{std::string(line.substr(2, end - 2)), std::string(trim(line.substr(end + 1)))};
}

/// The position past the first match that starts at or after `from`. A match lies within one line.
std::optional<std::size_t> find_pattern(std::string_view output, std::string_view pattern, std::size_t from) {
  constexpr std::string_view kWildcard = "...";
  while (from < output.size()) {
    const std::string_view upto_line_end = output.substr(0, output.find('\n', from));
    std::size_t position = from;
    for (std::string_view rest = pattern; position != std::string_view::npos;) {
      const std::string_view part = rest.substr(0, rest.find(kWildcard));
      position = upto_line_end.find(part, position);
      if (position == std::string_view::npos) break;
      position += part.size();
      if (part.size() == rest.size()) return position;
      rest.remove_prefix(part.size() + kWildcard.size());
    }
    from = upto_line_end.size() + 1;
  }
  return std::nullopt;
}

std::string explanation(const Kernel& kernel) {
  std::string text;
  for (const lw_remark& remark : kernel.explain()) {
    text += "line " + std::to_string(remark.line) + ": ";
    text += remark.vectorized != 0 ? "vectorized, " + std::to_string(remark.lanes) + " lanes: " : "scalar: ";
    text.append(remark.reason).append("\n");
    if (*remark.advice != '\0') text.append("  advice: ").append(remark.advice).append("\n");
    if (*remark.trip_count != '\0') text.append("  trip count: ").append(remark.trip_count).append("\n");
    for (const char* detail : std::span(remark.details, remark.detail_count))
      text.append("  ").append(detail).append("\n");
  }
  return text;
}

std::string stage_output(const std::string& source, const std::string& stage, Settings settings) {
  settings.emplace("target", "avx512");
  settings.emplace("tune-for", "intel");
  settings.emplace("emulate", settings.at("target"));  // So that this CPU's features and caches play no part.
  const auto only = settings.extract("kernel");
  for (const auto& [name, value] : settings) {
    if (!is_option(name)) throw std::invalid_argument("'" + name + "' is not an option");
  }
  const Module module = check(source, make_options(settings));
  std::string text;
  if (stage == "check") {
    for (const lw_diagnostic& warning : module.warnings()) text += warning.report;
    return text;
  }
  for (const Kernel& kernel : only ? std::vector{module.kernel(only.mapped())} : module.kernels()) {
    for (const std::string& each : split(stage, ','))
      text += each == "explain" ? explanation(kernel) : kernel.emit(each).text;
  }
  return text;
}

/// Every way to pick one of the values that each setting lists.
std::vector<Settings> combinations(const Settings& lists) {
  std::vector<Settings> all(1);
  for (const auto& [name, list] : lists) {
    std::vector<Settings> longer;
    for (const std::string& value : name == "disable-features" ? std::vector{list} : split(list, ',')) {
      for (const Settings& settings : all) longer.emplace_back(settings).emplace(name, value);
    }
    all = std::move(longer);
  }
  return all;
}

std::vector<Settings> configurations_for(Settings options) {
  const auto is_forced = [](const auto& option) { return option.first.starts_with("force-"); };
  if (!options.contains("target") && std::ranges::none_of(options, is_forced))
    options["force-lanes"] = "0,2,4,8,16,32,64";
  options.emplace("target", options.contains("emulate") ? options.at("emulate") : "scalar,avx2,avx512");
  return combinations(options);
}

std::vector<Settings> trials_for(Settings arguments) {
  const bool has_seeds = arguments.contains("seed");
  std::vector<Settings> trials;
  const std::vector<Settings> listed = combinations(arguments);
  const int seeds = has_seeds ? 1 : listed.size() > 1 ? 4 : 24;
  for (const Settings& settings : listed) {
    for (int k = 0; k < seeds; ++k) trials.emplace_back(settings).emplace("seed", std::to_string(trials.size()));
  }
  return trials;
}

class FileTest {
 public:
  explicit FileTest(const std::string& source) : source_(source) {}

  Verdict run() {
    for (const std::string& line : split(source_, '\n')) {
      ++line_;
      const std::optional<Directive> directive = parse_directive(line);
      if (!directive || directive->name != "OUTPUT") verdict_.regenerated += line + "\n";
      try {
        if (directive) carry_out(*directive);
      } catch (const std::exception& error) {
        fail(line_, error.what());
      }
    }
    finish_run();
    if (!has_check_) fail(1, "the file has no RUN or COMPARE");
    return verdict_;
  }

 private:
  struct Run {
    int line = 0;
    std::string output;
    bool failed = false;
    bool expects_error = false;
    bool is_judged = false;
    std::size_t position = 0;
    std::optional<std::vector<std::string>> snapshot;
    std::vector<std::string> complaints;
  };

  void fail(int line, const std::string& message) {
    verdict_.failures.push_back(std::to_string(line) + ": " + message);
  }

  void carry_out(const Directive& directive) {
    const auto& [name, text] = directive;
    if (name == "DATA") return;
    has_check_ = true;
    if (name == "COMPARE") return compare(parse_settings(text));
    if (name == "RUN") return start_run(text);
    if (name != "EXPECT" && name != "EXPECT-NOT" && name != "ERROR" && name != "OUTPUT") {
      throw std::invalid_argument("unknown directive " + name);
    }
    if (!run_) throw std::invalid_argument(name + " needs a RUN before it");
    run_->is_judged = true;
    if (name == "OUTPUT") return add_to_snapshot(*run_, text);
    if (text.empty()) throw std::invalid_argument(name + " needs some text");

    run_->expects_error |= name == "ERROR";
    const bool is_wanted = name != "EXPECT-NOT";
    const auto end = find_pattern(run_->output, text, is_wanted ? run_->position : 0);
    if (end.has_value() != is_wanted) run_->complaints.push_back((is_wanted ? "missing: " : "unwanted: ") + text);
    if (end && is_wanted) run_->position = *end;
  }

  void start_run(const std::string& text) {
    finish_run();
    begin_step("RUN: " + text);
    const std::string stage = text.substr(0, text.find(' '));
    Run run{line_};
    try {
      run.output = stage_output(source_, stage, parse_settings(text.substr(stage.size())));
    } catch (const Error& error) {
      run.output = error.report();
      run.failed = true;
    }
    run_ = run;
  }

  void add_to_snapshot(Run& run, const std::string& text) {
    if (!run.snapshot) {
      run.snapshot.emplace();
      for (const std::string& line : split(run.output, '\n'))
        verdict_.regenerated.append(trim("# OUTPUT: " + line)).append("\n");
    }
    run.snapshot->push_back(text);
  }

  void finish_run() {
    if (!run_) return;
    Run& run = *run_;
    std::vector<std::string> lines = split(run.output, '\n');
    for (std::string& line : lines) line = std::string(trim(line));
    if (run.snapshot && *run.snapshot != lines) run.complaints.emplace_back("the OUTPUT lines differ");
    if (run.failed != run.expects_error)
      run.complaints.emplace_back(run.failed ? "it failed" : "it should have failed");
    if (!run.is_judged) run.complaints.emplace_back("nothing is expected of it");
    if (!run.complaints.empty()) fail(run.line, join(run.complaints, "; ") + "\n" + run.output);
    run_.reset();
  }

  void compare(Settings settings) {
    const auto fails = settings.extract("fails");
    Settings options;
    Settings arguments;
    for (const auto& setting : settings) (is_option(setting.first) ? options : arguments).insert(setting);
    const Comparison result =
        compare_with_interpreter(source_, configurations_for(options), trials_for(arguments), kPatienceMs);
    if (!result.fault.empty()) {
      fail(line_, result.fault + "\n  with " + to_string(result.settings));
    } else if (fails && fails.mapped() == "true" ? result.failed == 0 : result.succeeded == 0) {
      fail(line_, result.failed == 0 ? "no call failed" : "no call succeeded");
    }
  }

  const std::string& source_;
  int line_ = 0;
  bool has_check_ = false;
  std::optional<Run> run_;
  Verdict verdict_;
};

}  // namespace

Verdict run_file_test(const std::string& source) { return FileTest(source).run(); }

}  // namespace lanewise::files
