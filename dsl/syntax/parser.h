#pragma once

#include <span>
#include <string_view>

#include "dsl/arena.h"
#include "dsl/reporter.h"
#include "dsl/syntax/syntax.h"

namespace lanewise::dsl::syntax {

/// The items of `source`, which must outlive them. After an error it resumes at the next statement or item.
std::span<const Item> parse(std::string_view source, Arena& arena, Reporter& reporter, std::uint32_t first_line = 1);

}  // namespace lanewise::dsl::syntax
