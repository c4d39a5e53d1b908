#include "dsl/habits.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <numeric>
#include <span>

#include "dsl/text.h"

namespace lanewise::dsl {
namespace {

struct Habit {
  std::string_view words;  // Each between spaces.
  std::string_view hint;
};

constexpr Habit kOperatorHabits[] = {
    {" and ", "write `&&`, or `&` for arrays"},
    {" or ", "write `||`, or `|` for arrays"},
    {" xor ", "write `^`"},
    {" mod ", "`a % b` has the sign of `a`, and `mod_floor(a, b)` that of `b`, as in Python"},
    {" as ", "a conversion looks like a call: `f64(x)`"},
    {" then do ", "a block goes between `{` and `}`"},
};

constexpr Habit kNameHabits[] = {
    {" not ", "write `!`"},
    {" elif elsif elseif ", "write `else if`"},
    {" True False TRUE FALSE ", "write `true` or `false`"},
    {" def func function void sub ", "an entry point starts with `kernel`, and a helper with `fn`"},
    {" import include use from ", "there is nothing to import: every built-in function is always there"},
    {" np numpy math Math ", "built-in functions have no prefix: `sqrt(x)`"},
    {" range arange ", "a loop is written `for i in 0..n`, or `for i in a..b step s`"},
    {" loop ", "write `while true`"},
    {" switch match ", "write a chain of `if` and `else if`"},
    {" pass ", "a block may be empty"},
    {" auto val ", "declare a name with `let`, or with `var` if it changes"},
    {" float ", "Python's `float` is called `f64`, and C's `f32`; a local is declared as `var x: f64 = 0`"},
    {" float32 single ", "the type is called `f32`; a local is declared as `var x: f32 = 0`"},
    {" double float64 real ", "the type is called `f64`; a local is declared as `var x: f64 = 0`"},
    {" int int32 int32_t ", "the integer types are `i8` to `i64`; a local is declared as `var k: i64 = 0`"},
    {" long int64 int64_t size_t usize isize ", "the type is called `i64`"},
    {" short int16 int16_t int8 int8_t ", "the signed types are `i8`, `i16`, `i32` and `i64`"},
    {" char byte unsigned uint uint8 uint8_t uint16 uint16_t uint32 uint32_t uint64 uint64_t ",
     "the unsigned types are `u8`, `u16`, `u32` and `u64`"},
    {" boolean ", "the type is called `bool`"},
    {" float16 half ", "the type is called `f16`"},
    {" bfloat16 ", "the type is called `bf16`"},
    {" fabsf ", "write `abs`"},
    {" fminf fmaxf ", "write `fmin` or `fmax`"},
    {" add subtract multiply divide true_divide negative square ", "write the operator: `a + b`, `-a`, `a ** 2`"},
    {" logical_and logical_or logical_xor logical_not ", "write `&`, `|`, `^` or `~`"},
    {" transpose swapaxes moveaxis mT ", "`m.T` reverses all the axes; any other order takes a loop, as in `t[i].T`"},
    {" astype ", "a conversion looks like a call: `f64(x)`"},
    {" copy ", "`var t = x` makes a copy"},
    {" diff ediff1d ", "write `x[1:] - x[:-1]`"},
    {" roll ", "assign two slices: `y[1:] = x[:-1]` and `y[0] = x[-1]`"},
    {" flip fliplr flipud ", "write `x[::-1]`"},
    {" count_nonzero ", "write `sum(x != 0)`"},
    {" norm linalg ", "a vector's length is `sqrt(x @ x)`"},
    {" reshape ravel flatten ", "an array keeps its rank: reshape it before the call"},
    {" select ifelse ", "write `where(condition, a, b)`"},
    {" ln ", "the natural logarithm is `log`"},
    {" floordiv ", "write `a // b`"},
    {" powi ", "write `x ** y`"},
    {" rsqrt ", "write `1 / sqrt(x)`"},
    {" nearbyint around ", "write `round`"},
    {" average ", "write `mean(x)`, or with weights `sum(x * w) / sum(w)`"},
    {" dot ", "write `a @ b`"},
    {" outer ", "write `a[:, None] * b`"},
    {" size length shape ndim ",
     "`len(x)` is the first dimension, and a parameter names its own: `m: f32[rows, cols]`"},
    {" zeros empty zeros_like empty_like ", "`var t: f64[n]` declares a zero-filled array"},
    {" print printf println ", "a kernel cannot print: return the value, or write it to an `out` array"},
    {" PI M_PI Pi ", "write `pi`"},
    {" INFINITY Inf Infinity NAN NaN ", "write `inf` or `nan`"},
};

std::string_view find(std::span<const Habit> habits, std::string_view word) {
  const std::string spaced = concat(" ", word, " ");
  for (const Habit& habit : habits) {
    if (habit.words.find(spaced) != std::string_view::npos) return habit.hint;
  }
  return {};
}

constexpr std::size_t kLongestComparedName = 40;

/// Insertions, deletions, changes and swaps of neighbours, with letter case ignored.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  const auto same = [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); };
  using Row = std::array<std::size_t, kLongestComparedName + 1>;
  Row before{};
  Row above{};
  Row row{};
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    before = above;
    above = row;
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (same(a[i - 1], b[j - 1]) ? 0 : 1)});
      const bool swapped = i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1]);
      if (swapped) row[j] = std::min(row[j], before[j - 2] + 1);
    }
  }
  return row[b.size()];
}

}  // namespace

