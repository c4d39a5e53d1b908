#pragma once

#include <vector>

#include "opt/copier.h"

namespace lanewise::opt {

/// A variable that steers a loop, starts as a constant, and is *raised* at most once: after that it keeps the outcome
/// of its tests, or the loop ends. It is a `bool`, or an integer with a special first value, such as `best = -1`.
struct Flag {
  struct Test {
    ValueId value;
    bool outcome;
  };

  LoopId loop;
  ValueId phi;
  ir::SmallVector<Test> tests;    // That raising it decides. A `bool` is its own test.
  ir::SmallVector<Edge> raising;  // An iteration that takes one of these ends with it raised. None leads to another.
  bool starts_raised = false;
};

/// At most one on each path through a nest, in the outermost loop that has one.
std::vector<Flag> find_flags(Kernel& kernel);

/// The `bool` variables that are all that an outermost loop computes, whether or not they steer it.
std::vector<Flag> find_answers(Kernel& kernel);

}  // namespace lanewise::opt
