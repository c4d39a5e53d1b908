#pragma once

#include "jit/x86/select/builder.h"

namespace lanewise::jit {

/// Any conversion of the IR but those from a mask, on scalars or vectors.
Value convert(Builder& builder, Op op, Type to, Type from, Value x);
Value extend_lanes(Builder& builder, Type to, Type from, Value x, bool is_signed);
/// Extends or narrows integer lanes, if their widths differ.
Value resize_lanes(Builder& builder, Type to, Type from, Value x, bool is_signed);

}  // namespace lanewise::jit
