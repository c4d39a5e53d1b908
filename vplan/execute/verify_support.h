#pragma once

#include "ir/function.h"
#include "vplan/target.h"

namespace lanewise::vplan {

/// Throws `ir::VerifyError` if vector code has an operation that the target lacks, such as a mask on a byte store.
void verify_support(const ir::Function& code, const Target& target);

}  // namespace lanewise::vplan
