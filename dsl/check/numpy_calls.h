#pragma once

#include <functional>
#include <optional>

#include "dsl/arena.h"
#include "dsl/check/rules.h"
#include "dsl/reporter.h"
#include "dsl/syntax/syntax.h"

/// The arguments of calls that are written as in NumPy, in kernels and in formulas.
namespace lanewise::dsl {

/// The rule for a call of a built-in function of a whole array; null for any other.
const ArrayRule* array_rule_for(const syntax::Node& call);

/// Gives the value of a constant integer or `bool`, and otherwise nothing.
using ConstantReader = std::function<std::optional<std::int64_t>(const syntax::Node&)>;

/// Reads what follows the array, which has this rank: `axis`, `keepdims` and `ddof`. Nothing after an error.
std::optional<Along> read_along(const ArrayRule& rule, const syntax::Node& call, int rank, Reporter& reporter,
                                const ConstantReader& constant_of);
int rank_of_result(const ArrayRule& rule, int rank, Along along);

/// The call itself, unless it is a `clip` with `None` for a bound, which becomes a `minimum` or a `maximum`.
const syntax::Node& without_open_bound(const syntax::Node& call, Arena& arena);

bool starts_with_value(const syntax::Node& call);
/// Whether some argument is a `Keyword` or a `Tuple`.
bool has_keyword(const syntax::Node& call);
/// The error for a `Keyword` or a `Tuple` anywhere else.
std::string misplaced_argument(const syntax::Node& argument);

inline bool is_none(const syntax::Node& node) { return node.kind == syntax::NodeKind::Name && node.text == "None"; }

}  // namespace lanewise::dsl
