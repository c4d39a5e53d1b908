#include "race.h"

#include <cmath>

#include "arguments.h"
#include "differential/spellings/spell.h"

namespace lanewise::bench {
namespace {

constexpr int kRounds = 5;

std::vector<double> results_of(const Kernel& kernel, Arguments& arguments) {
  arguments.clear_outputs();
  arguments.call(kernel);
  return arguments.sample_outputs();
}

/// Sums of floats are regrouped, and a power is not a product.
bool are_close(double a, double b) { return a == b || std::abs(a - b) <= 1e-3 * std::max(std::abs(a), 1e3); }

}  // namespace

std::vector<double> race(const spellings::Algorithm& algorithm, const std::vector<Entrant>& entrants,
                         const std::string& target) {
  std::vector<Kernel> kernels;
  for (const Entrant& entrant : entrants) {
    Options options;
    options.target(target);
    for (const auto& [name, value] : entrant.options) options.set(name, value);
    kernels.push_back(compile(spell(algorithm, entrant.style).source, options).kernel("k"));
  }
  Arguments arguments({.settings = spell(algorithm, {}).settings}, kernels[0]);
  const std::vector<double> expected = results_of(kernels[0], arguments);
  for (std::size_t k = 1; k < kernels.size(); ++k) {
    if (std::ranges::equal(results_of(kernels[k], arguments), expected, are_close)) continue;
    throw std::runtime_error("these differ:\n" + spell(algorithm, entrants[0].style).source +
                             spell(algorithm, entrants[k].style).source);
  }

  std::vector<double> times(kernels.size(), INFINITY);
  for (int round = 0; round < kRounds; ++round) {
    for (std::size_t k = 0; k < kernels.size(); ++k) times[k] = std::min(times[k], arguments.time(kernels[k]));
  }
  return times;
}

}  // namespace lanewise::bench
