#pragma once

#include <functional>

#include "differential/fuzz/case.h"

namespace lanewise::fuzz {

/// Makes the program, its options and its arrays smaller while `judge` finds the same kind of fault, until nothing
/// helps or the time is up.
Finding shrink(Finding finding, const std::function<Finding(const Case&)>& judge, int seconds);

}  // namespace lanewise::fuzz
