// Compares random programs with the interpreter, and prints those that go wrong, shrunk, as file tests.

#include <chrono>
#include <iostream>
#include <map>
#include <sstream>

#include "differential/fuzz/case.h"
#include "differential/fuzz/shrink.h"
#include "differential/isolation.h"

namespace {

using namespace lanewise::differential;
using namespace lanewise::fuzz;
using Clock = std::chrono::steady_clock;

constexpr std::uint64_t kProgramsPerProcess = 500;
constexpr int kSecondsToShrink = 15;

struct Request {
  std::uint64_t first = 0;
  std::uint64_t count = UINT64_MAX;
  int seconds = 0;
  int examples = 3;
  int calls = kUsualTrials;
  std::size_t kinds = SIZE_MAX;
  Settings fixed;
  std::filesystem::path folder;
  bool only_prints = false;
  std::string wanted;
};

constexpr const char* kUsage = R"(usage: fuzz NAME=VALUE...
  first=SEED    the first seed (0)
  count=N       stop after this many programs
  seconds=N     stop after this time
  calls=N       call each program on this many sets of arguments (4), which share its compiled variants
  kinds=N       stop after this many kinds of fault
  examples=N    shrink and print this many programs for each kind of fault (3)
  save=FOLDER   also write them there
  print=SEED    only print that seed's program
  only=TEXT     skip the programs whose source does not hold the text
  emulate=NAME  use only this target, and interpret its plans in place of their machine code
Any compile option, `layout`, `n` or `m` is held at the value given.
)";

Request parse_request(const Settings& words) {
  if (words.empty()) throw std::invalid_argument("no arguments");
  Request request;
  for (const auto& [name, value] : words) {
    if (name == "first" || name == "print") {
      request.first = std::stoull(value);
    } else if (name == "count") {
      request.count = std::stoull(value);
    } else if (name == "seconds") {
      request.seconds = std::stoi(value);
    } else if (name == "kinds") {
      request.kinds = std::stoul(value);
    } else if (name == "examples") {
      request.examples = std::stoi(value);
    } else if (name == "calls") {
      request.calls = std::stoi(value);
      if (request.calls < 1) throw std::invalid_argument("`calls` must be at least 1");
    } else if (name == "only") {
      request.wanted = value;
    } else if (name == "save") {
      request.folder = value;
    } else if (is_option(name) || name == "layout" || name == "n" || name == "m") {
      request.fixed[name] = value;
    } else {
      throw std::invalid_argument("there is no setting '" + name + "'");
    }
  }
  request.only_prints = words.contains("print");
  return request;
}

class Campaign {
 public:
  explicit Campaign(const Request& request) : request_(request), next_(request.first) {}

  bool run() {
    while (has_more()) run_batch();
    std::cout << done() << " programs (seeds " << request_.first << " to " << next_ - 1 << "); " << succeeded_
              << " sets of arguments succeeded, " << failed_ << " failed as they should, " << timed_out_
              << " took the interpreter too long\n";
    for (const auto& [kind, count] : faults_) std::cout << count << " x " << kind << "\n";
    std::cout << skipped_targets();
    return faults_.empty();
  }

 private:
  std::uint64_t done() const { return next_ - request_.first; }
  bool has_more() const {
    return done() < request_.count && faults_.size() < request_.kinds &&
           (request_.seconds == 0 || Clock::now() - start_ < std::chrono::seconds(request_.seconds));
  }

  /// The child reports a line for each sound program, and stops at the first that is not.
  void run_programs() {
    for (std::uint64_t k = 0; k < kProgramsPerProcess && has_more(); ++k, ++next_) {
      const Case test = make_case(next_, request_.fixed, request_.calls);
      const Comparison result = test.source.find(request_.wanted) != std::string::npos ? test.run() : Comparison{};
      if (!result.fault.empty()) return report("fault");
      report(join(
          {std::to_string(result.succeeded), std::to_string(result.failed), std::to_string(result.timed_out), "\n"},
          " "));
    }
  }

  void run_batch() {
    const Outcome outcome = isolate([&] { run_programs(); }, kSecondsPerStep);
    std::istringstream lines(outcome.report);
    for (int succeeded = 0, failed = 0, timed_out = 0; lines >> succeeded >> failed >> timed_out; ++next_) {
      succeeded_ += succeeded;
      failed_ += failed;
      timed_out_ += timed_out;
    }
    if (!outcome.death.empty() || outcome.report.ends_with("fault")) investigate(next_++, outcome);
  }

  void investigate(std::uint64_t seed, const Outcome& batch) {
    Finding finding = examine(make_case(seed, request_.fixed, request_.calls));
    const bool repeats = !finding.fault.empty();
    if (!repeats) finding.fault = "only after other programs, or by chance: " + batch.death;
    if (++faults_[finding.kind()] > request_.examples) return;
    if (repeats) finding = shrink(finding, examine, kSecondsToShrink);
    std::cout << "# Seed " << seed << "\n" << finding.as_file_test() << std::endl;
    if (request_.folder.empty()) return;
    std::filesystem::create_directories(request_.folder);
    write_file(request_.folder / (std::to_string(seed) + ".lw"), finding.as_file_test());
  }

  const Request& request_;
  std::uint64_t next_;
  Clock::time_point start_ = Clock::now();
  std::int64_t succeeded_ = 0;
  std::int64_t failed_ = 0;
  std::int64_t timed_out_ = 0;
  std::map<std::string, int> faults_;
};

}  // namespace

int main(int count, char** arguments) {
  try {
    const Request request = parse_request(parse_settings(join({arguments + 1, arguments + count}, " ")));
    if (!request.only_prints) return Campaign(request).run() ? 0 : 1;
    std::cout << make_case(request.first, {}).source;
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << "\n" << kUsage;
    return 2;
  }
}
