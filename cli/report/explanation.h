#pragma once

#include <lanewise/lanewise.hpp>

#include "cli/report/type_choices.h"

namespace lanewise::cli {

/// A kernel with the remarks on its loops.
struct Explanation {
  Kernel kernel;
  Remarks remarks;
  std::uint32_t first_line;  // The part of the source that goes with the kernel.
  std::uint32_t last_line;
  TypeChoices types;
};

/// "vectorized: 16 lanes, unrolled 4 times", or "scalar".
std::string verdict(const lw_remark& remark);

/// The reason, the trip count, the details and the advice, a line each.
std::vector<std::string> particulars(const lw_remark& remark);

bool is_culprit(const lw_remark& remark, std::uint32_t line);

/// The source with each remark under its loop.
void print_annotated_source(std::string_view source, const std::vector<Explanation>& explanations);

void print_explanations_as_json(const std::vector<Explanation>& explanations);

/// A self-contained page with source, SSA, plan and assembly side by side, linked by source line.
std::string render_html(const std::string& title, std::string_view source,
                        const std::vector<Explanation>& explanations);

}  // namespace lanewise::cli
