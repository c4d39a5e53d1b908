#pragma once

#include "runtime/call/scratch.h"

namespace lanewise::runtime {

class Team;

/// What the helpers get from a frame's context slot. Each thread of a call has its own.
struct Context {
  Scratch scratch;
  Team* team = nullptr;  // Only on the calling thread.

  static Context& of(void* context) { return *static_cast<Context*>(context); }
};

}  // namespace lanewise::runtime
