#pragma once

#include <cstdint>
#include <string_view>

#include "differential/text.h"
#include "lanewise/lanewise.h"

namespace lanewise::differential {

/// Gives a value to each name in the signature's dimensions that `trial` leaves open. One of them is long, `n` if
/// there is such a name, and the others are short.
void choose_sizes(const lw_signature& signature, std::uint64_t seed, Settings& trial);

/// The value of an expression of integers, sizes, `+ - * /` and brackets. A size may be such an expression too.
std::int64_t evaluate_size(std::string_view expression, const Settings& sizes);

}  // namespace lanewise::differential
