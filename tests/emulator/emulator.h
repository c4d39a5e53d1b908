#pragma once

#include <deque>
#include <mutex>

#include "ir/function.h"
#include "jit/code.h"

namespace lanewise::emulator {

/// Makes stand-ins for machine code, which interpret the plan that the code was made from. It must outlive them.
class Emulator {
 public:
  jit::Code stand_in(const ir::Function& plan, const jit::Code& real);

 private:
  std::mutex mutex_;
  std::deque<ir::Function> plans_;
};

}  // namespace lanewise::emulator