std::string_view hint_for_name(std::string_view name) { return find(kNameHabits, name); }

std::string_view hint_for_member(std::string_view name) {
  const std::string_view hint = hint_for_name(name);
  return hint.empty() ? "an array has `.T`, `.clip` and reductions such as `.sum()`; the rest are functions: `sqrt(x)`"
                      : hint;
}

std::string_view hint_for_tokens(const Token& previous, const Token& current) {
  using enum TokenKind;
  if (current.kind == Name) {
    if (const std::string_view hint = find(kOperatorHabits, current.text); !hint.empty()) return hint;
  }
  if (previous.kind == Name && !current.starts_line) {
    if (const std::string_view hint = hint_for_name(previous.text); !hint.empty()) return hint;
  }
  const auto are = [&](TokenKind first, TokenKind second) { return previous.kind == first && current.kind == second; };
  if (are(Plus, Plus) || are(Minus, Minus)) return "write `i += 1` or `i -= 1`";
  if (are(DotDot, Assign)) return "a range leaves out its end: write `a..b + 1`";
  if (are(Let, Mut)) return "a local that changes is declared with `var`";
  if (are(Colon, Assign)) return "declare a name with `let`, or with `var` if it changes";
  if (are(Equal, Assign) || are(NotEqual, Assign)) return "write `==` or `!=`";
  if (are(ShiftRight, Greater)) return "`>>` on an unsigned type shifts in zeros";
  if (previous.kind == TypeName && current.kind == Name) return "the type follows the name: `x: f32`";
  if (current.kind == If && !current.starts_line) return "a choice of values is written `condition ? a : b`";
  return {};
}

void Spelling::consider(std::string_view known) {
  const std::size_t allowed = (written_.size() + 1) / 4;
  const auto [shorter, longer] = std::minmax({known.size(), written_.size()});
  if (longer > kLongestComparedName || longer - shorter > allowed) return;
  const std::size_t distance = edit_distance(written_, known);
  if (distance > allowed || distance > best_distance_) return;
  if (distance == best_distance_ && known > best_) return;  // Whatever the order of the candidates.
  best_ = known;
  best_distance_ = distance;
}

std::string Spelling::hint() const { return best_.empty() ? "" : concat("did you mean ", quoted(best_), "?"); }

}  // namespace lanewise::dsl
