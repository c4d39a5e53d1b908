#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "dsl/tree.h"
#include "lanewise/lanewise.h"

namespace lanewise::runtime {

/// Such as `y: mut f32[n]`.
std::string declaration_of(const dsl::Function& kernel, const dsl::Parameter& parameter);

/// A kernel's signature in the form that the C API hands out.
class Signature {
 public:
  explicit Signature(const dsl::Function& kernel);
  Signature(const Signature&) = delete;
  Signature& operator=(const Signature&) = delete;

  const lw_signature& get() const { return signature_; }

 private:
  const char* keep(std::string_view text) { return texts_.emplace_back(text).c_str(); }

  // These are reserved in full, since what follows points into them.
  std::vector<std::string> texts_;
  std::vector<const char*> dimensions_;
  std::vector<lw_parameter> parameters_;
  std::vector<std::int32_t> result_types_;
  std::vector<const char*> type_variables_;
  lw_signature signature_;
};

}  // namespace lanewise::runtime
