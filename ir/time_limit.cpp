#include "ir/time_limit.h"

namespace lanewise::ir {
namespace {

thread_local const TimeLimit* limit_in_force = nullptr;

}  // namespace

TimeLimit::TimeLimit(std::optional<Clock::time_point> end) : end_(end.value_or(Clock::time_point())) {
  if (end && limit_in_force == nullptr) limit_in_force = this;
}

TimeLimit::~TimeLimit() {
  if (limit_in_force == this) limit_in_force = nullptr;
}

void TimeLimit::poll() {
  const TimeLimit* limit = limit_in_force;
  if (limit != nullptr && Clock::now() > limit->end_) throw Exceeded{};
}

}  // namespace lanewise::ir
