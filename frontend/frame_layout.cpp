#include "frontend/frame_layout.h"

namespace lanewise::frontend {

FrameLayout lay_out_frame(const dsl::Function& kernel) {
  FrameLayout layout;
  layout.parameters.reserve(kernel.parameters.size());
  int next = helper::kEnd;
  for (const dsl::Parameter& parameter : kernel.parameters) {
    layout.parameters.push_back(next);
    next += 1 + 2 * parameter.symbol->rank;
  }
  layout.results = next;
  layout.externs = next + static_cast<int>(kernel.results.size());
  return layout;
}

}  // namespace lanewise::frontend
