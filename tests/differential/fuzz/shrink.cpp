#include "differential/fuzz/shrink.h"

#include <chrono>

#include "differential/fuzz/edits.h"

namespace lanewise::fuzz {
namespace {

using Clock = std::chrono::steady_clock;

class Shrinker {
 public:
  Shrinker(Finding finding, const std::function<Finding(const Case&)>& judge, int seconds)
      : best_(std::move(finding)), judge_(judge), deadline_(Clock::now() + std::chrono::seconds(seconds)) {}

  Finding run() {
    for (std::size_t before = 0; before != best_.source.size();) {
      before = best_.source.size();
      simplify_settings();
      for (Edit edit : {without_statement, with_shorter_signature, with_simpler_expression}) apply(edit);
    }
    for (const char* size : {"n", "m"}) shorten(size);
    return best_;
  }

 private:
  bool accept(const std::string& source, const Settings& settings) {
    if (Clock::now() > deadline_) return false;
    Finding candidate{source, settings};
    candidate.fault = judge_(candidate.as_case()).fault;
    if (candidate.kind() != best_.kind()) return false;
    best_ = std::move(candidate);
    return true;
  }

  void apply(Edit edit) {
    std::vector<std::string> candidates = edit(best_.source);
    for (std::size_t k = 0; k < candidates.size();) {
      if (accept(candidates[k], best_.settings)) {
        candidates = edit(best_.source);
      } else {
        ++k;
      }
    }
  }

  bool try_setting(const std::string& name, const std::string& value) {
    Settings settings = best_.settings;
    settings[name] = value;
    if (value.empty()) settings.erase(name);
    return settings != best_.settings && accept(best_.source, settings);
  }

  void simplify_settings() {
    for (const char* name :
         {"threads", "force-split", "timeout-ms", "disable-features", "force-depth", "force-lanes"}) {
      try_setting(name, "");
    }
    try_setting("layout", "dense");
    try_setting("target", "scalar");
    try_setting("force-unroll", "1");
    if (best_.settings["target"] == "scalar") try_setting("force-unroll", "");
  }

  void shorten(const std::string& size) {
    if (!best_.settings.contains(size)) return;
    const std::int64_t length = std::stoll(best_.settings[size]);
    for (std::int64_t shorter = 1; shorter < length; shorter += 1 + shorter / 8) {
      if (try_setting(size, std::to_string(shorter))) return;
    }
  }

  Finding best_;
  const std::function<Finding(const Case&)>& judge_;
  Clock::time_point deadline_;
};

}  // namespace

Finding shrink(Finding finding, const std::function<Finding(const Case&)>& judge, int seconds) {
  return Shrinker(std::move(finding), judge, seconds).run();
}

}  // namespace lanewise::fuzz
