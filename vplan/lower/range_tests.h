#pragma once

#include "ir/builder.h"

namespace lanewise::vplan {

/// Emits the `and` or `or` of two conditions. Two that bound one integer by constants become one comparison:
///
///     'A' <= c & c <= 'Z'    is    c - 'A' < 26, without a sign
ir::ValueId join_tests(ir::Builder& builder, const ir::Inst& logic);

}  // namespace lanewise::vplan
