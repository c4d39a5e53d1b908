#pragma once

#include <string>
#include <string_view>

#include "dsl/syntax/lexer.h"

/// Guesses at what someone meant who is used to another language, or mistyped. Each gives "" if it has none.
namespace lanewise::dsl {

/// For any error that text after `//` may have caused.
inline constexpr std::string_view kCommentHint = "`//` divides, and comments start with `#`";

/// For a syntax error at `current`.
std::string_view hint_for_tokens(const Token& previous, const Token& current);
/// For a name that means nothing here.
std::string_view hint_for_name(std::string_view name);
/// For what follows a dot, but is no method.
std::string_view hint_for_member(std::string_view name);

/// Finds the known name that is closest to a misspelt one.
class Spelling {
 public:
  explicit Spelling(std::string_view written) : written_(written) {}

  void consider(std::string_view known);
  std::string hint() const;

 private:
  std::string_view written_;
  std::string_view best_;
  std::size_t best_distance_ = ~std::size_t{0};
};

}  // namespace lanewise::dsl
