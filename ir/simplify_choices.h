#pragma once

#include "ir/builder.h"

/// The part of `simplify` that gives one form to the many ways of choosing between values.
///
///     v >= 256 ? 255 : v                  min(v, 255)
///     x < 0 ? 0 : x > 1 ? 1 : x           max(min(x, 1), 0)
///     d < 0 ? -d : d                      abs(d)
///     c ? (d ? 1 : 0) : 0                 zext(c & d)
///     x * zext(c)                         c ? x : 0
///     f32(c ? 1 : -1)                     c ? 1.0 : -1.0
///
/// Each function gives none if it finds nothing simpler.
namespace lanewise::ir {

ValueId simplify_select(Builder& builder, const Inst& select);

/// An operation other than a select, on a choice between constants. An extended `Bool` is such a choice.
ValueId simplify_on_choice(Builder& builder, const Inst& inst);

}  // namespace lanewise::ir
