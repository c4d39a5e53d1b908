#include "opt/sets/step_function.h"

#include <algorithm>

namespace lanewise::opt {

StepFunction::StepFunction(ir::Type key_type, std::span<const Step> steps) : key_type(key_type), usual(steps[0].value) {
  std::vector<Step> changes;
  for (std::size_t k = 0; k < steps.size(); ++k) {
    if (steps[k].value != steps[(k + steps.size() - 1) % steps.size()].value) changes.push_back(steps[k]);
  }
  if (changes.empty()) return;
  const auto distance = [&](std::uint64_t from, std::uint64_t to) {
    return ir::as_unsigned(key_type, static_cast<std::int64_t>(to - from));
  };
  const auto length_of = [&](std::size_t k) { return distance(changes[k].key, changes[(k + 1) % changes.size()].key); };
  std::size_t longest = 0;
  for (std::size_t k = 1; k < changes.size(); ++k) longest = length_of(k) > length_of(longest) ? k : longest;
  std::ranges::rotate(changes, changes.begin() + static_cast<std::ptrdiff_t>(longest));

  usual = changes[0].value;
  first = changes[1].key;
  span = distance(first, changes[0].key);
  for (std::size_t k = 1; k < changes.size(); ++k) {
    if (changes[k].value != usual) runs.push_back({distance(first, changes[k].key), length_of(k), changes[k].value});
  }
}

bool StepFunction::is_set() const {
  return std::ranges::all_of(runs, [&](const Run& run) { return run.value == runs[0].value; });
}

}  // namespace lanewise::opt
