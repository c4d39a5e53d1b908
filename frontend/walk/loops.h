#pragma once

#include "frontend/walk/context.h"

namespace lanewise::frontend {

void lower_while(Context& context, const Stmt& stmt);
void lower_for(Context& context, const Stmt& stmt);
/// `break` or `continue`.
void leave_iteration(Context& context, const Stmt& stmt);

}  // namespace lanewise::frontend
