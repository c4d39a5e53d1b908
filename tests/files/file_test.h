#pragma once

#include <string>
#include <vector>

namespace lanewise::files {

struct Verdict {
  std::vector<std::string> failures;  // Each starts with its directive's line and a colon.
  std::string regenerated;            // The source, with its OUTPUT lines as they would pass.
};

/// Carries out the directives in `source`, which README.md describes.
Verdict run_file_test(const std::string& source);

}  // namespace lanewise::files
